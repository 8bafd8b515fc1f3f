"""Review's offer to label the rest of a folder, a mailing list or a sender's mail at once."""

from collections.abc import Callable

from nbmail.gui.context import AppContext
from nbmail.gui.formatting import format_label, to_single_line
from nbmail.gui.notices import NoticeBar
from nbmail.gui.translation import tr
from nbmail.library.queries.label_suggestions import FolderLabelSuggestion, RelatedLabelSuggestion
from nbmail.store.serialization import MessageIds
from nbmail.worker.protocol import RequestQueue

_Suggestion = FolderLabelSuggestion | RelatedLabelSuggestion


def _format_suggestion(suggestion: _Suggestion) -> str:
    label = format_label(suggestion.label)
    if isinstance(suggestion, FolderLabelSuggestion):
        return tr(
            "{count:,} messages in “{folder}” are labelled “{label}”. It is quicker to label the whole "
            "folder.",
            count=suggestion.matching_label_count,
            folder=to_single_line(suggestion.folder.name),
            label=label,
        )
    if suggestion.relation == "list":
        return tr("Your last label, “{label}”, may apply to the rest of that mailing list.", label=label)
    return tr(
        "Your last label, “{label}”, may apply to the rest of the mail from {sender}.",
        label=label,
        sender=to_single_line(suggestion.author),
    )


class SuggestionBar(NoticeBar):
    """Shows a suggestion, or is hidden. Its button passes the message IDs and the label to `on_accept`."""

    def __init__(self, context: AppContext, on_accept: Callable[[MessageIds, str], object]) -> None:
        super().__init__(self._accept_suggestion)
        self._on_accept = on_accept
        self._query = context.create_live_query(self, queue=RequestQueue.SLOW_READ)
        self._suggestion: _Suggestion | None = None

    def load_suggestion(self, operation: Callable[..., _Suggestion | None], *arguments: object) -> None:
        """Replace the suggestion with the result of `operation` for `arguments`, once that arrives."""
        self._query.submit(operation, *arguments, on_success=self._show_suggestion)

    def clear_suggestion(self) -> None:
        """Hide the bar, and discard any pending result."""
        self._query.cancel()
        self._show_suggestion(None)

    def _show_suggestion(self, suggestion: _Suggestion | None) -> None:
        self._suggestion = suggestion
        if suggestion:
            action_text = tr("Label the other {count:,}", count=len(suggestion.unlabeled_ids))
            self.set_text(_format_suggestion(suggestion), action_text)
        else:
            self.set_text("")

    def _accept_suggestion(self) -> None:
        if suggestion := self._suggestion:
            self.clear_suggestion()
            self._on_accept(suggestion.unlabeled_ids, suggestion.label)
