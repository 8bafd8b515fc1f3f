"""The choice of a sensitivity preset in the settings dialog."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QRadioButton

from nbmail.classifier.performance import PerformanceEstimate
from nbmail.gui.context import AppContext
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel, scale_font
from nbmail.gui.widgets.panels import Panel, create_hbox, create_vbox
from nbmail.library.queries.performance import (
    describe_performance,
    estimate_performance,
    format_false_positive_bound,
)
from nbmail.library.queries.sensitivity import Sensitivity, SensitivityComparison, compare_sensitivities
from nbmail.store.revisions import MESSAGE_INDEX_KEYS

_DESCRIPTION_INDENT = 22  # pixels: the width of a radio button's indicator and its spacing


class _PresetRow:
    """The widgets of one preset, added to `grid` as a new row."""

    def __init__(self, grid: QGridLayout, name: str, description: str) -> None:
        self.button = QRadioButton(name)
        self.button.setFont(scale_font(self.button.font(), bold=True))
        self.recommended_label = PlainLabel(tr("Recommended"))
        self.recommended_label.setObjectName("recommended")
        self.recommended_label.hide()
        self.recall_label, self.false_positive_label = PlainLabel("", "strong"), PlainLabel("", "strong")
        self._description = description
        description_label = PlainLabel(description, "quiet", wrap=True)
        description_label.setIndent(_DESCRIPTION_INDENT)
        row = grid.rowCount()
        heading = create_hbox(self.button, self.recommended_label, None)
        grid.addLayout(create_vbox(heading, description_label, spacing=2), row, 0)
        grid.addWidget(self.recall_label, row, 1, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.false_positive_label, row, 2, Qt.AlignmentFlag.AlignRight)

    def show_estimate(self, estimate: PerformanceEstimate | None, *, is_recommended: bool) -> None:
        self.recommended_label.setVisible(is_recommended)
        self.recall_label.setText(f"{estimate.recall:.0%}" if estimate else "–")
        self.false_positive_label.setText(f"<{format_false_positive_bound(estimate)}" if estimate else "–")
        self.button.setAccessibleDescription(
            join_sentences(
                self.recommended_label.text() if is_recommended else "",
                self._description,
                translate_text(describe_performance(estimate)) if estimate else "",
            )
        )


class SensitivityPanel(Panel):
    """A radio button for each preset, with its expected recall and the bound on its false positive rate.

    Signals:
        preset_selected(sensitivity): the user chose the preset `sensitivity`.
    """

    preset_selected = Signal(object)

    def __init__(self, context: AppContext) -> None:
        super().__init__("card", grid := QGridLayout())
        grid.setContentsMargins(14, 10, 14, 10)
        grid.setHorizontalSpacing(24)
        grid.setVerticalSpacing(12)
        grid.setColumnStretch(0, 1)
        self.basis_label = PlainLabel("", "quiet", wrap=True)
        grid.addWidget(self.basis_label, 0, 0)
        for column, heading in enumerate((tr("Spam caught"), tr("False positives")), 1):
            grid.addWidget(PlainLabel(heading, "quiet"), 0, column, Qt.AlignmentFlag.AlignRight)
        self.rows = {
            Sensitivity.CAUTIOUS: _PresetRow(
                grid, tr("Cautious"), tr("Fewest false positives. More spam is left unsure.")
            ),
            Sensitivity.BALANCED: _PresetRow(grid, tr("Balanced"), tr("The default, which suits most mail.")),
            Sensitivity.AGGRESSIVE: _PresetRow(
                grid, tr("Aggressive"), tr("Catches more spam, with more false positives.")
            ),
        }
        self.custom_label = PlainLabel("", wrap=True)
        grid.addWidget(self.custom_label, grid.rowCount(), 0, 1, 3)
        self._button_group = QButtonGroup(self)
        for sensitivity, row in self.rows.items():
            self._button_group.addButton(row.button)
            row.button.clicked.connect(partial(self._on_preset_clicked, sensitivity))
        self._custom_query = context.create_live_query(self, *MESSAGE_INDEX_KEYS)
        context.create_live_query(self, *MESSAGE_INDEX_KEYS).submit(
            compare_sensitivities, on_success=self._show_comparison
        )

    def show_thresholds(self, thresholds: tuple[float, float] | None) -> None:
        """Check the preset with the ham and spam `thresholds`, if any. None stands for invalid input."""
        self._button_group.setExclusive(False)  # an exclusive group cannot be cleared
        for sensitivity, row in self.rows.items():
            row.button.setChecked(sensitivity.thresholds == thresholds)
        self._button_group.setExclusive(True)
        is_custom = self._button_group.checkedButton() is None
        self.custom_label.setVisible(is_custom)
        self._custom_query.cancel()
        self._show_custom_estimate(None)
        if is_custom and thresholds:
            self._custom_query.submit(
                estimate_performance, thresholds[1], on_success=self._show_custom_estimate
            )

    def _on_preset_clicked(self, sensitivity: Sensitivity, _is_checked: bool = False) -> None:
        self.preset_selected.emit(sensitivity)

    def _show_custom_estimate(self, estimate: PerformanceEstimate | None) -> None:
        self.custom_label.setText(
            join_sentences(
                tr("You have set your own thresholds under Advanced."),
                translate_text(describe_performance(estimate)) if estimate else "",
            )
        )

    def _show_comparison(self, comparison: SensitivityComparison) -> None:
        estimates, recommended = comparison
        self.basis_label.setText(
            tr("Expected on your own mail") if estimates else tr("Label some mail to see what to expect.")
        )
        for sensitivity, row in self.rows.items():
            row.show_estimate(estimates.get(sensitivity), is_recommended=sensitivity is recommended)
