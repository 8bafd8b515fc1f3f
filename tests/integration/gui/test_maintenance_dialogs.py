"""The dialogs for export, backup, restore, removal and reset."""

import csv
import mailbox
import os

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox

from nbmail.gui.dialogs.export import ExportDialog
from nbmail.gui.dialogs.removal import confirm_remove_messages, confirm_remove_source, confirm_reset_training
from nbmail.library.library import Library
from nbmail.library.maintenance import removal
from nbmail.library.training import labels


def is_private(path):
    return os.name != "posix" or path.stat().st_mode & 0o077 == 0


def test_export_dialog_mbox_writes_private_file(user, tmp_path):
    ExportDialog(user.context, np.array([41, 1]), "../<b>cheap</b>").open()
    user.click_button("Export", user.wait_for_dialog(ExportDialog))
    assert user.wait_for_dialog(QFileDialog).selectedFiles()[0].endswith("/b-cheap-b.mbox")
    user.choose_file(tmp_path / "out")
    user.wait_for_status("Exported 2 messages")
    exported = mailbox.mbox(tmp_path / "out.mbox")
    assert [message["Subject"].split()[-1] for message in exported] == ["g0", "s0"]
    exported.close()
    assert is_private(tmp_path / "out.mbox")


def test_export_dialog_csv_by_keyboard_overwrites_only_after_confirmation(user, tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("precious")
    ExportDialog(user.context, np.array([41, 1]), "Inbox").open()
    dialog = user.wait_for_dialog(ExportDialog)
    user.click_button("Spreadsheet (CSV)", dialog)
    user.qtbot.keyClick(dialog, Qt.Key_Return)
    user.wait_for_dialog(QFileDialog)
    contents_at_prompt = []

    def confirm_overwrite():  # the file dialog prompts in a nested event loop
        contents_at_prompt.append(path.read_text())
        user.answer_message_box("Yes")

    QTimer.singleShot(0, confirm_overwrite)
    user.choose_file(path)
    user.wait_for_status("Exported 2 messages")
    assert contents_at_prompt == ["precious"]
    rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    assert [(row["id"], row["label"]) for row in rows] == [("41", "spam"), ("1", "ham")]


def test_restore_backs_up_current_library_first(trained_library, user, tmp_path):
    backup_path = tmp_path / "备份 copy.db"
    user.click_menu("File", "Back up library")
    user.choose_file(backup_path)
    user.wait_for_status("Backed up the library")
    assert is_private(backup_path)
    removal.remove_messages(trained_library, range(1, 11))

    user.click_menu("File", "Restore library")
    user.choose_file(backup_path)
    prompt_text = user.answer_message_box("Restore")
    assert "The library has 90 messages (30 labelled not spam, 40 labelled spam)" in prompt_text
    assert "The backup has 100 messages (40 labelled not spam, 40 labelled spam)" in prompt_text
    box_text = user.answer_message_box("OK")
    user.wait_until(lambda: user.context.overview.view_counts["all"] == 100)
    (previous_path,) = tmp_path.glob("*before-restore*.db")
    assert str(previous_path) in box_text
    with Library(previous_path) as previous_library:
        assert removal.count_messages(previous_library) == (90, 30, 40)


def test_restore_non_library_file_reports_its_name(trained_library, user, tmp_path):
    (tmp_path / "notes.db").write_text("Not a library. " * 20)
    user.click_menu("File", "Restore library")
    user.choose_file(tmp_path / "notes.db")
    assert "notes.db" in user.answer_message_box("OK")
    assert removal.count_messages(trained_library) == (100, 40, 40)


def test_remove_messages_confirmation_shows_counts(trained_library, user):
    confirm_remove_messages(user.context, np.array([1, 2, 41, 81]))
    prompt_text = user.answer_message_box("Remove")
    assert "Remove 4 messages" in prompt_text
    assert "2 non-spam and 1 spam" in prompt_text
    user.wait_for_status("Removed 4 messages")
    assert removal.count_messages(trained_library) == (96, 38, 39)


def test_remove_source_deletes_messages_and_labels(trained_library, user):
    (folder,) = [folder for folder in user.context.overview.folders if folder.name == "spam"]
    confirm_remove_source(user.context, folder.stored.source_id, "<b>spam</b>")
    labels = [label for label in user.wait_for_dialog(QMessageBox).findChildren(QLabel) if label.text()]
    assert [label.textFormat() for label in labels] == [Qt.PlainText] * 2
    prompt_text = user.answer_message_box("Remove")
    assert "“<b>spam</b>”" in prompt_text
    assert "40 messages" in prompt_text
    user.wait_for_status("Removed 40 messages")
    assert removal.count_messages(trained_library) == (60, 40, 0)


def test_reset_training_keeps_messages_and_is_undoable(trained_library, user):
    user.click_menu("Filter", "Reset training")
    assert "40 non-spam and 40 spam" in user.answer_message_box("Reset")
    user.wait_for_status("The training was reset")
    assert removal.count_messages(trained_library) == (100, 0, 0)
    labels.undo_label_change(trained_library)
    assert removal.count_messages(trained_library) == (100, 40, 40)


@pytest.mark.parametrize("key", [Qt.Key_Return, Qt.Key_Escape])
def test_confirmation_enter_or_escape_changes_nothing(trained_library, trained_template, user, key):
    def start_restore():
        user.click_menu("File", "Restore library")
        user.choose_file(trained_template)

    labels.label_messages(trained_library, [81], "ham")
    for start in (
        lambda: confirm_remove_messages(user.context, np.array([1])),
        lambda: confirm_remove_source(user.context, 1, "good"),
        lambda: confirm_reset_training(user.context),
        start_restore,
    ):
        start()
        box = user.wait_for_dialog(QMessageBox)
        user.qtbot.keyClick(box.focusWidget() or box, key)
        user.wait_until(lambda: not any(box.isVisible() for box in user.window.findChildren(QMessageBox)))
    user.wait_until_idle()
    assert removal.count_messages(trained_library) == (100, 41, 40)
