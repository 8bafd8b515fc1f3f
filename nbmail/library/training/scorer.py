"""Scoring and classification. Every score and verdict that nbmail displays or acts on comes from `Scorer`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.classifier.abstention import AbstainReason
from nbmail.classifier.counts import WeightDeltas
from nbmail.classifier.distributions import to_probability
from nbmail.classifier.labels import HAM, LABEL_SOURCES, SPAM, UNLABELED, LabelArray
from nbmail.classifier.model import Model, Predictions
from nbmail.features.fields import Field, find_field_bounds
from nbmail.features.matrix import FeatureMatrix
from nbmail.i18n import TranslatableText
from nbmail.library import batches
from nbmail.library.library import Library
from nbmail.library.parser import INTERNAL_ERROR, parse_batch
from nbmail.library.training.sender_policy import AuthorLabel, resolve_sender_policies
from nbmail.library.training.verdict import (
    Verdict,
    VerdictReason,
    compute_decisions,
    get_verdict_override,
)
from nbmail.mail.content_hash import compute_content_hash
from nbmail.store import contacts, feature_blocks, labels, messages, model_parameters, revisions
from nbmail.store.labels import NO_LABEL, Label
from nbmail.store.messages import NO_MESSAGE_ID, MessageSummary
from nbmail.store.preferences import SenderRule
from nbmail.store.revisions import MODEL_KEYS, Checkpoint
from nbmail.store.scores import SCORE_DTYPE, ScoreRecords
from nbmail.store.serialization import MessageIds

_QUANTIZATION_SCALE, _MAX_QUANTIZED_WEIGHT = 512, (1 << 14) - 1


class Classification(NamedTuple):
    """The score and verdict of one message."""

    subject: str
    sender: str
    log_odds: float  # leave-one-out, if the message is labeled
    probability: float
    verdict: Verdict
    parse_error: TranslatableText | None = None  # set if the message is unreadable
    label: Label = NO_LABEL
    is_suspected_mislabel: bool = False  # if so, the label does not determine the verdict
    rule: SenderRule | None = None  # determines the verdict, unless a label does
    author_label: AuthorLabel | None = None  # determines the verdict, unless a label or a rule does
    is_protected: bool = False  # from a contact, so the score yields at most UNSURE
    abstain_reason: TranslatableText | None = None  # any other reason that it yields at most UNSURE

    @property
    def reason(self) -> VerdictReason:
        if self.label.class_id != UNLABELED and not self.is_suspected_mislabel:
            return VerdictReason.LABEL
        if self.rule:
            return VerdictReason.ALLOW_RULE if self.rule.is_allowed else VerdictReason.BLOCK_RULE
        if self.author_label:
            return VerdictReason.AUTHOR_LABEL
        if self.is_protected:
            return VerdictReason.CONTACT
        return VerdictReason.ABSTENTION if self.abstain_reason or self.parse_error else VerdictReason.SCORE


class Scorer:
    """The features of the messages `ids`, with a snapshot of the model restricted to their tokens.

    Construct it and call `classify` in one transaction. Scoring reads nothing more from the database and may
    run on any thread.
    """

    def __init__(self, library: Library, block: FeatureMatrix, ids: MessageIds) -> None:
        self._library, self.features, self._ids = library, block, ids
        with library.read_transaction() as db:
            state = revisions.read_state(db)
            self.model: Model = library.load_model(block.token_ids)
            self._model_revision = revisions.combine_revisions(state, MODEL_KEYS)
            self._labels = labels.get_label_arrays(db, ids)
            self.weight_deltas: WeightDeltas = model_parameters.load_weight_deltas(db, ids)
        # Messages that await a rebuild are not in the counts, so leave-one-out must not subtract them.
        awaits_rebuild = (ids > state[Checkpoint.REBUILT_THROUGH]) & (ids <= state[Checkpoint.REBUILD_END])
        self.counted_classes: LabelArray = np.where(awaits_rebuild, np.int16(UNLABELED), self._labels[0])

    @property
    def has_categories(self) -> bool:
        return bool(self.model.counts.get_class_counts()[SPAM + 1 :].any())

    def _compute_scores(self, unreadable_rows: Sequence[int] = ()) -> Predictions:
        """Score all rows. Empty rows and `unreadable_rows` get log odds 0 and AbstainReason.UNREADABLE."""
        scores = self.model.predict(self.features, self.counted_classes, self.weight_deltas)
        is_unreadable = self.features.find_empty_rows()
        is_unreadable[list(unreadable_rows)] = True
        scores.log_odds[is_unreadable], scores.abstain_reasons[is_unreadable] = 0, AbstainReason.UNREADABLE
        return scores

    def compute_score_records(self) -> ScoreRecords:
        """Return the records to store, from which `message_index` derives the same verdicts as `classify`."""
        scores = self._compute_scores()
        records = np.empty(self.features.row_count, SCORE_DTYPE)
        records["top_word_weight"] = self._compute_top_word_weights()
        records["log_odds"] = scores.log_odds
        records["abstain_reason"] = scores.abstain_reasons
        records["model_revision"] = self._model_revision
        records["category"] = (
            self.model.predict_categories(self.features, self.counted_classes)[0]
            if self.has_categories
            else HAM
        )
        return records

    def _compute_top_word_weights(self) -> NDArray[np.int16]:
        """Return each row's word log ratio of largest magnitude, quantized, as a sort key."""
        block = self.features
        word_columns = slice(find_field_bounds(block.token_ids)[Field.BIGRAMS])
        weights = self.model.compute_token_log_ratios(block.token_ids[word_columns])
        # With the sign in the lowest bit, one maximum finds the largest magnitude of either sign.
        quantized = np.minimum(np.abs(weights) * _QUANTIZATION_SCALE, _MAX_QUANTIZED_WEIGHT).astype(np.int16)
        entries = np.repeat(quantized << 1 | (weights > 0), block.column_lengths[word_columns])
        top_weights = np.zeros(block.row_count, np.int16)
        np.maximum.at(top_weights, block.row_indices[: len(entries)], entries)
        return np.where(top_weights & 1, top_weights, -top_weights)

    def classify(
        self, summaries: Sequence[MessageSummary], parse_errors: dict[int, TranslatableText] | None = None
    ) -> list[Classification]:
        """Return a classification for each row, given its entry in `summaries`.

        `parse_errors` is keyed by row. Such a row has no score, so only a label or a rule gives it a verdict.
        """
        parse_errors = parse_errors or {}
        with self._library.read_transaction() as db:
            settings = self._library.read_settings()
            protected_flags = contacts.compute_protected_flags(db, summaries)
            policies = resolve_sender_policies(db, self._ids.tolist(), summaries, protected_flags)
        overrides = np.array(list(map(get_verdict_override, policies)), np.int8)
        scores = self._compute_scores(list(parse_errors))
        decisions = compute_decisions(
            settings,
            self.model.parameters,
            (scores.log_odds, scores.abstain_reasons),
            overrides,
            self._labels,
        )
        log_odds, probabilities = scores.log_odds.tolist(), to_probability(scores.log_odds).tolist()
        verdicts, suspect_flags = decisions.verdicts.tolist(), decisions.is_suspected_mislabel.tolist()
        classes, label_sources = (column.tolist() for column in self._labels)
        return [
            Classification(
                summaries[row].subject,
                summaries[row].sender,
                log_odds[row],
                probabilities[row],
                Verdict(verdicts[row]),
                parse_errors.get(row, INTERNAL_ERROR) if abstain_reason == AbstainReason.UNREADABLE else None,
                Label(classes[row], LABEL_SOURCES[label_sources[row]]),
                suspect_flags[row],
                *policies[row],
                AbstainReason(abstain_reason).description,
            )
            for row, abstain_reason in enumerate(scores.abstain_reasons.tolist())
        ]


def classify_stored_messages(library: Library, ids: Iterable[int] | MessageIds) -> dict[int, Classification]:
    """Classify `ids` from their stored features. Omit messages that are deleted or await a rebuild."""
    classifications: dict[int, Classification] = {}
    with library.read_transaction() as db:
        for block_range, rows in feature_blocks.group_ids_by_block(db, messages.filter_existing_ids(db, ids)):
            block_ids = block_range.first_id + rows
            summaries = messages.get_summaries(db, block_ids)
            scorer = Scorer(library, feature_blocks.load_block(db, block_range).take_rows(rows), block_ids)
            results = scorer.classify([summaries[message_id] for message_id in block_ids.tolist()])
            classifications.update(zip(block_ids.tolist(), results, strict=True))
    return classifications


def classify_raw_messages(library: Library, raw_messages: Iterable[bytes]) -> Iterator[Classification]:
    """Yield a classification for each of `raw_messages` without storing it. Call `rebuild_if_pending` first.

    A message that is already in the library is classified with its stored label.
    """
    jobs = (
        ([compute_content_hash(raw) for raw in batch], batch)
        for batch in batches.iter_batches(raw_messages, len)
    )
    groups = batches.map_in_processes(
        parse_batch, jobs, lambda group: len(group) == batches.BATCHES_PER_BLOCK
    )
    with closing(groups):
        for result_group in groups:
            content_hashes = [*part for part, _ in result_group]
            block = FeatureMatrix.concatenate([part.features for _, part in result_group])
            summaries = [*part.summaries for _, part in result_group]
            parse_errors = [
                part.errors.get(row) for _, part in result_group for row in range(len(part.summaries))
            ]
            with library.read_transaction() as db:
                ids_by_hash = messages.find_ids_by_hash(db, content_hashes)
                ids = [ids_by_hash.get(content_hash, NO_MESSAGE_ID) for content_hash in content_hashes]
                scorer = Scorer(library, block, np.array(ids))
                classifications = scorer.classify(
                    summaries, {row: error for row, error in enumerate(parse_errors) if error}
                )
            yield from classifications
