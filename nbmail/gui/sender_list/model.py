"""The sender table's model, and the text of its cells."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt

from nbmail.gui import formatting
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import escape_tooltip
from nbmail.gui.widgets.painters import ModelIndex
from nbmail.i18n import TranslatableText
from nbmail.library.queries.senders import SenderRow, SenderSortColumn, SenderTable

COLUMN_TITLES: dict[SenderSortColumn, TranslatableText] = {
    "name": TranslatableText("Sender"),
    "subject": TranslatableText("Latest subject"),
    "messages": TranslatableText("Messages"),
    "spam": TranslatableText("Spam share"),
    "date": TranslatableText("Last message"),
    "label": TranslatableText("Label"),
    "status": TranslatableText("Status"),
}
COLUMNS = tuple(COLUMN_TITLES)

_STATUS_TEXTS = {
    "can_unsubscribe": TranslatableText("Can unsubscribe"),
    "new_is_ham": TranslatableText("New mail: not spam"),
    "new_is_spam": TranslatableText("New mail: spam"),
    "allowed": TranslatableText("Allowed"),
    "unsubscribed": TranslatableText("Unsubscribed"),
    "still_sending": TranslatableText("Still sending"),
    "blocked": TranslatableText("Blocked"),
}
_ROOT_INDEX = QModelIndex()


def format_cell(row: SenderRow, column: SenderSortColumn) -> str:
    """Return the display text of `column` for `row`."""
    match column:
        case "name":
            return formatting.to_single_line(row.name) or tr("(no sender)")
        case "subject":
            return formatting.format_subject(row.subject)
        case "messages":
            return f"{row.message_count:,}"
        case "spam":  # 0% and 100% are exact
            percent = round(100 * row.spam_fraction)
            return f"{min(max(percent, 1), 99) if 0 < row.spam_count < row.message_count else percent}%"
        case "date":
            return formatting.format_short_date(row.last_date)
        case "label" if 0 < row.label_count < row.message_count:
            return tr("{count:,} labelled", count=row.label_count)
        case "label":
            is_mixed = row.spam_label_count and row.ham_label_count
            return tr("Mixed") if is_mixed else formatting.format_label(row.label)
        case "status":
            return translate_text(_STATUS_TEXTS[row.status]) if row.status else ""


def _format_tooltip(row: SenderRow, column: SenderSortColumn) -> str:
    match column:
        case "name" if row.is_forged:
            return f"{row.name}\n{tr('This mail failed sender verification, so its sender may be forged.')}"
        case "name" if row.is_list:
            return f"{row.name}\n{tr('A mailing list with several authors.')}"
        case "name" | "subject":
            return format_cell(row, column)
        case "spam":
            return tr("Spam: {count:,} of {total:,}", count=row.spam_count, total=row.message_count)
        case "date":
            return formatting.format_long_date(row.last_date)
        case "label":
            return tr(
                "Labelled: {spam:,} spam and {ham:,} not spam, of {total:,}",
                spam=row.spam_label_count,
                ham=row.ham_label_count,
                total=row.message_count,
            )
        case "status":
            lines = [tr("Rule: {pattern}", pattern=row.rule.pattern)] if row.rule else []
            if row.author_label and not row.rule:
                lines.append(tr("Your last label decides this sender's new mail."))
            if row.unsubscribe_time:
                lines.append(
                    tr(
                        "Unsubscribed on {date}. Messages since: {count:,}.",
                        date=formatting.format_date(row.unsubscribe_time),
                        count=row.after_unsubscribe_count,
                    )
                )
            return "\n".join(lines)
    return ""


class SenderTableModel(QAbstractTableModel):
    """One row for each row of `senders`, which is None until the first result arrives."""

    senders: SenderTable | None = None

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() or self.senders is None else len(self.senders)

    def columnCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return translate_text(COLUMN_TITLES[COLUMNS[section]])
        if role == Qt.ItemDataRole.TextAlignmentRole and orientation == Qt.Orientation.Horizontal:
            return Qt.AlignmentFlag.AlignCenter if COLUMNS[section] == "messages" else None
        return None

    def data(self, index: ModelIndex, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return format_cell(self.get_row(index.row()), COLUMNS[index.column()])
        if role == Qt.ItemDataRole.ToolTipRole:
            return escape_tooltip(_format_tooltip(self.get_row(index.row()), COLUMNS[index.column()]))
        return None

    def get_row(self, row_index: int) -> SenderRow:
        """Return the sender at `row_index`."""
        assert self.senders is not None
        return self.senders.get_row(row_index)

    def reset_rows(self, senders: SenderTable) -> None:
        """Replace all rows with `senders`, which clears the selection."""
        self.beginResetModel()
        self.senders = senders
        self.endResetModel()

    def update_rows(self, senders: SenderTable) -> None:
        """Replace the values with those of `senders`, whose keys start with the current ones."""
        if len(senders) > self.rowCount():
            self.beginInsertRows(_ROOT_INDEX, self.rowCount(), len(senders) - 1)
            self.senders = senders
            self.endInsertRows()
        self.senders = senders
        if len(senders):
            self.dataChanged.emit(self.index(0, 0), self.index(len(senders) - 1, len(COLUMNS) - 1))
