"""An exception that one message causes must not keep the window from showing it or any other."""

from PySide6.QtWidgets import QApplication, QLabel

from nbmail.gui.dialogs.import_summary import ImportSummaryDialog
from nbmail.library.training.verdict import Verdict
from nbmail.worker.protocol import RequestQueue
from tests.helpers.faults import FAULTY, inject_parser_fault
from tests.helpers.gui.import_dialog import open_import_dialog
from tests.helpers.gui.mail_page import get_listed_ids, get_message_pane, open_message, open_view
from tests.helpers.messages import make_spam, write_mbox


def test_window_parser_exception_shows_message_as_unreadable(user, tmp_path):
    results = []
    user.context.submit_request(
        user.context, RequestQueue.WRITE, inject_parser_fault, on_success=results.append
    )
    user.wait_until(lambda: results)
    mbox_path = write_mbox(tmp_path / "new.mbox", [FAULTY, make_spam(901)])
    user.click_button("Import", open_import_dialog(user, mbox_path))
    user.wait_for_dialog(ImportSummaryDialog).close()
    open_view(user, "All")
    user.wait_until(lambda: 102 in get_listed_ids(user))
    user.wait_until_idle()
    open_message(user, 101)
    assert get_message_pane(user).message.verdict == Verdict.UNSURE
    user.wait_until(
        lambda: any("could not be read" in label.text() for label in user.window.findChildren(QLabel))
    )
    open_message(user, 102)
    assert get_message_pane(user).message.verdict == Verdict.SPAM
    assert not QApplication.activeModalWidget()
