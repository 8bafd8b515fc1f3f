"""The panel that explains a message's probability, verdict and category."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, Signal

from nbmail.classifier.explanation.evidence import Evidence
from nbmail.classifier.labels import LabelSource
from nbmail.gui import formatting
from nbmail.gui.dialogs.base import create_scroll_area
from nbmail.gui.message_view.evidence_tree import EvidenceTree
from nbmail.gui.message_view.fact_list import FactList
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.controls import ElidedLabel, PlainLabel, escape_menu_text, set_style_property
from nbmail.gui.widgets.panels import Panel, create_flat_button, create_hbox, create_tab_bar, create_vbox
from nbmail.library.queries.message_details import CategoryPrediction, ExplainedMessage
from nbmail.library.queries.similarity import SimilarMessage
from nbmail.library.queries.verdict_summary import is_decided_against_score, summarize_verdict
from nbmail.library.settings import Settings
from nbmail.library.training.verdict import VerdictReason
lazy from nbmail.library.training.verdict import Verdict

_MIN_TREE_LINE_COUNT = 6


def _format_label_source(message: ExplainedMessage) -> str:
    label = formatting.format_label(message.label)
    match message.label_source:
        case LabelSource.FOLDER:
            return tr("It was labelled “{label}” because of its folder.", label=label)
        case LabelSource.IMPORT:
            return tr("You imported this as “{label}”.", label=label)
        case LabelSource.MOVE:
            return tr("You labelled this “{label}” by moving it.", label=label)
    return tr("You labelled this “{label}”.", label=label)


def _format_verdict_reason(message: ExplainedMessage, settings: Settings) -> str:
    """Return the reason for the verdict of `message`, or "" if the score alone decided it."""
    would_be_spam = message.probability >= settings.spam_threshold
    if (text := message.describe_sender_policy()) and (
        would_be_spam or message.reason != VerdictReason.CONTACT
    ):
        return translate_text(text)
    if message.is_suspected_mislabel:
        return join_sentences(
            _format_label_source(message),
            tr("The filter suspects that this label is wrong, so the score decides."),
        )
    if message.reason == VerdictReason.LABEL:
        return join_sentences(
            _format_label_source(message), tr("The score is calculated without this label.")
        )
    if message.verdict != Verdict.UNSURE:
        return ""
    if message.abstain_reason:
        return translate_text(message.abstain_reason)
    if message.probability > 0.5:
        return tr(
            "Mail is classified as spam only at {threshold:.4g}% or more.",
            threshold=100 * settings.spam_threshold,
        )
    return tr(
        "Mail is classified as not spam only below {threshold:.4g}%.", threshold=100 * settings.ham_threshold
    )


def _format_category(prediction: CategoryPrediction) -> str:
    return tr("No category") if prediction.category == "ham" else prediction.category


class ExplanationPanel(Panel):
    """The verdict and its reason, above the evidence for the spam score or the category.

    Signals:
        evidence_changed(): `highlighted_evidence` was replaced.
    """

    evidence_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.highlighted_evidence: list[Evidence] = []
        self._message: ExplainedMessage | None = None
        self._similar_messages: Sequence[SimilarMessage] = ()
        self.title_label, self.reason_label = ElidedLabel("", "title"), PlainLabel("", "quiet", wrap=True)
        self.summary_label, self.verdict_label = PlainLabel("", wrap=True), PlainLabel()
        self.verdict_label.setObjectName("verdict")
        self.tab_bar = create_tab_bar(tr("What to explain"), tr("Spam score"), "")
        self.tab_bar.setElideMode(Qt.TextElideMode.ElideRight)
        self.fact_list = FactList()
        self.evidence_tree = EvidenceTree()
        self.back_button = create_flat_button(tr("Back to the message"))
        title_layout = create_hbox(
            self.title_label, self.back_button, self.verdict_label, stretch_item=self.title_label
        )
        header_layout = create_vbox(
            title_layout,
            self.summary_label,
            self.fact_list,
            self.reason_label,
            self.tab_bar,
            margins=(8, 8, 10, 2),
            spacing=3,
        )
        self.evidence_tree.setMinimumHeight(_MIN_TREE_LINE_COUNT * self.fontMetrics().height())
        content_layout = create_vbox(
            header_layout, self.evidence_tree, margins=(4, 0, 0, 0), stretch_item=self.evidence_tree
        )
        # A splitter ignores the height of wrapped labels, so they would overlap in a short panel.
        self._scroll_area = create_scroll_area(Panel("page", content_layout))
        self.setLayout(create_vbox(self._scroll_area))
        self.setMinimumWidth(38 * self.fontMetrics().horizontalAdvance("0"))
        self.tab_bar.currentChanged.connect(self._on_tab_changed)

    def show_explanation(self, message: ExplainedMessage, settings: Settings) -> None:
        """Explain `message`. `settings` supplies the thresholds that the reason mentions."""
        is_new = self._message is None or message.id != self._message.id
        self._message = message
        if is_new:
            self._similar_messages = ()
            self._scroll_area.verticalScrollBar().setValue(0)
        self.tab_bar.setVisible(message.category_prediction is not None)
        if prediction := message.category_prediction:
            text = tr(
                "{name}: {percent}",
                name=_format_category(prediction),
                percent=formatting.format_percent(prediction.probability),
            )
            self.tab_bar.setTabText(1, escape_menu_text(text))
        self.verdict_label.setText(formatting.format_verdict(message.verdict))
        set_style_property(self.verdict_label, "verdict", str(message.verdict))
        self._show_summary()
        self.reason_label.setText(_format_verdict_reason(message, settings))
        self.reason_label.setVisible(bool(self.reason_label.text()))
        self._show_evidence(is_new)

    def show_similar(self, similar_messages: Sequence[SimilarMessage]) -> None:
        """Add `similar_messages`, which take longer to find, to the explanation of the current message."""
        self._similar_messages = similar_messages
        self._show_summary()

    def _show_summary(self) -> None:
        if self._message:
            summary = summarize_verdict(self._message, self._similar_messages)
            self.summary_label.setText(translate_text(summary.headline))
            self.fact_list.set_facts(summary.facts)
            self.evidence_tree.show_similar(summary.similar_messages)

    def _on_tab_changed(self) -> None:
        self._show_evidence(True)

    def _show_evidence(self, is_new: bool) -> None:
        if (message := self._message) is None:
            return
        prediction = message.category_prediction if self.tab_bar.currentIndex() else None
        self.summary_label.setVisible(prediction is None)
        self.fact_list.setVisible(prediction is None)
        if prediction:
            percent = formatting.format_percent(prediction.probability)
            self.title_label.setText(
                tr("Why: {percent} {name}", percent=percent, name=_format_category(prediction))
            )
            self.evidence_tree.show_evidence(prediction.evidence, None, is_new)
            # A category is a subclass of ham, so negate its evidence to highlight it in the ham color.
            self.highlighted_evidence = [
                replace(item, contribution=-item.contribution)
                for item in prediction.evidence
                if item.contribution > 0
            ]
        else:
            self.title_label.setText(
                tr("Why: your choice")
                if is_decided_against_score(message)
                else tr("Why: {percent} spam", percent=formatting.format_percent(message.probability))
            )
            self.highlighted_evidence = message.explanation.evidence
            self.evidence_tree.show_evidence(self.highlighted_evidence, message.explanation, is_new)
        self.evidence_changed.emit()
