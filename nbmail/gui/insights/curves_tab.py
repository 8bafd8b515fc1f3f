"""The Insights tab with the ROC, calibration and learning curves."""

import math
from dataclasses import astuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from nbmail.classifier.metrics import ConfusionMatrix
from nbmail.gui.formatting import format_fraction
from nbmail.gui.insights.plot import Plot, create_pen
from nbmail.gui.theme import get_colors, with_alpha
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import PlainLabel
from nbmail.gui.widgets.panels import Card, ResponsiveRow, create_hbox, create_vbox
from nbmail.library.queries.insights import ChartData

_QUARTER_TICKS = [(fraction, format_fraction(fraction)) for fraction in (0, 0.25, 0.5, 0.75, 1)]


def _choose_tick_step(span: float) -> float:
    """Return a round step that divides `span` into at most five intervals."""
    return next(step for step in (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2) if span <= 5 * step)


class _CurveCard(Card):
    """A card with a plot, a summary of its result and a fixed explanation."""

    def __init__(self, title: str, name: str, x_label: str, y_label: str, explanation: str) -> None:
        super().__init__(title, name)
        self.plot, self.summary_label = Plot(name, x_label, y_label), PlainLabel(wrap=True)
        self.caption_panel = QWidget()
        explanation_label = PlainLabel(explanation, "quiet", wrap=True)
        self.caption_panel.setLayout(
            create_vbox(self.summary_label, explanation_label, None, margins=(0, 6, 0, 0), spacing=6)
        )
        self.main_layout.addWidget(self.plot, 1)
        self.main_layout.addWidget(self.caption_panel)

    def set_summary(self, summary: str) -> None:
        self.summary_label.setText(summary)
        self.plot.setAccessibleDescription(summary)


class _RocCard(_CurveCard):
    def __init__(self) -> None:
        super().__init__(
            tr("What does catching more cost?"),
            tr("ROC curve"),
            tr("False positives"),
            tr("Spam caught"),
            tr(
                "The line shows every threshold, and the dot the current one. The nearer the top left "
                "corner, the better."
            ),
        )

    def draw(self, chart_data: ChartData) -> None:
        plot, (false_positive_rate, true_positive_rate) = self.plot, chart_data.roc_curve
        plot.reset_plot()
        # The relevant rates are near zero, so the x axis is logarithmic, with an extra tick for zero.
        exponents = range(math.floor(-math.log10((~chart_data.evaluation.is_spam).sum()) + 0.5), 1)
        self._zero_x = exponents[0] - 1
        plot.plot(
            np.log10(np.maximum(false_positive_rate, 10.0**self._zero_x)),
            true_positive_rate,
            pen=create_pen(get_colors().accent, 2),
        )
        plot.set_ticks(
            "bottom",
            [(self._zero_x, "0"), *((exponent, format_fraction(10.0**exponent)) for exponent in exponents)],
        )
        plot.set_ticks("left", _QUARTER_TICKS)
        self._threshold_marker = pg.ScatterPlotItem(
            size=11, brush=get_colors().spam, pen=create_pen(get_colors().base, 1.5)
        )
        plot.addItem(self._threshold_marker)
        plot.set_axis_ranges((self._zero_x - 0.15, 0.05), (0, 1.03))
        self.set_summary(
            tr(
                "Given a spam and a non-spam message, the filter ranks the spam higher {fraction} of the "
                "time (AUC).",
                fraction=format_fraction(chart_data.metrics.auc, 4),
            )
        )

    def show_threshold(self, matrix: ConfusionMatrix) -> None:
        false_positive_rate = matrix.ham_as_spam / sum(astuple(matrix)[:3])
        true_positive_rate = matrix.spam_as_spam / sum(astuple(matrix)[3:])
        self._threshold_marker.setData(
            [math.log10(false_positive_rate) if false_positive_rate else self._zero_x], [true_positive_rate]
        )


class _CalibrationCard(_CurveCard):
    def __init__(self) -> None:
        super().__init__(
            tr("Are the percentages accurate?"),
            tr("Reliability curve"),
            tr("Spam probability"),
            tr("Actually spam"),
            tr(
                "Of the mail scored 70%, about 70% should be spam: on the dashed line. Small dots "
                "represent few messages, and vary by chance."
            ),
        )

    def draw(self, chart_data: ChartData) -> None:
        plot, (predicted, observed, bin_counts) = self.plot, chart_data.calibration_curve
        plot.reset_plot()
        plot.plot([0, 1], [0, 1], pen=create_pen(get_colors().secondary_text, dashed=True))
        plot.plot(
            predicted,
            observed,
            pen=pg.mkPen(with_alpha(get_colors().accent, 0.4), width=1.5),
            symbol="o",
            symbolSize=5 + 1.6 * np.log(bin_counts),
            symbolBrush=get_colors().accent,
            symbolPen=create_pen(get_colors().base),
        )
        for axis_name in ("bottom", "left"):
            plot.set_ticks(axis_name, _QUARTER_TICKS)
        plot.set_axis_ranges((-0.05, 1.05), (-0.04, 1.04))
        error_points = f"{100 * chart_data.metrics.calibration_error:.1f}"
        self.set_summary(
            tr("On average, a probability is off by {points} percentage points.", points=error_points)
        )


class _LearningCard(_CurveCard):
    def __init__(self) -> None:
        super().__init__(
            tr("Would more labels help?"),
            tr("Learning curve"),
            tr("Labels used for training"),
            tr("Mistakes"),
            tr(
                "A mistake is a message on the wrong side of 50%. While the line still falls, more labels "
                "will help."
            ),
        )

    def draw(self, chart_data: ChartData) -> None:
        plot, curve = self.plot, chart_data.evaluation.learning_curve
        plot.reset_plot()
        sizes, error_rates = [size for size, _ in curve], [metrics.error_rate for _, metrics in curve]
        log_sizes = np.log10(sizes)
        plot.plot(
            log_sizes,
            error_rates,
            pen=create_pen(get_colors().accent, 2),
            symbol="o",
            symbolSize=8,
            symbolBrush=get_colors().accent,
            symbolPen=create_pen(get_colors().base),
        )
        plot.set_ticks("bottom", [(math.log10(size), f"{size:,}") for size in sizes[::-2]])
        max_error_rate = max(*error_rates, 0.01)
        step = _choose_tick_step(max_error_rate)
        step_count = math.ceil(max_error_rate / step)
        plot.set_ticks(
            "left", [(index * step, format_fraction(index * step)) for index in range(step_count + 1)]
        )
        margin = (log_sizes[-1] - log_sizes[0]) * 0.05
        plot.set_axis_ranges(
            (log_sizes[0] - margin, log_sizes[-1] + margin),
            (-0.04 * step_count * step, 1.04 * step_count * step),
        )
        self.set_summary(
            tr(
                "Mistakes: {first} after {first_count:,} labels, and {last} after {last_count:,}.",
                first=format_fraction(error_rates[0], 2),
                first_count=sizes[0],
                last=format_fraction(error_rates[-1], 2),
                last_count=sizes[-1],
            )
        )


class CurvesTab(ResponsiveRow):
    """The three curve cards, side by side if they fit."""

    def __init__(self) -> None:
        super().__init__(layout := create_hbox(spacing=10))
        self.roc_curve, self.calibration_curve, self.learning_curve = self._curves = (
            _RocCard(),
            _CalibrationCard(),
            _LearningCard(),
        )
        for curve in self._curves:
            layout.addWidget(curve, 1)

    def draw(self, chart_data: ChartData) -> None:
        """Draw all three curves from `chart_data`."""
        for curve in self._curves:
            curve.draw(chart_data)
        self._align_plots()

    def show_threshold(self, matrix: ConfusionMatrix, spam_threshold: float) -> None:
        """Mark the operating point of `matrix` on the ROC curve."""
        self.roc_curve.show_threshold(matrix)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._align_plots()

    def _align_plots(self) -> None:
        """Give all captions the same height, so that the plots line up however the text wraps."""
        width = self.width() // (1 if self.is_column else len(self._curves)) - 40
        height = max(curve.caption_panel.heightForWidth(width) for curve in self._curves)
        for curve in self._curves:
            curve.caption_panel.setMinimumHeight(height)
