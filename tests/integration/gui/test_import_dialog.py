"""The import dialog and the import summary."""

import os

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMenu, QPlainTextEdit, QPushButton

from nbmail.gui.dialogs.folder_table import LABEL_COLUMN
from nbmail.gui.dialogs.import_summary import ImportSummaryDialog
from nbmail.library.maintenance import removal
from nbmail.library.queries.views import View
from nbmail.worker.protocol import RequestQueue
from tests.helpers.gui.import_dialog import open_import_dialog, wait_for_counts
from tests.helpers.gui.tables import click_cell, get_cells, get_label_texts
from tests.helpers.messages import make_ham, make_message, make_spam, write_mbox
from tests.helpers.wrapped_messages import make_forward


def test_import_selected_file_is_unlabeled_and_deduplicated(new_user, tmp_path):
    path = write_mbox(tmp_path / "saved.mbox", map(make_ham, range(3)))
    dialog = open_import_dialog(new_user)
    (import_button,) = [button for button in dialog.findChildren(QPushButton) if button.isDefault()]
    assert not import_button.isEnabled()
    new_user.click_button("Add files", dialog)
    new_user.choose_file(path)
    new_user.wait_until(import_button.isEnabled)
    assert get_cells(dialog.source_table) == [[str(path), "3 messages"]]
    new_user.qtbot.keyClick(dialog.source_table, Qt.Key_Return)
    new_user.wait_for_status("3 imported, 0 duplicate, 0 unreadable.")
    wait_for_counts(new_user, 3, 0, 0)

    new_user.click_button("Import", open_import_dialog(new_user, path))
    new_user.wait_for_status("0 imported, 3 duplicate")


@pytest.mark.parametrize(
    ("button_text", "label_counts"), [("Not spam", (6, 0)), ("Spam", (0, 6)), ("Unlabelled", (0, 0))]
)
def test_import_single_label_overrides_folder_labels(new_user, mail_directory, button_text, label_counts):
    dialog = open_import_dialog(new_user, mail_directory)
    new_user.click_button(button_text, dialog)
    assert {row[LABEL_COLUMN] for row in get_cells(dialog.folder_table)} == {
        button_text.replace("Unlabelled", "No label")
    }
    new_user.click_button("Import", dialog)
    wait_for_counts(new_user, 6, *label_counts)


def test_folder_labels_change_by_mouse_and_keyboard(new_user, mail_directory):
    dialog = open_import_dialog(new_user)
    new_user.click_button("Add a folder", dialog)
    new_user.choose_file(mail_directory)
    table, qtbot = dialog.folder_table, new_user.qtbot
    expected_rows = [["Inbox", "3", "Not spam"], ["Junk", "2", "Spam"], ["Trash", "1", "No label"]]
    new_user.wait_until(lambda: get_cells(table) == expected_rows)
    click_cell(new_user, table, "Junk", LABEL_COLUMN)
    new_user.click_menu_items(new_user.wait_for_dialog(QMenu), "No label")
    qtbot.keyClick(table, Qt.Key_Down)
    qtbot.keyClick(table, Qt.Key_Space)
    menu = new_user.wait_for_dialog(QMenu)
    qtbot.keyClick(menu, Qt.Key_Up)
    qtbot.keyClick(menu, Qt.Key_Return)
    new_user.click_button("Spam", dialog)
    new_user.click_button("By folder", dialog)
    assert table.get_labels() == {"Inbox": "ham", "Junk": None, "Trash": "spam"}
    new_user.click_button("Import", dialog)
    wait_for_counts(new_user, 6, 3, 1)


def test_import_gmail_labels_become_folders_and_conflict_is_reported(new_user, tmp_path):
    messages = [
        make_message("both", X_Gmail_Labels="Inbox,Spam"),
        make_message("one", X_Gmail_Labels="Inbox,<b>Bold</b>,Unread"),
    ]
    dialog = open_import_dialog(new_user, write_mbox(tmp_path / "All mail.mbox", messages))
    assert dialog.folder_table.get_labels() == {"<b>Bold</b>": None, "Inbox": "ham", "Spam": "spam"}
    new_user.click_button("Import", dialog)
    summary = new_user.wait_for_dialog(ImportSummaryDialog)
    assert "Found as both spam and not spam, so left unlabelled: 1." in get_label_texts(summary)
    with new_user.qtbot.waitSignal(new_user.context.view_requested) as blocker:
        new_user.click_button("Show conflicts", summary)
    assert blocker.args[0] == View("these", (1,))
    wait_for_counts(new_user, 2, 1, 0)


def test_import_thunderbird_profile_is_listed_unchecked(new_user, home):
    local_folders = home / ".thunderbird" / "abc.default" / "Mail" / "Local Folders"
    local_folders.mkdir(parents=True)
    write_mbox(local_folders / "Junk", [make_spam(1)])
    (home / ".thunderbird" / "profiles.ini").write_text("[Profile0]\nName=work\nPath=abc.default\n")
    dialog = open_import_dialog(new_user)
    assert dialog.source_table.get_checked_paths() == []
    click_cell(new_user, dialog.source_table, "Thunderbird profile “work”")
    new_user.qtbot.keyClick(dialog.source_table, Qt.Key_Space)
    new_user.click_button("Import", dialog)
    wait_for_counts(new_user, 1, 0, 1)


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # older versions of Qt lack its successor
def test_import_dropped_paths_are_added_and_non_mail_is_reported(new_user, mail_directory, tmp_path):
    notes = tmp_path / "<i>notes.txt" if os.name == "posix" else tmp_path / "notes.txt"
    notes.write_text("Buy milk.")
    dialog, mime_data = open_import_dialog(new_user), QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(path) for path in (notes, mail_directory, mail_directory)])
    event_arguments = (Qt.MoveAction | Qt.CopyAction, mime_data, Qt.LeftButton, Qt.ShiftModifier)
    QApplication.sendEvent(dialog, QDragEnterEvent(QPoint(9, 9), *event_arguments))
    drop = QDropEvent(QPointF(9, 9), *event_arguments)
    QApplication.sendEvent(dialog, drop)
    assert drop.dropAction() == Qt.CopyAction
    new_user.wait_until(
        lambda: (
            get_cells(dialog.source_table)
            == [[str(notes), "Cannot be read"], [str(mail_directory), "3 folders"]]
        )
    )
    assert f"{notes}: it contains no mail" in dialog.error_label.text()
    new_user.click_button("Import", dialog)
    wait_for_counts(new_user, 6, 3, 2)


def test_import_many_files_share_one_row_and_skip_non_mail(new_user, tmp_path):
    paths = [tmp_path / f"{index}.eml" for index in range(43)]
    for index, path in enumerate(paths):
        path.write_bytes(make_ham(index) if index < 41 else b"")
    dialog = open_import_dialog(new_user, *paths)
    assert get_cells(dialog.source_table) == [[f"{paths[0]} and 42 more", "41 messages"]]
    assert dialog.error_label.text().endswith("41.eml: it is empty. Also left out as unreadable: 1.")
    new_user.click_button("Import", dialog)
    wait_for_counts(new_user, 41, 0, 0)


def test_import_summary_lists_unreadable_files(new_user, mail_directory):
    (mail_directory / "cut.mbox.gz").write_bytes(b"\x1f\x8b\x08\x00" + b"\xff" * 30)
    new_user.click_button("Import", open_import_dialog(new_user, mail_directory))
    summary = new_user.wait_for_dialog(ImportSummaryDialog)
    assert "6 imported, 0 duplicate, 1 unreadable." in get_label_texts(summary)
    assert "cut.mbox.gz: " in summary.findChild(QPlainTextEdit).toPlainText()


def test_import_removed_message_is_restored_only_on_request(trained_library, user, tmp_path):
    removal.remove_messages(trained_library, [81])
    path = write_mbox(tmp_path / "again.mbox", [make_ham(40)])
    user.click_button("Import", open_import_dialog(user, path))
    summary = user.wait_for_dialog(ImportSummaryDialog)
    assert "Skipped because you had removed them: 1." in get_label_texts(summary)
    user.click_button("Close", summary)
    wait_for_counts(user, 99, 40, 40)

    dialog = open_import_dialog(user, path)
    user.click_button("Re-import mail that I removed", dialog)
    user.click_button("Import", dialog)
    wait_for_counts(user, 100, 40, 40)


def test_import_failure_reports_unchanged_library(user, tmp_path):
    path = write_mbox(tmp_path / "gone.mbox", [make_ham(70)])
    dialog = open_import_dialog(user, path)
    path.unlink()
    user.click_button("Import", dialog)
    box_text = user.answer_message_box("OK")
    assert "gone.mbox" in box_text
    assert box_text.endswith("The library is unchanged.")


def test_import_cancellation_reports_unchanged_library(trained_library, user, tmp_path):
    dialog = open_import_dialog(
        user,
        write_mbox(tmp_path / "Junk", map(make_spam, range(60, 70))),
        write_mbox(tmp_path / "Inbox", [make_ham(70)]),
    )
    with trained_library.write_transaction():  # the import cannot finish before the click
        user.click_button("Import", dialog)
        user.click_button("Cancel", user.window.statusBar())
        user.wait_until(lambda: user.context.jobs[0].is_cancelled)
        responses = []
        user.context.submit_request(
            user.context, RequestQueue.READ, removal.count_messages, on_success=responses.append
        )
        user.wait_until(lambda: responses)  # the pipe is ordered, so the worker has received the cancellation
    user.wait_for_status("Cancelled. The library is unchanged.")
    assert removal.count_messages(trained_library) == (100, 40, 40)


def test_import_attached_messages_do_not_inherit_folder_label(user, tmp_path):
    dialog = open_import_dialog(
        user, write_mbox(tmp_path / "Inbox", [make_forward(make_spam(70), make_spam(71))])
    )
    user.click_button("Import the attached messages instead, such as forwarded spam", dialog)
    assert dialog.folder_table.get_labels() == {"Attached messages": None}
    user.click_button("Spam", dialog)
    user.click_button("Import", dialog)
    wait_for_counts(user, 102, 40, 42)
