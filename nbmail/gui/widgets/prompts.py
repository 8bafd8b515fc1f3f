"""Non-blocking message boxes and file dialogs. Text may come from mail, so it is never parsed as HTML."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from nbmail.gui.translation import tr


def _create_message_box(parent: QWidget, icon: QMessageBox.Icon, text: str, detail: str) -> QMessageBox:
    box = QMessageBox(icon, "nbmail", "", parent=parent, informativeText=detail)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setProperty("has_detail", bool(detail))
    box.setTextFormat(Qt.TextFormat.PlainText)  # applies to `detail` only if that is already set
    box.setText(text)
    return box


def show_message_box(
    parent: QWidget, text: str, detail: str = "", *, is_warning: bool = False
) -> QMessageBox:
    """Open and return a message box with `text`, `detail` and an OK button."""
    box = _create_message_box(
        parent, QMessageBox.Icon.Warning if is_warning else QMessageBox.Icon.NoIcon, text, detail
    )
    box.addButton(QMessageBox.StandardButton.Ok)
    box.open()
    return box


def show_confirmation(
    parent: QWidget, question: str, detail: str, accept_text: str, on_accept: Callable[[], object]
) -> QMessageBox:
    """Ask `question`, and call `on_accept` if the `accept_text` button is clicked.

    Enter and Escape both cancel.
    """
    box = _create_message_box(parent, QMessageBox.Icon.NoIcon, question, detail)
    accept_button = box.addButton(accept_text, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.finished.connect(lambda: box.clickedButton() is accept_button and on_accept())
    box.open()
    return box


def _create_file_dialog(parent: QWidget, title: str, filters: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, "", filters or tr("All files (*)"))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return dialog


def show_save_dialog(
    parent: QWidget, title: str, file_name: str, on_accept: Callable[[Path], object], filters: str = ""
) -> None:
    """Prompt for a file, suggesting `file_name`, and pass its path to `on_accept`.

    The dialog has already confirmed overwriting an existing file when `on_accept` runs.
    """
    dialog = _create_file_dialog(parent, title, filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(file_name).suffix)
    dialog.selectFile(file_name)
    dialog.accepted.connect(lambda: on_accept(Path(dialog.selectedFiles()[0])))
    dialog.open()


def show_open_dialog(
    parent: QWidget,
    title: str,
    on_accept: Callable[[list[Path]], object],
    mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFiles,
    filters: str = "",
) -> None:
    """Prompt for files or a directory, according to `mode`, and pass the paths to `on_accept`."""
    dialog = _create_file_dialog(parent, title, filters)
    dialog.setFileMode(mode)
    dialog.accepted.connect(lambda: on_accept([Path(file_name) for file_name in dialog.selectedFiles()]))
    dialog.open()
