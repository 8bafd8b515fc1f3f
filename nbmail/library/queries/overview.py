"""The library summary that the sidebar, the menus and the status bar display."""

from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from nbmail.classifier.abstention import MIN_HAM_COUNT, MIN_SPAM_COUNT
from nbmail.classifier.labels import SPAM
from nbmail.classifier.performance import PerformanceEstimate
from nbmail.i18n import TranslatableText
from nbmail.library.library import Library, is_fit_current
from nbmail.library.queries.diagnostics import HealthWarning, check_filter_health
from nbmail.library.queries.folders import DisplayFolder, list_display_folders
from nbmail.library.queries.performance import TARGET_RECALL, estimate_performance
from nbmail.library.queries.views import StandardViewKind, View, ViewKind, compute_view_mask
from nbmail.library.settings import Settings
from nbmail.library.training.labels import describe_undo_entry
from nbmail.library.training.message_index import get_message_index
from nbmail.store import labels, messages
lazy from nbmail.library.training.rescorer import has_current_scores

_COUNTED_VIEW_KINDS: tuple[ViewKind, ...] = get_args(StandardViewKind)


class CategoryCounts(NamedTuple):
    """A category and its message counts."""

    id: int
    name: str
    message_count: int  # labelled or predicted
    labeled_count: int


@dataclass(frozen=True)
class Overview:
    """A consistent snapshot of the library's counts, folders, undo state and settings."""

    view_counts: dict[ViewKind, int]
    folders: list[DisplayFolder]
    categories: list[CategoryCounts]
    ham_label_count: int
    spam_label_count: int
    performance: PerformanceEstimate | None
    is_performance_current: bool  # the fit and the scores behind `performance` include every label
    health_warning: HealthWarning | None
    undo_description: TranslatableText | None
    redo_description: TranslatableText | None
    settings: Settings
    has_removed_messages: bool

    @property
    def missing_label_counts(self) -> tuple[int, int]:
        """The numbers of ham and spam labels still required before any verdict can be spam."""
        missing_ham_count = max(0, MIN_HAM_COUNT - self.ham_label_count)
        missing_spam_count = max(0, MIN_SPAM_COUNT - self.spam_label_count)
        return missing_ham_count, missing_spam_count

    @property
    def is_filter_ready(self) -> bool:
        """Whether there are enough labels, and the estimated recall has reached `TARGET_RECALL`."""
        recall = self.performance.recall if self.performance else 0
        return not any(self.missing_label_counts) and recall >= TARGET_RECALL

    @property
    def mislabel_notices(self) -> dict[ViewKind, TranslatableText]:
        """A notice for each non-empty view of suspected mislabels."""
        notices: dict[ViewKind, TranslatableText] = {}
        if missed_count := self.view_counts["missed"]:
            notices["missed"] = (
                TranslatableText("1 message in your Inbox looks like spam.")
                if missed_count == 1
                else TranslatableText("{count:,} messages in your Inbox look like spam.", count=missed_count)
            )
        if misfiled_count := self.view_counts["misfiled"]:
            notices["misfiled"] = (
                TranslatableText("1 message in your Junk may not be spam.")
                if misfiled_count == 1
                else TranslatableText(
                    "{count:,} messages in your Junk may not be spam.", count=misfiled_count
                )
            )
        return notices


def build_overview(library: Library) -> Overview:
    """Return the overview of `library`, read in one transaction."""
    with library.read_transaction() as db:
        message_index = get_message_index(library)

        def count_view_messages(view: View) -> int:
            return int(
                np.count_nonzero(compute_view_mask(library, message_index, view) & message_index.is_present)
            )

        spam_count = int(np.count_nonzero(message_index.classes == SPAM))
        ham_count = count_view_messages(View("labelled")) - spam_count
        undo, redo = (labels.get_next_undo_entry(db, redo=redo) for redo in (False, True))
        categories = []
        for class_id, name in labels.get_class_names(db).items():
            if class_id > SPAM:
                message_count = count_view_messages(View("category", (class_id,)))
                labeled_count = int(np.count_nonzero(message_index.classes == class_id))
                categories.append(CategoryCounts(class_id, name, message_count, labeled_count))
        return Overview(
            {kind: count_view_messages(View(kind)) for kind in _COUNTED_VIEW_KINDS},
            list_display_folders(library),
            categories,
            ham_count,
            spam_count,
            estimate_performance(library),
            is_fit_current(library.read_state()) and has_current_scores(library),
            check_filter_health(library, ham_count, spam_count),
            describe_undo_entry(undo) if undo else None,
            describe_undo_entry(redo) if redo else None,
            library.read_settings(),
            messages.has_tombstones(db),
        )
