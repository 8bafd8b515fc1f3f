"""The list of a message's attachments, which can be saved but are never opened."""

from pathlib import Path

from PySide6.QtCore import QLocale, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from nbmail.gui.context import AppContext
from nbmail.gui.icons import create_icon
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import ENTER_KEYS, escape_tooltip
from nbmail.gui.widgets.prompts import show_save_dialog
from nbmail.i18n import TranslatableText
from nbmail.library.maintenance.export import save_attachment
from nbmail.library.queries.message_details import MessageContent
from nbmail.worker.protocol import RequestQueue


class AttachmentList(QListWidget):
    """A horizontal list of attachments. A click or Enter prompts to save one."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self._content: MessageContent | None = None
        self.setObjectName("attachments")
        self.setAccessibleName(tr("Attachments"))
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setIconSize(QSize(16, 16))
        self.setSpacing(4)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.horizontalScrollBar().rangeChanged.connect(self._fit_height)
        self.itemClicked.connect(self._prompt_save)
        self.hide()

    def show_attachments(self, content: MessageContent) -> None:
        """List the attachments of `content`, or hide the widget if there are none."""
        self._content = content
        self.clear()
        self.setVisible(bool(content.attachments))
        if not content.attachments:
            return
        icon = create_icon("attachment")
        for attachment in content.attachments:
            size = QLocale().formattedDataSize(attachment.size, 0, QLocale.DataSizeFormat.DataSizeSIFormat)
            name = self.fontMetrics().elidedText(attachment.name, Qt.TextElideMode.ElideMiddle, 200)
            item = QListWidgetItem(icon, f"{name}  ({size})", self)
            hint = tr("Click to save ({type})", type=attachment.content_type)
            item.setToolTip(escape_tooltip(f"{attachment.name}\n{hint}"))
        self._fit_height()

    def _fit_height(self) -> None:
        scroll_bar = self.horizontalScrollBar()
        self.setFixedHeight(
            self.sizeHintForRow(0) + 9 + (scroll_bar.sizeHint().height() if scroll_bar.maximum() else 0)
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and self.currentItem():
            self._prompt_save(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _prompt_save(self, item: QListWidgetItem) -> None:
        assert self._content is not None
        context = self._context
        message_id = self._content.id
        attachment = self._content.attachments[self.row(item)]

        def save_to_path(path: Path) -> None:
            context.run_job(
                TranslatableText("Saving the attachment"),
                save_attachment,
                message_id,
                attachment.part_index,
                path,
                overwrite=True,
                queue=RequestQueue.SLOW_READ,
                on_success=lambda _: context.show_status(tr("Saved {path}.", path=path)),
            )

        show_save_dialog(context.window, tr("Save attachment"), attachment.name, save_to_path)
