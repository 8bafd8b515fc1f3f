"""Prompts for backing up and restoring the library."""

from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from nbmail.gui.context import AppContext, run_write_job
from nbmail.gui.formatting import format_message_count
from nbmail.gui.translation import tr
from nbmail.gui.widgets.prompts import show_confirmation, show_message_box, show_open_dialog, show_save_dialog
from nbmail.i18n import TranslatableText
from nbmail.library.maintenance.backup import count_backup_messages, create_backup, restore_backup
from nbmail.library.maintenance.removal import MessageCounts, count_messages
from nbmail.worker.protocol import RequestQueue


def _get_name_filters() -> str:
    return f"{tr('nbmail libraries (*.db)')};;{tr('All files (*)')}"


def _format_counts(counts: MessageCounts) -> str:
    return tr(
        "{messages} ({ham:,} labelled not spam, {spam:,} labelled spam)",
        messages=format_message_count(counts.message_count),
        ham=counts.ham_label_count,
        spam=counts.spam_label_count,
    )


def prompt_backup(context: AppContext) -> None:
    """Prompt for a file and write a backup of the library to it."""

    def write_backup(path: Path) -> None:
        context.run_job(
            TranslatableText("Backing up"),
            create_backup,
            path,
            overwrite=True,
            on_success=lambda _: context.show_status(tr("Backed up the library to {path}.", path=path)),
        )

    show_save_dialog(
        context.window,
        tr("Back up library"),
        f"nbmail-backup-{date.today()}.db",
        write_backup,
        _get_name_filters(),
    )


def prompt_restore(context: AppContext) -> None:
    """Prompt for a backup, show its counts beside the library's, and restore it once confirmed."""

    def count_backup(paths: list[Path]) -> None:
        context.submit_request(
            context,
            RequestQueue.SLOW_READ,
            count_backup_messages,
            paths[0],
            on_success=lambda backup_counts: count_library(paths[0], backup_counts),
        )

    def count_library(backup_path: Path, backup_counts: MessageCounts) -> None:
        context.submit_request(
            context,
            RequestQueue.READ,
            count_messages,
            on_success=lambda current_counts: _confirm_restore(
                context, backup_path, backup_counts, current_counts
            ),
        )

    show_open_dialog(
        context.window,
        tr("Restore library"),
        count_backup,
        QFileDialog.FileMode.ExistingFile,
        _get_name_filters(),
    )


def _confirm_restore(
    context: AppContext, backup_path: Path, backup_counts: MessageCounts, current_counts: MessageCounts
) -> None:
    def report_restored(previous_library_path: Path) -> None:
        detail = tr("The previous library is saved in {path}.", path=previous_library_path)
        show_message_box(context.window, tr("The backup was restored."), detail)

    show_confirmation(
        context.window,
        tr("Replace the library with “{name}”?", name=backup_path.name),
        tr(
            "The library has {current}.\n\nThe backup has {backup}.\n\n"
            "The current library is backed up first.",
            current=_format_counts(current_counts),
            backup=_format_counts(backup_counts),
        ),
        tr("Restore"),
        lambda: run_write_job(
            context, TranslatableText("Restoring"), restore_backup, backup_path, on_success=report_restored
        ),
    )
