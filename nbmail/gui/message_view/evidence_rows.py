"""Row data for the evidence tree: groups, their evidence, totals and similar messages."""

from collections.abc import Sequence, Set
from enum import Enum, auto
from typing import NamedTuple

from nbmail.classifier.explanation.evidence import Evidence
from nbmail.classifier.explanation.explainer import Explanation, GroupContribution
from nbmail.gui import formatting
from nbmail.gui.translation import tr, translate_text
from nbmail.library.queries.similarity import SimilarMessage

_MIN_DISPLAYED_CONTRIBUTION = 0.005
_MAX_INITIAL_GROUP_COUNT = 3


class RowKind(Enum):
    """The kind of an EvidenceRow, which determines how it is painted and what a click does."""

    EXPANDED_GROUP = auto()
    COLLAPSED_GROUP = auto()
    EVIDENCE = auto()
    SHOW_MORE = auto()  # sums the evidence beyond the limit; a click lists it
    REMAINDER = auto()
    OFFSET = auto()
    TOTAL = auto()
    HEADING = auto()
    SIMILAR = auto()


class EvidenceRow(NamedTuple):
    """One row of the evidence tree. `contribution` is in log odds."""

    kind: RowKind
    text: str
    contribution: float | None = None
    group: str = ""  # name of the group that the row heads or belongs to
    evidence: Evidence | None = None
    similar_message: SimilarMessage | None = None

    @property
    def is_group(self) -> bool:
        return self.kind in (RowKind.EXPANDED_GROUP, RowKind.COLLAPSED_GROUP)

    @property
    def is_clickable(self) -> bool:
        return self.is_group or self.kind in (RowKind.EVIDENCE, RowKind.SHOW_MORE, RowKind.SIMILAR)


def select_initial_groups(explanation: Explanation) -> set[str]:
    """Return the names of the groups of `explanation` to expand.

    These are the heaviest group, whatever its evidence, and the first groups that have key evidence.
    """
    heaviest = _find_heaviest_group(explanation)
    others = [
        group.name for group in explanation.ranked_groups if group.key_evidence and group.name != heaviest
    ]
    return {heaviest, *others[: _MAX_INITIAL_GROUP_COUNT - 1]}


def _find_heaviest_group(explanation: Explanation) -> str:
    """Return the name of the group with the largest contribution of either sign, or "" if there is none."""
    return (
        max(explanation.groups, key=lambda group: abs(group.contribution)).name if explanation.groups else ""
    )


def build_explanation_rows(
    explanation: Explanation, expanded_groups: Set[str], unlimited_groups: Set[str], evidence_limit: int
) -> list[EvidenceRow]:
    """Return the rows for `explanation`, ending with its total.

    Groups in `expanded_groups` list up to `evidence_limit` items, or all if also in `unlimited_groups`.
    """
    rows, heaviest = [], _find_heaviest_group(explanation)
    for group in explanation.ranked_groups:
        is_expanded = group.name in expanded_groups
        kind = RowKind.EXPANDED_GROUP if is_expanded else RowKind.COLLAPSED_GROUP
        rows.append(EvidenceRow(kind, translate_text(group.title), group.contribution, group.name))
        if is_expanded:
            # The heaviest group opens by itself, so its technical details must not displace key evidence.
            limit = 1 if group.name == heaviest and not group.key_evidence else evidence_limit
            evidence = (
                group.ranked_evidence if group.name in unlimited_groups else group.select_evidence(limit)
            )
            rows += _build_group_rows(group, evidence)
    if explanation.isotonic_adjustment:
        rows.append(
            EvidenceRow(RowKind.OFFSET, tr("Calibration adjustment"), explanation.isotonic_adjustment)
        )
    rows.append(EvidenceRow(RowKind.OFFSET, tr("Baseline"), explanation.intercept))
    return [*rows, EvidenceRow(RowKind.TOTAL, tr("Total (log odds)"), explanation.log_odds)]


def build_evidence_rows(evidence: Sequence[Evidence], group: str = "") -> list[EvidenceRow]:
    """Return one row for each item of `evidence`, as members of `group`."""
    return [
        EvidenceRow(
            RowKind.EVIDENCE,
            formatting.to_single_line(translate_text(item.description)),
            item.contribution,
            group,
            item,
        )
        for item in evidence
    ]


def build_similar_message_rows(similar_messages: Sequence[SimilarMessage]) -> list[EvidenceRow]:
    """Return a heading and one row for each of `similar_messages`, or no rows if there are none."""
    rows = [
        EvidenceRow(RowKind.SIMILAR, formatting.format_subject(message.subject), similar_message=message)
        for message in similar_messages
    ]
    return [EvidenceRow(RowKind.HEADING, tr("Similar labelled mail")), *rows] if rows else []


def _build_group_rows(group: GroupContribution, visible_evidence: list[Evidence]) -> list[EvidenceRow]:
    rows = build_evidence_rows(visible_evidence, group.name)
    remainder = group.contribution - sum(item.contribution for item in visible_evidence)
    if hidden_count := len(group.evidence) - len(visible_evidence):
        rows.append(
            EvidenceRow(
                RowKind.SHOW_MORE,
                tr("Show {count} more", count=hidden_count),
                remainder,
                group.name,
            )
        )
    elif abs(remainder) >= _MIN_DISPLAYED_CONTRIBUTION:
        rows.append(EvidenceRow(RowKind.REMAINDER, tr("Other small factors"), remainder, group.name))
    elif not rows:
        rows.append(EvidenceRow(RowKind.REMAINDER, tr("Nothing significant"), None, group.name))
    return rows
