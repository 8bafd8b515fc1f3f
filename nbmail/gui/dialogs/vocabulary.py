"""The dialog for browsing and muting the model's vocabulary."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from nbmail.gui.context import AppContext
from nbmail.gui.dialogs.base import BaseDialog, ErrorLabel, create_line_edit, create_secondary_button
from nbmail.gui.formatting import format_signed, get_weight_color
from nbmail.gui.theme import get_colors
from nbmail.gui.translation import tr, translate_text
from nbmail.gui.widgets.controls import PlainLabel
from nbmail.gui.widgets.painters import ModelIndex
from nbmail.gui.widgets.panels import create_hbox, create_tab_bar
from nbmail.gui.widgets.value_table import ValueTable
from nbmail.library.queries.views import View
from nbmail.library.queries.vocabulary import TokenStats, list_muted_word_stats, list_vocabulary
from nbmail.store.revisions import MODEL_KEYS, RevisionKey
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.library.training.muted_words import mute_word, unmute_word

_SORT_ORDERS = ("spam", "ham", "information")
_MUTED_TAB = len(_SORT_ORDERS)
_WEIGHT_COLUMN = 3
_RELATIVE_WEIGHT_ROLE = Qt.ItemDataRole.UserRole + 1  # weight divided by the largest absolute weight, -1 to 1


class _WeightBarDelegate(QStyledItemDelegate):
    """Paints a bar before the weight: left of center for ham, right of center for spam."""

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(option.fontMetrics.height() * 12, super().sizeHint(option, index).height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().paint(painter, option, index)
        line_height = option.fontMetrics.height()
        track = QRectF(option.rect).adjusted(line_height, 0, -4 * line_height, 0)
        relative_weight, center = index.data(_RELATIVE_WEIGHT_ROLE), track.center()
        painter.fillRect(QRectF(center.x(), track.top(), 1, track.height()), QColor(get_colors().border))
        bar = QRectF(
            center.x(), center.y() - line_height / 4, relative_weight * track.width() / 2, line_height / 2
        ).normalized()
        painter.fillRect(bar, QColor(get_weight_color(relative_weight)))


class VocabularyDialog(BaseDialog):
    """Lists words with their document frequencies and weights, by sort order or muted state."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, tr("Vocabulary"))
        self.tabs = create_tab_bar(
            tr("Which words"),
            tr("Most typical of spam"),
            tr("Most typical of non-spam"),
            tr("Most informative"),
            tr("Muted"),
        )
        self.search_edit = create_line_edit(tr("Search the vocabulary"), tr("Search words"))
        self.search_edit.setFixedWidth(self.fontMetrics().height() * 12)
        self.search_edit.setClearButtonEnabled(True)
        self.error_label, self._description_label = ErrorLabel(), PlainLabel("", "quiet", wrap=True)
        self.table = ValueTable(
            tr("Words"), [tr("Word"), tr("Spam"), tr("Not spam"), tr("Weight")], [1, 2, 3]
        )
        self.table.setItemDelegateForColumn(_WEIGHT_COLUMN, _WeightBarDelegate(self))
        self.table.on_open = self._show_messages
        self._mute_button = create_secondary_button(tr("Mute"), self._toggle_mute)
        self._messages_button = create_secondary_button(tr("Show messages"), self._show_messages)
        self.main_layout.addLayout(create_hbox(self.tabs, None))
        self.main_layout.addLayout(
            create_hbox(self._description_label, self.search_edit, stretch_item=self._description_label)
        )
        self.main_layout.addWidget(self.table)
        self.main_layout.addWidget(self.error_label)
        self.add_buttons(self._messages_button, self._mute_button)
        self.resize_in_characters(96, 36)
        self.search_edit.setFocus()
        self._words_query = context.create_live_query(self, queue=RequestQueue.SLOW_READ)
        self.tabs.currentChanged.connect(self._load_words)
        self.search_edit.textChanged.connect(self._load_words)
        self.search_edit.returnPressed.connect(self._focus_first_row)
        self.table.itemSelectionChanged.connect(self._update_buttons)
        context.library_changed.connect(self._on_library_changed)
        self._load_words()
        self._update_buttons()

    def _on_library_changed(self, revision_keys: frozenset[str]) -> None:
        if revision_keys & MODEL_KEYS or (RevisionKey.SEARCH in revision_keys and self.search_edit.text()):
            self._words_query.refresh()

    def _load_words(self) -> None:
        tab = self.tabs.currentIndex()
        descriptions = (
            tr("The words most typical of spam, with the number of labelled messages that contain each."),
            tr("The words most typical of non-spam, with the number of labelled messages that contain each."),
            tr("The words that best separate spam from non-spam: both common and one-sided."),
            tr("A muted word is still counted, but does not affect any verdict."),
        )
        self._description_label.setText(descriptions[tab])
        self.error_label.clear()
        self.table.set_placeholder(tr("Reading…"))
        request = (
            (list_muted_word_stats,)
            if tab == _MUTED_TAB
            else (list_vocabulary, _SORT_ORDERS[tab], self.search_edit.text())
        )
        self.table.scrollToTop()
        self._words_query.submit(*request, on_success=self._show_words, on_error=self.error_label.show_error)

    def _show_words(self, word_stats: list[TokenStats]) -> None:
        input_text = self.search_edit.text().strip().casefold()
        is_muted_tab = self.tabs.currentIndex() == _MUTED_TAB
        if is_muted_tab:
            word_stats = [
                stats
                for stats in word_stats
                if input_text in translate_text(stats.word.description).casefold()
            ]
        with self.table.replace_rows(lambda stats: stats.word.token_ids):
            self._add_rows(word_stats)
        if input_text:
            self.table.set_placeholder(tr("No word here matches your search."))
        elif is_muted_tab:
            self.table.set_placeholder(tr("No word is muted."))
        else:
            self.table.set_placeholder(
                tr("Label some mail, and the words that the filter learns will appear here.")
            )

    def _add_rows(self, word_stats: list[TokenStats]) -> None:
        max_weight = max((abs(stats.weight) for stats in word_stats), default=0) or 1
        for stats in word_stats:
            weight_text = tr("Muted") if stats.is_muted else format_signed(stats.weight)
            counts = f"{stats.spam_count:,}", f"{stats.ham_count:,}"
            item = self.table.add_row(stats, translate_text(stats.word.description), *counts, weight_text)
            item.setData(
                _WEIGHT_COLUMN, _RELATIVE_WEIGHT_ROLE, 0.0 if stats.is_muted else stats.weight / max_weight
            )
            if stats.is_muted:
                item.setForeground(_WEIGHT_COLUMN, QColor(get_colors().secondary_text))

    def _focus_first_row(self) -> None:
        if rows := self.table.get_items():
            self.table.setCurrentItem(rows[0])
            self.table.setFocus()

    def _update_buttons(self) -> None:
        selected_stats: TokenStats | None = self.table.get_selected_value()
        self._mute_button.setText(tr("Unmute") if selected_stats and selected_stats.is_muted else tr("Mute"))
        for button in (self._mute_button, self._messages_button):
            button.setEnabled(selected_stats is not None)

    def _toggle_mute(self) -> None:
        stats: TokenStats = self.table.get_selected_value()
        operation = unmute_word if stats.is_muted else mute_word
        self.context.submit_request(
            self, RequestQueue.WRITE, operation, stats.word, on_error=self.error_label.show_error
        )
        self.table.setFocus()

    def _show_messages(self) -> None:
        word = self.table.get_selected_value().word
        self.accept()
        self.context.show_view(View("word", word.token_ids), translate_text(word.description))
