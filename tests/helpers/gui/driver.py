"""A GUI driver that sends real mouse and keyboard events and waits for their effects."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QInputMethodEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QMessageBox

TIMEOUT_MS = 60_000


def strip_menu_markup(text):
    """Return `text` without mnemonic markers, shortcut suffix and trailing ellipsis."""
    return text.partition("\t")[0].replace("&", "").removesuffix("…")


class User:
    """A simulated user of `window`. `statuses` collects the status bar messages."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.context = qtbot, window, window.context
        self.statuses = []
        self.click_count = 0
        self.context.status_message_posted.connect(self.statuses.append)

    def wait_until(self, condition):
        """Run the event loop until `condition()` is truthy, and return its value."""
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)
        return condition()

    def wait_until_idle(self):
        """Wait until no request is pending and the worker is idle."""
        client = self.context.worker_client
        self.wait_until(lambda: self.context.overview and client.is_idle and not client.pending_request_count)

    def wait_for_status(self, text):
        """Wait until any status message posted so far contains `text`."""
        self.wait_until(lambda: any(text in status for status in self.statuses))

    def click(self, widget, position=None, button=Qt.LeftButton, modifier=Qt.NoModifier):
        """Click `widget` at `position`, by default its center."""
        self.click_count += 1
        self.qtbot.mouseClick(
            widget, button, modifier, widget.rect().center() if position is None else position
        )

    def _wait_for_focus_widget(self):
        if not (active_window := QApplication.activeWindow()) or not active_window.isVisible():
            self.window.activateWindow()
        return self.wait_until(lambda: QApplication.activePopupWidget() or QApplication.focusWidget())

    def press_keys(self, *names):
        """Send the key combinations `names`, such as "S" or "Ctrl+Z", to the focus widget."""
        for name in names:
            combination = QKeySequence(name)[0]
            self.qtbot.keyClick(
                self._wait_for_focus_widget(), combination.key(), combination.keyboardModifiers()
            )

    def type_text(self, text):
        """Type `text` into the focus widget. Non-ASCII text is sent as an input method event."""
        if text.isascii():
            self.qtbot.keyClicks(self._wait_for_focus_widget(), text)
        else:
            event = QInputMethodEvent()
            event.setCommitString(text)
            QApplication.sendEvent(self._wait_for_focus_widget(), event)

    def open_context_menu(self, widget, position):
        """Right-click `widget` at `position` and return the menu that opens."""
        self.click(widget, position, Qt.RightButton)
        event = QContextMenuEvent(QContextMenuEvent.Mouse, position, widget.mapToGlobal(position))
        QApplication.sendEvent(widget, event)
        return self.wait_until(QApplication.activePopupWidget)

    def move_pointer(self, widget, position):
        """Send `widget` a mouse move event at `position`."""
        point = QPointF(position)
        event = QMouseEvent(
            QEvent.MouseMove, point, widget.mapToGlobal(point), Qt.NoButton, Qt.NoButton, Qt.NoModifier
        )
        QApplication.sendEvent(widget, event)

    def click_button(self, text, within=None):
        """Click the button labeled `text` in `within` (default: the window) once it is clickable."""

        def find_buttons():
            buttons = (within or self.window).findChildren(QAbstractButton)
            return [
                candidate
                for candidate in buttons
                if strip_menu_markup(candidate.text()) == text
                and candidate.isVisible()
                and candidate.isEnabled()
            ]

        self.click(self.wait_until(find_buttons)[0])

    def wait_for_dialog(self, widget_class):
        """Wait for a visible top-level widget of `widget_class` and return it."""
        return self.wait_until(
            lambda: [
                widget
                for widget in QApplication.topLevelWidgets()
                if isinstance(widget, widget_class) and widget.isVisible()
            ]
        )[0]

    def answer_message_box(self, text):
        """Click the message box button labeled `text` and return the text of the box."""
        box = self.wait_for_dialog(QMessageBox)
        box_text = f"{box.text()}\n\n{box.informativeText()}".strip()
        self.click_button(text, box)
        return box_text

    def choose_file(self, path):
        """Enter `path` in the open file dialog and accept it."""
        dialog = self.wait_for_dialog(QFileDialog)
        name_edit = dialog.findChild(QLineEdit, "fileNameEdit")
        name_edit.setText(str(path))
        self.qtbot.keyClick(name_edit, Qt.Key_Return)

    def click_menu_items(self, menu, *texts):
        """Click the items labeled `texts`, descending from the open `menu` into its submenus."""
        for text in texts:
            self.wait_until(menu.isVisible)
            (action,) = [
                candidate for candidate in menu.actions() if strip_menu_markup(candidate.text()) == text
            ]
            self.wait_until(action.isEnabled)
            self.click(menu, menu.actionGeometry(action).center())
            menu = action.menu()

    def click_menu(self, *texts):
        """Click the items labeled `texts`, starting from the menu bar."""
        self.click_menu_items(self.window.menuBar(), *texts)
