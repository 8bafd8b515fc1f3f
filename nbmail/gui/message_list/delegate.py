"""Painting of the message table's cells. Color is always accompanied by a number, icon or word."""

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from nbmail.gui import formatting
from nbmail.gui.icons import draw_icon
from nbmail.gui.message_list.model import (
    COLUMNS,
    MessageTableModel,
    format_cell,
    format_predicted_category,
    get_top_words,
    is_score_overridden,
)
from nbmail.gui.theme import get_colors
from nbmail.gui.widgets.cell_painters import (
    BAR_HEIGHT,
    CELL_PADDING,
    ICON_WIDTH,
    draw_chip,
    draw_fraction_bar,
    draw_row_background,
    draw_sender,
    get_bar_rect,
)
from nbmail.gui.widgets.painters import ModelIndex, draw_rounded_rect, draw_text
from nbmail.library.queries.message_details import ExplainedMessage

_VERDICT_ICONS = ("ham", "unsure", "spam")


class MessageDelegate(QStyledItemDelegate):
    """Paints each column of the message table, and a placeholder bar for rows still loading."""

    def __init__(self, table: QTableView, model: MessageTableModel) -> None:
        super().__init__(table)
        self._table, self._model = table, model

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        text_width = option.fontMetrics.horizontalAdvance(index.data() or "")
        return QSize(text_width + 5 * CELL_PADDING, option.fontMetrics.height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        painter.save()
        painter.setFont(option.font)
        draw_row_background(painter, self._table, option, index)
        rect, column = option.rect.adjusted(CELL_PADDING, 0, -CELL_PADDING // 2, 0), COLUMNS[index.column()]
        if (row := self._model.get_row(index.row())) is None:
            draw_rounded_rect(painter, get_bar_rect(rect, rect.width() * 2 // 3), get_colors().hover, 3)
        elif column == "probability":
            if self._table.isColumnHidden(COLUMNS.index("verdict")):
                _draw_verdict_icon(painter, rect, row)
                rect = rect.adjusted(ICON_WIDTH, 0, 0, 0)
            _draw_probability(painter, rect, row)
        elif column == "verdict":
            color = _draw_verdict_icon(painter, rect, row)
            draw_text(painter, rect.adjusted(ICON_WIDTH, 0, 0, 0), format_cell(row, column), color)
        elif column == "sender":
            draw_sender(painter, rect, row.author)
        elif column == "subject" and self._model.get_warnings(row.id):
            draw_icon(painter, rect, "warning", get_colors().spam, 15)
            draw_text(
                painter, rect.adjusted(ICON_WIDTH, 0, 0, 0), format_cell(row, column), get_colors().text
            )
        elif column == "words":
            _draw_top_words(painter, rect, row)
        elif column == "label" and row.label and not format_predicted_category(row):
            color = (
                get_colors().unsure
                if row.is_suspected_mislabel
                else formatting.get_weight_color(row.label == "spam")
            )
            draw_chip(painter, rect, format_cell(row, column), color)
        else:
            is_secondary = column in ("date", "label")
            draw_text(
                painter,
                rect,
                format_cell(row, column),
                get_colors().secondary_text if is_secondary else get_colors().text,
            )
        painter.restore()


def _draw_verdict_icon(painter: QPainter, rect: QRect, row: ExplainedMessage) -> str:
    """Draw the verdict icon of `row` and return its color."""
    color = get_colors().unsure if is_score_overridden(row) else formatting.get_verdict_color(row.verdict)
    draw_icon(
        painter,
        rect,
        "disagreements" if is_score_overridden(row) else _VERDICT_ICONS[row.verdict],
        color,
        15,
    )
    return color


def _draw_probability(painter: QPainter, rect: QRect, row: ExplainedMessage) -> None:
    text_width = painter.fontMetrics().horizontalAdvance(">99.9%") + 2
    text_rect = QRect(rect.left(), rect.top(), text_width, rect.height())
    draw_text(
        painter, text_rect, formatting.format_percent(row.probability), get_colors().text, align_right=True
    )
    track = rect.adjusted(text_width + 6, 0, 0, 0)
    if track.width() > BAR_HEIGHT:
        # A label or rule may override the verdict, so color the bar by the probability alone.
        override = row.label or row.rule or is_score_overridden(row)
        color = (
            formatting.get_weight_color(row.probability - 0.5)
            if override
            else formatting.get_verdict_color(row.verdict)
        )
        draw_fraction_bar(painter, track, row.probability, color)


def _draw_top_words(painter: QPainter, rect: QRect, row: ExplainedMessage) -> None:
    for index, (text, evidence) in enumerate(get_top_words(row).items()):
        if index and painter.fontMetrics().horizontalAdvance(text) > rect.width():
            break
        width = draw_text(painter, rect, text, formatting.get_weight_color(evidence.contribution))
        rect = rect.adjusted(width + CELL_PADDING, 0, 0, 0)
