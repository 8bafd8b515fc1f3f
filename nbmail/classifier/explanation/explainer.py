"""Explanations: a score decomposed into field groups and evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbmail.classifier.counts import WeightDeltas
from nbmail.classifier.explanation.collector import collect_evidence
from nbmail.classifier.explanation.evidence import Evidence
from nbmail.classifier.explanation.relevance import select_key_evidence
from nbmail.classifier.explanation.token_filters import deduplicate_variants
from nbmail.classifier.labels import SPAM, LabelArray
from nbmail.classifier.model import Model
from nbmail.features.fields import FIELDS, Field, FieldGroup
from nbmail.features.matrix import FIELD_SHIFT, FeatureMatrix
from nbmail.i18n import TranslatableText
from nbmail.mail.message import Message
from nbmail.util.arrays import BoolArray

_GROUPS = tuple(FieldGroup)
_GROUP_INDEX_BY_FIELD = np.array([_GROUPS.index(field.group) for field in FIELDS])


class GroupContribution(NamedTuple):
    """A field group's contribution to the log odds, with its evidence."""

    name: str
    title: TranslatableText
    contribution: float
    evidence: list[Evidence]  # strongest first
    key_evidence: list[Evidence]  # the subset to list first, the most relevant first

    @property
    def unlisted_contribution(self) -> float:
        """The part that is too small or too technical to list as evidence."""
        return self.contribution - sum(item.contribution for item in self.evidence)

    @property
    def ranked_evidence(self) -> list[Evidence]:
        """All of `evidence`, starting with `key_evidence`."""
        return self.key_evidence + [item for item in self.evidence if item not in self.key_evidence]

    def select_evidence(self, count: int) -> list[Evidence]:
        """Return up to `count` key items or, if there are none, the strongest items."""
        return (self.key_evidence or self.evidence)[:count]


@dataclass(frozen=True)
class Explanation:
    """`intercept`, the contributions of `groups`, and `isotonic_adjustment` sum to `log_odds`."""

    log_odds: float
    intercept: float
    isotonic_adjustment: float
    groups: list[GroupContribution]
    evidence: list[Evidence]  # of all groups, strongest first
    key_evidence: list[Evidence]  # of all groups, the most relevant of each first
    is_unknown_sender: bool = False  # no labeled ham has the sender's address

    @property
    def unlisted_contribution(self) -> float:
        return sum(group.unlisted_contribution for group in self.groups)

    @property
    def ranked_groups(self) -> list[GroupContribution]:
        """`groups`, starting with the one that contributes most in the direction of the score."""
        return sorted(self.groups, key=lambda group: group.contribution * (-1 if self.log_odds > 0 else 1))

    def select_top_evidence(self, count: int) -> list[Evidence]:
        """Return up to `count` distinct items, preferring key items, supporting ones, and words."""
        return deduplicate_variants(sorted(self.key_evidence or self.evidence, key=self._get_sort_key), count)

    def _get_sort_key(self, item: Evidence) -> tuple[bool, bool]:
        return (item.contribution > 0) != (self.log_odds > 0), item.group is not FieldGroup.WORDING


def compute_explanations(
    model: Model,
    messages: Sequence[Message],
    features: FeatureMatrix,
    labels: LabelArray | None = None,
    weight_deltas: WeightDeltas | None = None,
) -> list[Explanation]:
    """Explain each of `messages`, with the arguments of `Model.predict`. Batching is much faster."""
    intercepts, contributions, adjustments = model.compute_contributions(features, labels, weight_deltas)
    token_groups = _GROUP_INDEX_BY_FIELD[features.token_ids >> FIELD_SHIFT]
    cells = features.row_indices.astype(np.intp) * len(_GROUPS) + token_groups.repeat(features.column_lengths)
    cell_sums = np.bincount(cells, contributions, features.row_count * len(_GROUPS))
    group_sums = cell_sums.reshape(-1, len(_GROUPS)).tolist()
    is_unknown = _find_unknown_senders(model, features).tolist()
    class_counts = model.get_naive_bayes(SPAM).get_class_counts().tolist()
    explanations = []
    for row, evidence in enumerate(collect_evidence(model, messages, features, contributions)):
        intercept, adjustment = float(intercepts[row]), float(adjustments[row])
        log_odds = intercept + sum(group_sums[row]) + adjustment
        key_evidence = select_key_evidence(evidence, log_odds, messages[row].subject, class_counts)
        groups = [
            GroupContribution(
                str(group.value).lower(),
                group.value,
                contribution,
                [item for item in evidence if item.group is group],
                [item for item in key_evidence if item.group is group],
            )
            for group, contribution in zip(_GROUPS, group_sums[row], strict=True)
        ]
        explanations.append(
            Explanation(log_odds, intercept, adjustment, groups, evidence, key_evidence, is_unknown[row])
        )
    return explanations


def _find_unknown_senders(model: Model, features: FeatureMatrix) -> BoolArray:
    """Return whether each row of `features` has a sender address that is absent from all labeled ham."""
    addresses, is_unknown = features.select_fields(Field.SENDER_ADDRESS), np.zeros(features.row_count, bool)
    ham_counts, _ = model.counts.get_document_frequencies(addresses.token_ids)
    is_unknown[addresses.row_indices] = np.repeat(ham_counts == 0, addresses.column_lengths)
    return is_unknown
