"""The histogram of ham and spam scores, with two draggable thresholds."""

import math
from itertools import pairwise

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from nbmail.classifier.distributions import to_log_odds
from nbmail.gui.formatting import format_fraction, format_verdict, get_verdict_color
from nbmail.gui.insights.plot import Plot, create_pen
from nbmail.gui.theme import get_colors, with_alpha
from nbmail.gui.translation import tr
from nbmail.library.queries.insights import MAX_HISTOGRAM_LOG_ODDS, Histogram
from nbmail.library.settings import MIN_SPAM_THRESHOLD
lazy from nbmail.library.training.verdict import Verdict

_TICK_PROBABILITIES = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)
_MAX_THRESHOLD_LOG_ODDS = MAX_HISTOGRAM_LOG_ODDS - 0.5


def _round_probability(log_odds: float) -> float:
    """Return the probability for `log_odds`, with its distance from 0 or 1 rounded to two significant digits.

    Examples: 20%, 0.35%, 99.65%.
    """
    distance = float(f"{1 / (1 + math.exp(abs(log_odds))):.2g}")
    return round(1 - distance, 10) if log_odds > 0 else distance


class ScoreHistogram(Plot):
    """Spam bars point up and ham bars down. Heights are logarithmic, so that a single error is visible."""

    threshold_dragged = Signal(int, float)  # threshold index (0 for ham, 1 for spam), probability

    def __init__(self) -> None:
        super().__init__(tr("Histogram of scores"), tr("Spam probability"), tr("Messages"))
        self.threshold_lines: list[pg.InfiniteLine] = []

    def draw(self, histogram: Histogram) -> None:
        """Draw `histogram` and recreate the threshold lines."""
        self.reset_plot()
        edges, ham_counts, spam_counts = histogram
        max_count = int(max(ham_counts.max(), spam_counts.max()))
        y_max = math.log1p(max_count) * 1.3
        for counts, sign, color in ((spam_counts, 1, get_colors().spam), (ham_counts, -1, get_colors().ham)):
            heights = sign * np.log1p(counts)
            self.addItem(
                pg.BarGraphItem(
                    x0=edges[:-1] + 0.04,
                    x1=edges[1:] - 0.04,
                    height=heights,
                    brush=color,
                    pen=pg.mkPen(None),
                )
            )
        tick_counts = (
            [10**exponent for exponent in range(len(str(max_count)))]
            if max_count >= 10
            else sorted({1, max_count})
        )
        self.set_ticks(
            "left", [(sign * math.log1p(count), f"{count:,}") for count in tick_counts for sign in (1, -1)]
        )
        self.set_ticks(
            "bottom",
            [
                (to_log_odds(probability), format_fraction(probability, 4))
                for probability in _TICK_PROBABILITIES
            ],
            grid=False,
        )
        self.addItem(pg.InfiniteLine(0, 0, create_pen(get_colors().disabled)))
        self.add_annotation(
            tr("▲ Labelled spam"), get_colors().spam, (0, 0.5), (-MAX_HISTOGRAM_LOG_ODDS, y_max * 0.5)
        )
        self.add_annotation(
            tr("▼ Labelled not spam"), get_colors().ham, (1, 0.5), (MAX_HISTOGRAM_LOG_ODDS, -y_max * 0.5)
        )
        self._unsure_band = pg.LinearRegionItem(
            brush=with_alpha(get_colors().unsure, 0.1), pen=pg.mkPen(None), movable=False
        )
        self._unsure_band.setZValue(-20)
        self.addItem(self._unsure_band)
        self._verdict_annotations = [
            self.add_annotation(format_verdict(verdict), get_verdict_color(verdict), (0.5, 0), (0, y_max))
            for verdict in Verdict
        ]
        self.threshold_lines = [self._add_threshold_line(threshold_index) for threshold_index in range(2)]
        self.set_axis_ranges((-MAX_HISTOGRAM_LOG_ODDS, MAX_HISTOGRAM_LOG_ODDS), (-y_max * 0.85, y_max))

    def _add_threshold_line(self, threshold_index: int) -> pg.InfiniteLine:
        line = pg.InfiniteLine(
            0, 90, create_pen(get_colors().text, 2), movable=True, hoverPen=create_pen(get_colors().accent, 3)
        )
        line.addMarker("<|>", 0.06, 9)
        line.setCursor(Qt.CursorShape.SizeHorCursor)
        line.setZValue(30)
        line.sigDragged.connect(
            lambda: self.threshold_dragged.emit(threshold_index, _round_probability(line.value()))
        )
        self.addItem(line)
        return line

    def set_thresholds(self, ham_threshold: float, spam_threshold: float) -> None:
        """Move the lines to the probabilities `ham_threshold` and `spam_threshold`, unless dragged."""
        low, high = np.clip(
            [to_log_odds(ham_threshold), to_log_odds(spam_threshold)],
            -_MAX_THRESHOLD_LOG_ODDS,
            _MAX_THRESHOLD_LOG_ODDS,
        ).tolist()
        bounds = (
            [-_MAX_THRESHOLD_LOG_ODDS, high],
            [max(low, to_log_odds(MIN_SPAM_THRESHOLD)), _MAX_THRESHOLD_LOG_ODDS],
        )
        for line, position, line_bounds in zip(self.threshold_lines, (low, high), bounds, strict=True):
            if not line.moving:
                line.setBounds(line_bounds)
                line.setValue(position)
        self._unsure_band.setRegion((low, high))
        edges = (-MAX_HISTOGRAM_LOG_ODDS, low, high, MAX_HISTOGRAM_LOG_ODDS)
        for annotation, (left, right) in zip(self._verdict_annotations, pairwise(edges), strict=True):
            annotation.setX((left + right) / 2)
            annotation.setVisible(right - left > 1.6)
