"""The steps that benchmarks/window.py measures. Each starts in the All view."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from mailboxes import generate_modern_mail
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialog, QTabBar
from window_session import Action, Condition, Session, Timing, print_timing

from nbmail.gui import label_actions
from nbmail.gui.message_view.word_popup import WordPopup
from nbmail.i18n import TranslatableText
from nbmail.library.importer.pipeline import import_mail
from nbmail.library.queries.views import View
from nbmail.library.training.categories import add_category
from nbmail.store.revisions import RevisionKey
from nbmail.worker.protocol import RequestQueue

REPEAT_COUNT = 5
IDLE_SECONDS = 30
FEW_LABEL_COUNT = 100
QUERIES = ("money", "the", "from:yahoo", "subject:re", "click here")
DIALOG_ACTIONS = (
    "vocabulary",
    "sender_rules",
    "categories",
    "settings",
    "import_mail",
    "export_view",
    "remove_messages",
    "reset_training",
    "accounts",
    "move_log",
)


def measure_browsing(session: Session) -> None:
    page, search_box = session.page, session.window.workspace.search_box
    session.measure(
        "Change of view",
        *(session.make_key_action(f"Ctrl+{n}") for n in (2, 3, 5, 1, 4)),
        until=session.has_loaded_rows,
    )
    session.measure(
        "Page down", *[session.make_key_action("PgDown")] * REPEAT_COUNT, until=session.has_loaded_rows
    )
    for column in ("probability", "verdict", "sender", "subject", "label", "words", "date"):
        session.measure(
            f"Sort by {column}", partial(page.table.sort_by, column), until=session.has_loaded_rows
        )
    searches = (partial(search_box.setText, query) for query in (*QUERIES, ""))
    session.measure(
        "Search", *searches, until=lambda: page.query == search_box.text() and session.has_loaded_rows()
    )
    session.measure("Select all", session.make_key_action("Ctrl+A"))


def measure_reading(session: Session) -> None:
    page, pane, down_actions = session.page, session.page.pane, [session.make_key_action("Down")] * 20

    def is_explained() -> object:
        return pane.message and pane.message.id == page.table.current_id

    def click_word(index: int) -> None:
        for popup in pane.findChildren(WordPopup):
            popup.close()
        evidence = [row.evidence for row in pane.explanation_panel.evidence_tree.rows if row.evidence]
        pane.explanation_panel.evidence_tree.evidence_clicked.emit(
            evidence[index % len(evidence)], pane.mapToGlobal(QPoint())
        )

    session.measure("Select to explanation", *down_actions, until=is_explained)
    session.measure("… with warnings and similar mail", *down_actions)
    session.measure("Text, HTML, headers or source", *[session.make_key_action("Ctrl+U")] * 12)
    session.measure("A word's pop-up", *(partial(click_word, index) for index in range(REPEAT_COUNT)))
    session.measure(
        "The messages with that word", session.make_key_action("Return"), until=session.has_loaded_rows
    )
    session.press_key("Ctrl+4")
    session.wait_until_idle()
    message = pane.message
    for relation in ("campaign", "sender", "list"):
        session.measure(
            f"Select similar: {relation}",
            partial(session.window.app_actions.show_related_messages, message, relation),
        )


def measure_labeling(session: Session) -> None:
    model, changed_keys = session.page.table.table_model, set[str]()
    display_durations, fit_durations, rescore_durations = [], [], []
    session.context.library_changed.connect(changed_keys.update)
    with session.measure_stalls("Label to rescored rows on screen", display_durations):
        for row_index in range(REPEAT_COUNT):
            session.page.table.select_row_at(row_index)
            session.wait_until_idle()
            key, expected_label = ("N", "ham") if model.get_row(row_index).label == "spam" else ("S", "spam")
            changed_keys.clear()
            start = session.read_clocks()
            session.press_key(key)
            display_durations.append(
                session.wait_until(
                    lambda index=row_index, expected=expected_label: model.get_row(index).label == expected
                )
                - start
            )
            fit_durations.append(session.wait_until(lambda: RevisionKey.PARAMETERS in changed_keys) - start)
            rescore_durations.append(session.wait_until_idle() - start)
    print_timing("… to a settled fit", fit_durations)
    print_timing("… to the whole library rescored", rescore_durations)


def measure_label_actions(session: Session) -> None:
    """Time a drop, an undo and a sender rule, each until the visible rows reflect it."""
    context, model = session.context, session.page.table.table_model

    def measure_action(name: str, action: Action) -> None:
        previous_row = model.get_row(0)
        session.measure(
            name, action, until=lambda: model.get_row(0) is not previous_row and session.has_loaded_rows()
        )

    dropped_label = "ham" if model.get_row(0).label == "spam" else "spam"
    measure_action("Drop on a view", partial(session.window.workspace.label_requested.emit, dropped_label))
    measure_action("Undo", session.make_key_action("Ctrl+Z"))
    measure_action(
        "Block a sender",
        partial(label_actions.submit_sender_rule, context, model.get_row(0).address, allow=False),
    )


def measure_categories(session: Session) -> None:
    context, page = session.context, session.page
    context.submit_request(context, RequestQueue.WRITE, add_category, "Timed")
    session.press_key("Ctrl+1")
    session.wait_until_idle()
    label_actions.submit_label(context, page.ids[1:20], "Timed")
    session.measure(
        "Label with a category",
        partial(session.window.app_actions.label_selection, "Timed"),
        until=lambda: page.table.table_model.get_row(0).label == "Timed",
    )
    view = View("category", (context.overview.categories[-1].id,))
    session.measure(
        "A category's view",
        partial(session.window.workspace.show_destination, view),
        until=session.has_loaded_rows,
    )


def measure_review(session: Session) -> None:
    """Time the Review page, after unlabeling a third of the messages."""
    label_actions.submit_label(session.context, session.page.ids[::3], None)

    def has_review_message() -> object:
        return len(session.window.workspace.current_page.target_ids)

    session.measure("Open Review", session.make_key_action("Ctrl+R"), until=has_review_message)
    durations: list[Timing] = []
    with session.measure_stalls("Answer in Review, twice a second", durations):
        for key in "SN" * 8:
            start = session.read_clocks()
            session.press_key(key)
            durations.append(session.wait_until(has_review_message) - start)
            session.wait_until(lambda end=start.wall_seconds + 0.5: time.perf_counter() > end)


def measure_self_training(session: Session) -> None:
    """Time labeling after unlabeling all but about `FEW_LABEL_COUNT` messages, so that self-training runs."""
    ids = session.page.ids
    label_actions.submit_label(session.context, np.setdiff1d(ids, ids[:: len(ids) // FEW_LABEL_COUNT]), None)
    print(f"With about {FEW_LABEL_COUNT} labels:")
    measure_labeling(session)


def measure_senders(session: Session) -> None:
    workspace = session.window.workspace
    session.measure("Open Senders", session.make_key_action("Ctrl+8"))
    page = workspace.current_page
    session.measure(
        "… its search",
        *(partial(workspace.search_box.setText, query) for query in ("yahoo", "list", "")),
        until=lambda: page.query == workspace.search_box.text() and session.has_all_responses(),
    )
    session.press_key("Ctrl+4")
    session.measure("Open Senders again", session.make_key_action("Ctrl+8"))


def _make_tab_actions(tabs: QTabBar) -> list[Action]:
    return [partial(tabs.setCurrentIndex, tab % tabs.count()) for tab in range(1, tabs.count() + 1)]


def measure_insights(session: Session) -> None:
    workspace = session.window.workspace
    session.measure(
        "Open Insights, to its first content",
        session.make_key_action("Ctrl+7"),
        until=lambda: workspace.current_page.activity.period_label.text(),
    )
    page = workspace.current_page
    session.measure("Its histogram", partial(page.tab_bar.setCurrentIndex, 1), until=lambda: page.chart_data)
    session.measure("Its other tabs", *_make_tab_actions(page.tab_bar))
    page.tab_bar.setCurrentIndex(1)
    drags = (
        partial(page.tabs.results.histogram.threshold_dragged.emit, 1, 0.9 + step / 100)
        for step in range(REPEAT_COUNT)
    )
    session.measure("Drag a threshold", *drags)
    session.measure("Click a count", page.tabs.results.true_positive_card.count_button.click)
    session.measure("Open Insights again", session.make_key_action("Ctrl+7"))


def measure_dialogs(session: Session) -> None:
    actions = session.window.app_actions
    for name in DIALOG_ACTIONS:
        session.measure(f"Dialog: {name}", getattr(actions, name).trigger)
        open_dialogs = [dialog for dialog in session.window.findChildren(QDialog) if dialog.isVisible()]
        if name == "vocabulary":
            session.measure("… its other tabs", *_make_tab_actions(open_dialogs[0].tabs))
            session.measure(
                "… its search",
                *(partial(open_dialogs[0].search_edit.setText, "money"[:n]) for n in range(1, 6)),
            )
        for dialog in open_dialogs:
            dialog.close()


def measure_theme_change(session: Session) -> None:
    session.measure(
        "Change of theme", *(partial(session.context.set_theme, name) for name in ("dark", "light"))
    )


def measure_bulk_label(session: Session) -> None:
    session.press_key("Ctrl+A")
    session.measure("Label all", session.make_key_action("S"), until=lambda: not session.context.jobs)
    session.measure("Undo that", session.make_key_action("Ctrl+Z"), until=lambda: not session.context.jobs)


def measure_import(session: Session, mailbox: Path) -> None:
    start = partial(session.context.run_job, TranslatableText("Importing"), import_mail, [mailbox])
    session.measure("Import", start, until=lambda: not session.context.jobs)


def measure_watching(session: Session, maildir: Path) -> None:
    """Measure the CPU cost of watching an account whose Inbox the server stores in `maildir`."""

    def measure_cpu_seconds(action: Action, condition: Condition) -> float:
        """Return the CPU time of the GUI and the worker from `action` until both are idle again."""
        start = session.wait_until_idle()
        action()
        session.wait_until(condition)
        return (session.wait_until_idle() - start).cpu_seconds

    def get_message_count() -> int:
        return session.context.overview.view_counts["all"]

    def measure_idle_cpu_seconds(seconds: float) -> float:
        end = time.perf_counter() + seconds
        return measure_cpu_seconds(lambda: None, lambda: time.perf_counter() > end)

    session.timer.setInterval(500)  # faster polling would dominate the measurement
    measure_idle_cpu_seconds(5)  # let the first sync finish
    cpu_durations = []
    for index, mail in enumerate(islice(generate_modern_mail(), REPEAT_COUNT)):
        temporary_path, previous_count = maildir / "tmp" / f"{index}.arriving", get_message_count()
        temporary_path.write_bytes(mail.raw)
        temporary_path.chmod(0o644)
        deliver = partial(temporary_path.rename, maildir / "new" / temporary_path.name)
        cpu_durations.append(
            measure_cpu_seconds(deliver, lambda count=previous_count: get_message_count() > count)
            + measure_idle_cpu_seconds(1)
        )
    print(f"{'One arriving message':<52}{1000 * statistics.median(cpu_durations):>8,.0f} ms of CPU")
    cpu_fraction = measure_idle_cpu_seconds(IDLE_SECONDS) / IDLE_SECONDS
    print(f"{'Idle, watching an account':<52}{cpu_fraction:>8.2%} of a core")


STEPS: dict[str, Callable[..., None]] = {
    "browse": measure_browsing,
    "read": measure_reading,
    "label": measure_labeling,
    "label_actions": measure_label_actions,
    "self_training": measure_self_training,
    "senders": measure_senders,
    "insights": measure_insights,
    "dialogs": measure_dialogs,
    "theme": measure_theme_change,
    "categories": measure_categories,
    "review": measure_review,
    "bulk": measure_bulk_label,
    "import": measure_import,
    "watch": measure_watching,
}
