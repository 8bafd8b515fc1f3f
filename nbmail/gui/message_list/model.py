"""The message table's model: the IDs of all rows, and a cache of scored rows near the viewport."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt

from nbmail.classifier.explanation.evidence import Evidence
from nbmail.features.fields import FieldGroup
from nbmail.gui import formatting
from nbmail.gui.context import AppContext
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import escape_tooltip
from nbmail.gui.widgets.painters import ModelIndex
from nbmail.i18n import TranslatableText
from nbmail.library.queries.message_details import ExplainedMessage, explain_stored_messages
from nbmail.library.queries.phishing import PhishingWarning, get_warnings_by_id
from nbmail.library.queries.views import MIN_DISAGREEMENT_PROBABILITY, ViewSortColumn
from nbmail.library.training.verdict import VerdictReason
from nbmail.store.revisions import ROW_KEYS, RevisionKey
from nbmail.store.serialization import MessageIds
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.library.training.verdict import Verdict

COLUMN_TITLES: dict[ViewSortColumn, TranslatableText] = {
    "probability": TranslatableText("Spam %"),
    "verdict": TranslatableText("Verdict"),
    "sender": TranslatableText("From"),
    "subject": TranslatableText("Subject"),
    "words": TranslatableText("Key words"),
    "date": TranslatableText("Date"),
    "label": TranslatableText("Label"),
}
COLUMNS = tuple(COLUMN_TITLES)
NO_IDS: MessageIds = np.empty(0, np.int64)

_MAX_CACHED_ROWS = 500
_TOP_WORD_COUNT = 4
_WARNING_KEYS = {RevisionKey.TRAINING_DATA, RevisionKey.POLICY, RevisionKey.REMOVALS}
_ROOT_INDEX = QModelIndex()


def _format_evidence(evidence: Evidence) -> str:
    """Return the word for subject and body evidence, else its group: a description would not fit the cell."""
    if evidence.field_key in formatting.TEXT_FIELDS:
        return formatting.to_single_line(evidence.text)
    if evidence.group is FieldGroup.LINKS:  # its title names both
        return tr("Attachments") if evidence.field_key == "attachments" else tr("Links")
    return translate_text(evidence.group.value)


def get_top_words(row: ExplainedMessage) -> dict[str, Evidence]:
    """Return the strongest evidence of `row`, keyed by its text prefixed with its sign."""
    top_words: dict[str, Evidence] = {}
    for evidence in row.explanation.select_top_evidence(_TOP_WORD_COUNT):
        sign = formatting.format_signed(evidence.contribution)[0]
        top_words.setdefault(sign + _format_evidence(evidence), evidence)
    return top_words


def format_predicted_category(row: ExplainedMessage) -> str:
    """Return the predicted category of `row` with its probability, or "" if none applies."""
    can_suggest = row.label is None or (row.label == "ham" and not row.label_source.is_manual)
    prediction = row.category_prediction
    if can_suggest and prediction and prediction.category != "ham":
        return f"{prediction.category}? {formatting.format_percent(prediction.probability)}"
    return ""


def is_score_overridden(row: ExplainedMessage) -> bool:
    """Return True if a label or rule gives `row` a verdict that contradicts its score."""
    opposite_probability = 1 - row.probability if row.verdict == Verdict.SPAM else row.probability
    return (
        row.verdict != Verdict.UNSURE
        and row.reason not in (VerdictReason.CONTACT, VerdictReason.ABSTENTION, VerdictReason.SCORE)
        and opposite_probability >= MIN_DISAGREEMENT_PROBABILITY
    )


def format_cell(row: ExplainedMessage, column: ViewSortColumn) -> str:
    """Return the display text of `column` for `row`."""
    match column:
        case "probability":
            return formatting.format_percent(row.probability)
        case "verdict" if (
            is_score_overridden(row) and row.rule and (row.is_suspected_mislabel or not row.label)
        ):
            return tr("Allowed") if row.rule.is_allowed else tr("Blocked")
        case "verdict" if row.reason == VerdictReason.AUTHOR_LABEL:
            return formatting.format_verdict(row.verdict)
        case "verdict":
            return tr("Overridden") if is_score_overridden(row) else formatting.format_verdict(row.verdict)
        case "sender":
            return formatting.to_single_line(row.author)
        case "subject":
            return formatting.format_subject(row.subject)
        case "words":
            return "  ".join(get_top_words(row))
        case "date":
            return formatting.format_short_date(row.date)
    return (
        format_predicted_category(row) or formatting.format_label(row.label) + "?" * row.is_suspected_mislabel
    )


def _format_tooltip(row: ExplainedMessage, column: ViewSortColumn) -> str:
    match column:
        case "probability" | "verdict" if policy_text := row.describe_sender_policy():
            return translate_text(policy_text)
        case "probability" | "verdict" if is_score_overridden(row):
            return tr(
                "Your label makes this “{verdict}”, though the filter gives it {percent} spam.",
                verdict=formatting.format_verdict(row.verdict),
                percent=formatting.format_percent(row.probability),
            )
        case "verdict" | "label" if row.is_suspected_mislabel:
            return tr(
                "This label came from its folder, and the filter suspects that it is wrong. Press S or N "
                "to confirm or correct it."
            )
        case "probability" if row.label:
            return tr("The filter's score without your label.")
        case "words":
            return "\n".join(
                f"{formatting.format_signed(evidence.contribution)}  {translate_text(evidence.description)}"
                for evidence in get_top_words(row).values()
            )
        case "date":
            return formatting.format_long_date(row.date)
        case "label" if format_predicted_category(row):
            return tr("Suggested category: {category}", category=format_predicted_category(row))
    return format_cell(row, column) if column in ("sender", "subject") else ""


class MessageTableModel(QAbstractTableModel):
    """One row per element of `ids`. Row contents are loaded on demand by `request_rows`."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.ids = NO_IDS
        self._row_cache: OrderedDict[int, ExplainedMessage] = OrderedDict()
        # IDs requested since the last change. Stale rows stay displayed until they are replaced.
        self._fresh_ids: set[int] = set()
        self._requested_groups: Sequence[list[int]] = [[]]
        self._rows_query = context.create_live_query(self)
        # Warnings are requested for the visible rows, after those rows, so that they delay none.
        self._warnings_by_id: dict[int, list[PhishingWarning]] = {}
        self._checked_ids: set[int] = set()
        self._warnings_query = context.create_live_query(self, queue=RequestQueue.SLOW_READ)
        context.library_changed.connect(self._on_library_changed)

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return translate_text(COLUMN_TITLES[COLUMNS[section]])
        return None

    def data(self, index: ModelIndex, role: int = 0) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole) and (
            row := self.get_row(index.row())
        ):
            column = COLUMNS[index.column()]
            if role == Qt.ItemDataRole.DisplayRole:
                return format_cell(row, column)
            warnings = self.get_warnings(row.id) if column == "subject" else []
            lines = [formatting.to_single_line(translate_text(warning.text)) for warning in warnings]
            return escape_tooltip("\n".join([_format_tooltip(row, column), *lines]))
        return None

    def get_row(self, row_index: int) -> ExplainedMessage | None:
        """Return the message at `row_index`, or None if it is out of range or not loaded."""
        return self._row_cache.get(int(self.ids[row_index])) if 0 <= row_index < len(self.ids) else None

    def get_warnings(self, message_id: int) -> list[PhishingWarning]:
        """Return the phishing warnings of `message_id`, which are empty until it has been checked."""
        return self._warnings_by_id.get(message_id, [])

    def find_row_index(self, message_id: int | None) -> int | None:
        """Return the row index of `message_id`, or None if it is not listed."""
        indices = np.flatnonzero(self.ids == message_id) if message_id is not None else NO_IDS
        return int(indices[0]) if len(indices) else None

    def set_ids(self, ids: MessageIds) -> None:
        """Replace `ids`, inserting or removing rows only at the end, because a model reset would flicker."""
        old_count, new_count = len(self.ids), len(ids)
        if new_count > old_count:
            self.beginInsertRows(_ROOT_INDEX, old_count, new_count - 1)
            self.ids = ids
            self.endInsertRows()
        elif new_count < old_count:
            self.beginRemoveRows(_ROOT_INDEX, new_count, old_count - 1)
            self.ids = ids
            self.endRemoveRows()
        self.ids = ids
        self._emit_data_changed()

    def request_rows(self, *groups: list[int]) -> None:
        """Load and keep current the rows of the message IDs in `groups`, in order of priority."""
        self._requested_groups = groups
        self._fetch_missing_rows()

    @property
    def is_current(self) -> bool:
        """Whether the visible rows were scored by the current classifier."""
        return not self._rows_query.is_pending and self._fresh_ids.issuperset(self._requested_groups[0])

    def _on_library_changed(self, revision_keys: frozenset[str]) -> None:
        if revision_keys & _WARNING_KEYS:
            self._checked_ids.clear()
        if revision_keys & ROW_KEYS:
            self._fresh_ids.clear()
            self._fetch_missing_rows()

    def _fetch_missing_rows(self) -> None:
        if self._rows_query.is_pending:
            return
        for group in self._requested_groups:
            if missing_ids := [message_id for message_id in group if message_id not in self._fresh_ids]:
                self._fresh_ids.update(missing_ids)
                self._rows_query.submit(explain_stored_messages, missing_ids, on_success=self._cache_rows)
                return
        self._fetch_missing_warnings()

    def _fetch_missing_warnings(self) -> None:
        missing_ids = [
            message_id for message_id in self._requested_groups[0] if message_id not in self._checked_ids
        ]
        if missing_ids and not self._warnings_query.is_pending:
            self._checked_ids.update(missing_ids)
            self._warnings_query.submit(get_warnings_by_id, missing_ids, on_success=self._cache_warnings)

    def _cache_warnings(self, warnings_by_id: dict[int, list[PhishingWarning]]) -> None:
        self._warnings_by_id |= warnings_by_id
        self._emit_data_changed()
        self._fetch_missing_rows()

    def _cache_rows(self, rows: list[ExplainedMessage]) -> None:
        for row in rows:
            self._row_cache[row.id] = row
            self._row_cache.move_to_end(row.id)
        while len(self._row_cache) > _MAX_CACHED_ROWS:
            evicted_id, _ = self._row_cache.popitem(last=False)
            self._fresh_ids.discard(evicted_id)
            self._checked_ids.discard(evicted_id)
            self._warnings_by_id.pop(evicted_id, None)
        self._emit_data_changed()
        self._fetch_missing_rows()

    def _emit_data_changed(self) -> None:
        if len(self.ids):
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.ids) - 1, len(COLUMNS) - 1))
