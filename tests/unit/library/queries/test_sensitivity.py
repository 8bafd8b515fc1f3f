"""The choice of the recommended sensitivity preset."""

import pytest

from nbmail.classifier.performance import PerformanceEstimate
from nbmail.library.queries.sensitivity import Sensitivity, recommend_sensitivity


@pytest.mark.parametrize(
    ("recalls", "false_positive_rates", "expected"),
    [
        ((0.8, 0.9, 0.95), (0.0005, 0.001, 0.01), Sensitivity.BALANCED),
        ((0.1, 0.3, 0.99), (0, 0, 0.0001), Sensitivity.BALANCED),
        ((0.8, 0.9, 0.95), (0.002, 0.02, 0.05), Sensitivity.CAUTIOUS),
        ((0.8, 0.9, 0.95), (0.02, 0.02, 0.05), Sensitivity.BALANCED),
        ((0.2, 0.9, 0.95), (0.002, 0.02, 0.05), Sensitivity.BALANCED),
    ],
)
def test_recommend_sensitivity_never_adds_false_positives(recalls, false_positive_rates, expected):
    estimates = {
        preset: PerformanceEstimate(recall, (0, 1), rate, (0, 1), 0, 1000)
        for preset, recall, rate in zip(Sensitivity, recalls, false_positive_rates, strict=True)
    }
    assert recommend_sensitivity(estimates) is expected
