"""The report of a finished import."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import BaseDialog, create_secondary_button
from nbmail.gui.translation import join_sentences, tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel
from nbmail.library.importer.summary import ImportSummary, describe_import
from nbmail.library.queries.views import View


class ImportSummaryDialog(BaseDialog):
    """Shows the counts, failures and label conflicts in `summary`."""

    def __init__(self, context: AppContext, summary: ImportSummary) -> None:
        super().__init__(context, tr("Import finished"))
        lines = [translate_text(line) for line in describe_import(summary)]
        first_failure_index = len(lines) - len(summary.failures)
        for index, line in enumerate(lines[:first_failure_index]):
            self.main_layout.addWidget(PlainLabel(line, "" if index else "strong", wrap=True))
        if summary.previously_removed_count:
            hint = tr("To restore them, import with “Re-import mail that I removed”.")
            self.main_layout.addWidget(PlainLabel(hint, "quiet", wrap=True))
        if summary.failures:
            self._add_failure_list(lines[first_failure_index:], summary.unreadable_count)
        outcome = summary.label_outcome
        buttons = [
            create_secondary_button(text, partial(self._show_messages, ids, title))
            for text, title, ids in (
                (tr("Show conflicts"), tr("Found as both spam and not spam"), outcome.conflict_ids),
                (tr("Show kept labels"), tr("Your label was kept"), outcome.preserved_ids),
            )
            if ids
        ]
        self.add_buttons(*buttons)
        self.resize_in_characters(76 if summary.failures else 64)

    def _add_failure_list(self, lines: list[str], unreadable_count: int) -> None:
        if unreadable_count > len(lines):
            lines = [*lines, tr("…and {count:,} more.", count=unreadable_count - len(lines))]
        title = tr("What could not be read")
        box = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        box.setPlainText("\n".join(lines))
        box.setAccessibleName(title)
        self.main_layout.addWidget(PlainLabel(title, "quiet"))
        box.setMinimumHeight(self.fontMetrics().height() * 5)
        box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.main_layout.addWidget(box, 1)

    def _show_messages(self, ids: set[int], title: str) -> None:
        self.accept()
        self.context.show_view(View("these", tuple(sorted(ids))), title)


def show_import_summary(context: AppContext, summary: ImportSummary) -> None:
    """Report `summary` in the status bar, and in a dialog only if something needs attention."""
    headline = translate_text(describe_import(summary)[0])
    if summary.new_contact_count:
        contacts_text = tr(
            "New contacts, whose mail is protected: {count:,}.", count=summary.new_contact_count
        )
        headline = join_sentences(headline, contacts_text)
    context.show_status(headline)
    if (
        summary.unreadable_count
        or summary.previously_removed_count
        or summary.label_outcome.conflict_ids
        or summary.label_outcome.preserved_ids
        or summary.label_outcome.spam_subfolders
    ):
        ImportSummaryDialog(context, summary).show()
