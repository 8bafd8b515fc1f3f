"""The dialog for selecting mail and labels to import."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFileDialog, QRadioButton

from nbmail.gui.context import AppContext, run_write_job
from nbmail.gui.dialogs.base import BaseDialog, ErrorLabel, create_secondary_button
from nbmail.gui.dialogs.folder_table import FolderTable
from nbmail.gui.dialogs.import_summary import show_import_summary
from nbmail.gui.dialogs.source_table import SourceTable
from nbmail.gui.formatting import to_single_line
from nbmail.gui.translation import join_sentences, tr
from nbmail.gui.widgets.controls import PlainLabel, accept_dropped_files, create_button
from nbmail.gui.widgets.panels import create_hbox
from nbmail.gui.widgets.prompts import show_open_dialog
from nbmail.i18n import TranslatableText
from nbmail.library.importer.source_sync import set_watch_enabled
from nbmail.library.queries.folders import format_source_title
from nbmail.mailboxes.attached_messages import ATTACHED_MESSAGES_FOLDER
from nbmail.mailboxes.records import SourceFolder
from nbmail.store.message_folders import StoredFolder
from nbmail.sync import local
from nbmail.worker.protocol import RequestQueue

# Label modes, which are also the IDs of their radio buttons.
_MODE_UNLABELED, _MODE_HAM, _MODE_SPAM, _MODE_BY_FOLDER = range(4)
_LABEL_BY_MODE = {_MODE_HAM: "ham", _MODE_SPAM: "spam"}


class ImportDialog(BaseDialog):
    """Selects sources and a label mode. In every mode, the folder table previews the resulting labels."""

    def __init__(self, context: AppContext) -> None:
        introduction = tr(
            "From mbox, .eml, Maildir, Thunderbird, Apple Mail, Outlook or Google Takeout. "
            "Your files are only read."
        )
        super().__init__(context, tr("Import mail"), introduction)
        self.setAcceptDrops(True)
        overview = context.overview
        self._is_first_import = not (overview and overview.view_counts["all"])
        self._is_mode_selected = False  # until then, the mode is inferred from folder names
        self._edited_labels: dict[str, str | None] = {}
        self.source_table, self.error_label = SourceTable(context), ErrorLabel()
        self.folder_table = FolderTable(context)
        self.folder_table.set_placeholder(tr("The folders of your mail will be listed here."))
        self._hint_label = PlainLabel("", "quiet", wrap=True)
        self._restore_checkbox = QCheckBox(tr("Re-import mail that I removed"))
        self._attached_checkbox = QCheckBox(
            tr("Import the attached messages instead, such as forwarded spam")
        )
        self._import_button = create_button(tr("Import"), self._start_import, primary=True)
        self._mode_group = QButtonGroup(self)
        for mode, text in enumerate((tr("Unlabelled"), tr("Not spam"), tr("Spam"), tr("By folder"))):
            self._mode_group.addButton(QRadioButton(text), mode)
        self._build_layout()
        self._restore_checkbox.setVisible(bool(overview and overview.has_removed_messages))
        self._attached_checkbox.setVisible(not self._is_first_import)
        self._mode_group.idClicked.connect(self._on_mode_selected)
        self._attached_checkbox.toggled.connect(self._update_folders)
        self.folder_table.edited.connect(self._on_label_edited)
        self.source_table.changed.connect(self._update_folders)
        self.source_table.read_failed.connect(self.error_label.show_error)
        self._update_folders()

    def _build_layout(self) -> None:
        add_files_button = create_secondary_button(tr("Add files…"), self._add_files)
        self.main_layout.addWidget(self.source_table, 4)
        self.main_layout.addWidget(self.error_label)
        add_directory_button = create_secondary_button(tr("Add a folder…"), self._add_directory)
        self.main_layout.addLayout(
            create_hbox(
                add_files_button, add_directory_button, PlainLabel(tr("or drop them here"), "quiet"), None
            )
        )
        self.main_layout.addWidget(self._attached_checkbox)
        self.main_layout.addSpacing(6)
        self.main_layout.addLayout(
            create_hbox(PlainLabel(tr("Import as"), "strong"), *self._mode_group.buttons(), None, spacing=18)
        )
        self.main_layout.addWidget(self._hint_label)
        self.main_layout.addWidget(self.folder_table, 5)
        self.add_buttons(self._restore_checkbox, accept_button=self._import_button)
        self.resize_in_characters(88, 35)
        add_files_button.setFocus()

    def add_paths(self, paths: list[Path]) -> None:
        """Add `paths` as checked sources."""
        self.error_label.clear()
        self.source_table.add_paths(paths)
        self.source_table.setFocus()

    def _add_files(self) -> None:
        show_open_dialog(self, tr("Choose mail files"), self.add_paths)

    def _add_directory(self) -> None:
        show_open_dialog(self, tr("Choose a folder of mail"), self.add_paths, QFileDialog.FileMode.Directory)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_dropped_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_paths(accept_dropped_files(event))

    def _on_mode_selected(self) -> None:
        self._is_mode_selected = True
        self._update_folders()

    def _on_label_edited(self) -> None:
        self._is_mode_selected = True
        self._edited_labels |= self.folder_table.get_labels()
        self._mode_group.button(_MODE_BY_FOLDER).setChecked(True)
        self._update_controls()

    def _update_folders(self) -> None:
        folders = self.source_table.get_folders(
            include_imported=self._mode_group.checkedId() in _LABEL_BY_MODE
        )
        if self._attached_checkbox.isChecked():
            folders = [SourceFolder(ATTACHED_MESSAGES_FOLDER, None, None)]
        if not self._is_mode_selected:
            has_default_labels = any(folder.default_label for folder in folders)
            if self.source_table.is_all_imported():
                has_default_labels &= self.source_table.has_previous_labels()
            self._mode_group.button(_MODE_BY_FOLDER if has_default_labels else _MODE_UNLABELED).setChecked(
                True
            )
        mode = self._mode_group.checkedId()
        uniform_labels = {folder.name: _LABEL_BY_MODE.get(mode) for folder in folders}
        self.folder_table.set_folders(
            folders, self._edited_labels if mode == _MODE_BY_FOLDER else uniform_labels
        )
        self._update_controls()

    def _update_controls(self) -> None:
        mode = self._mode_group.checkedId()
        hints = (
            tr("The filter scores this mail, and is trained on it only when you label it."),
            tr("The filter is trained on all of this as not spam."),
            tr("The filter is trained on all of this as spam."),
            join_sentences(
                tr("Click a label, or press Space, to change it."),
                "" if self._is_first_import else tr("Labels that you gave earlier are kept."),
            ),
        )
        reimport_hint = tr("New mail is added unlabelled. No label changes unless you change it here.")
        is_plain_reimport = self.source_table.is_all_imported() and mode == (
            _MODE_BY_FOLDER if self.source_table.has_previous_labels() else _MODE_UNLABELED
        )
        self._hint_label.setText(reimport_hint if is_plain_reimport else hints[mode])
        # Wait for the preview, so that no folder label is applied that the user has not seen.
        needs_folders = mode == _MODE_BY_FOLDER or not self._is_mode_selected
        self._import_button.setEnabled(
            bool(self.source_table.get_checked_paths())
            and not (needs_folders and self.source_table.is_reading())
        )

    def _start_import(self) -> None:
        context, mode = self.context, self._mode_group.checkedId()
        run_write_job(
            context,
            TranslatableText("Importing"),
            partial(local.import_and_track_moves, preserve_previous_labels=mode not in _LABEL_BY_MODE),
            self.source_table.get_checked_paths(),
            _LABEL_BY_MODE.get(mode),
            self.folder_table.get_labels() if mode == _MODE_BY_FOLDER else None,
            self._restore_checkbox.isChecked(),
            self._attached_checkbox.isChecked(),
            on_success=lambda summary: show_import_summary(context, summary),
        )
        self.accept()


def open_import_dialog(context: AppContext, paths: list[Path] | None = None) -> None:
    """Open the import dialog with `paths` preselected."""
    dialog = ImportDialog(context)
    if paths:
        dialog.add_paths(paths)
    dialog.open()


def submit_watch_toggle(context: AppContext, folder: StoredFolder) -> None:
    """Start or stop watching the source that `folder` belongs to."""
    name = to_single_line(format_source_title(folder))
    if folder.is_watched:
        status_text = tr(
            "“{name}” is no longer checked for new mail. Its mail stays in the library.", name=name
        )
    else:
        status_text = tr("New mail in “{name}” will be added as it arrives.", name=name)
    context.submit_request(
        context.window,
        RequestQueue.WRITE,
        set_watch_enabled,
        folder.source_id,
        not folder.is_watched,
        on_success=lambda _: context.show_status(status_text),
    )
