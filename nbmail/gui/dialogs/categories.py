"""Dialogs for managing categories, the user-defined subclasses of ham."""

from nbmail.gui.context import AppContext, run_write_job
from nbmail.gui.dialogs.base import BaseDialog, ErrorLabel, create_line_edit, create_secondary_button
from nbmail.gui.formatting import format_message_count
from nbmail.gui.translation import tr
from nbmail.gui.widgets.controls import create_button
from nbmail.gui.widgets.panels import create_hbox
from nbmail.gui.widgets.prompts import show_confirmation
from nbmail.gui.widgets.value_table import ValueTable
from nbmail.i18n import TranslatableText
from nbmail.library.queries.overview import CategoryCounts, Overview
from nbmail.worker.protocol import RequestQueue
lazy from nbmail.library.training.categories import add_category, remove_category, rename_category


class RenameCategoryDialog(BaseDialog):
    """Prompts for a new name for the category `name`."""

    def __init__(self, parent: CategoriesDialog, name: str) -> None:
        super().__init__(parent.context, tr("Rename category"), parent=parent)
        self._old_name = name
        self.name_edit, self.error_label = create_line_edit(tr("New name")), ErrorLabel()
        self.name_edit.setText(name)
        self.name_edit.selectAll()
        self.name_edit.textChanged.connect(self.error_label.clear)
        self.main_layout.addWidget(self.name_edit)
        self.main_layout.addWidget(self.error_label)
        self.add_buttons(accept_button=create_button(tr("Rename"), self._submit_rename, primary=True))
        self.resize_in_characters(48)

    def _submit_rename(self) -> None:
        self.context.submit_request(
            self,
            RequestQueue.WRITE,
            rename_category,
            self._old_name,
            self.name_edit.text(),
            on_success=lambda _: self.accept(),
            on_error=self.error_label.show_error,
        )


class CategoriesDialog(BaseDialog):
    """Lists, adds, renames and removes categories."""

    def __init__(self, context: AppContext) -> None:
        introduction = tr(
            "Categories are kinds of non-spam mail, such as Newsletters or Receipts. Label a few messages "
            "with one, and the filter suggests it for similar mail."
        )
        super().__init__(context, tr("Categories"), introduction)
        self.name_edit = create_line_edit(tr("Name of a new category"), tr("Name of a new category"))
        self.error_label = ErrorLabel()
        self.table = ValueTable(tr("Categories"), [tr("Category"), tr("Labelled or suggested")], [1])
        self.table.on_open, self.table.on_delete = self._open_rename_dialog, self._confirm_removal
        self._add_button = create_button(tr("Add"), self._add_category, primary=True)
        self._selection_buttons = (
            create_secondary_button(tr("Rename…"), self._open_rename_dialog),
            create_secondary_button(tr("Remove…"), self._confirm_removal),
        )
        self.main_layout.addLayout(create_hbox(self.name_edit, self._add_button))
        self.main_layout.addWidget(self.error_label)
        self.main_layout.addWidget(self.table)
        self.add_buttons(*self._selection_buttons)
        self._add_button.setDefault(True)
        self.resize_in_characters(66, 26)
        self.name_edit.textChanged.connect(self.error_label.clear)
        self.name_edit.textChanged.connect(self._update_buttons)
        self.table.itemSelectionChanged.connect(self._update_buttons)
        context.overview_changed.connect(self._show_categories)
        if context.overview:
            self._show_categories(context.overview)

    def _update_buttons(self) -> None:
        self._add_button.setEnabled(bool(self.name_edit.text().strip()))
        for button in self._selection_buttons:
            button.setEnabled(bool(self.table.selectedItems()))

    def _show_categories(self, overview: Overview) -> None:
        with self.table.replace_rows(lambda category: category.id):
            for category in overview.categories:
                self.table.add_row(category, category.name, f"{category.message_count:,}")
        self.table.set_placeholder(tr("No categories yet. Type a name above."))
        self._update_buttons()

    def _add_category(self) -> None:
        input_text = self.name_edit.text()

        def on_added(_: str) -> None:
            if self.name_edit.text() == input_text:
                self.name_edit.clear()
            self.name_edit.setFocus()

        self.context.submit_request(
            self,
            RequestQueue.WRITE,
            add_category,
            input_text,
            on_success=on_added,
            on_error=self.error_label.show_error,
        )

    def _open_rename_dialog(self) -> None:
        RenameCategoryDialog(self, self.table.get_selected_value().name).open()

    def _confirm_removal(self) -> None:
        context = self.context
        category: CategoryCounts = self.table.get_selected_value()

        def submit_removal() -> None:
            status_text = tr("Removed the category “{name}”.", name=category.name)
            run_write_job(
                context,
                TranslatableText("Removing"),
                remove_category,
                category.name,
                on_success=lambda _: context.show_status(status_text),
            )

        detail = tr(
            "{messages} in this category will stay labelled as not spam. This cannot be undone.",
            messages=format_message_count(category.labeled_count),
        )
        show_confirmation(
            self,
            tr("Remove the category “{name}”?", name=category.name),
            detail,
            tr("Remove"),
            submit_removal,
        )
