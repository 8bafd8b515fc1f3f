"""A library in memory, for benchmarks that fit many models. Messages are identified by their index."""

from collections.abc import Iterable
from itertools import batched
from typing import NamedTuple

import numpy as np
from corpus import Sample
from numpy.typing import NDArray

from nbmail.classifier.active_learning import select_messages_to_label
from nbmail.classifier.counts import TokenCounts
from nbmail.classifier.dataset import Dataset
from nbmail.classifier.hyperparameters import Hyperparameters
from nbmail.classifier.labels import SPAM, UNLABELED, LabeledBlock, LabelSource
from nbmail.classifier.model import Model
from nbmail.classifier.reweighting import select_self_training_sample
from nbmail.classifier.settings import ModelSettings
from nbmail.classifier.trainer import fit_parameters
from nbmail.features.matrix import MAX_ROWS, FeatureMatrix
from nbmail.features.tokenizer import tokenize_messages
from nbmail.library.settings import Settings
from nbmail.library.training.verdict import VerdictArray, compute_score_verdicts
from nbmail.mail.addresses import hash_to_int
from nbmail.mail.content_hash import compute_content_hash
from nbmail.mail.message import Message, parse_message

Ids = NDArray[np.intp]

REVIEW_BATCH_SIZE = 5
_NO_MUTED_TOKENS = np.zeros(0, np.uint64)


class Scores(NamedTuple):
    """The true classes of some messages, and the model's predictions."""

    is_spam: NDArray[np.bool_]
    log_odds: NDArray[np.float64]
    abstain_reasons: NDArray[np.int8]

    def compute_verdicts(self) -> VerdictArray:
        """Return the verdicts at the default thresholds."""
        return compute_score_verdicts(Settings(), self.log_odds, self.abstain_reasons)


class MessagePool:
    """Parsed and tokenized messages with their true classes, which simulations share."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        self.samples: list[Sample] = []
        self.messages: list[Message] = []
        self._blocks: list[tuple[int, FeatureMatrix]] = []  # with the id of the first row
        self.corpus_size = len(self.add_samples(samples))

    def add_samples(self, samples: Iterable[Sample]) -> Ids:
        """Add `samples`, and return their ids."""
        first_id = len(self.samples)
        for batch in batched(samples, MAX_ROWS, strict=False):
            messages = [parse_message(sample.raw) for sample in batch]
            self._blocks.append((len(self.samples), tokenize_messages(messages)))
            self.samples += batch
            self.messages += messages
        self.is_spam = np.array([sample.is_spam for sample in self.samples])
        return np.arange(first_id, len(self.samples))

    def load_features(self, ids: Ids) -> list[tuple[Ids, FeatureMatrix]]:
        """Return `(sorted ids, features)` for each block that has any of `ids`."""
        parts = []
        for first_id, block in self._blocks:
            if len(part := np.sort(ids[(ids >= first_id) & (ids < first_id + block.row_count)])):
                parts.append((part, block.take_rows(part - first_id)))
        return parts


class SimulatedLibrary:
    """The labels of some messages of `pool`, and a model that is refitted when they have changed."""

    def __init__(self, pool: MessagePool, hyperparameters: Hyperparameters, settings: ModelSettings) -> None:
        self.pool, self._hyperparameters, self._settings = pool, hyperparameters, settings
        self._labels = np.full(len(pool.samples), UNLABELED, np.int16)
        self._label_sources = np.zeros(len(pool.samples), np.int8)
        self._deltas = np.zeros(len(pool.samples), np.int16)
        self._hashes: dict[int, tuple[bytes, int]] = {}  # by stored id: of the content, and of the author
        self._model: Model | None = None

    def copy(self, hyperparameters: Hyperparameters | None = None) -> SimulatedLibrary:
        """Return a library with the same messages and labels, and optionally other `hyperparameters`."""
        library = SimulatedLibrary(self.pool, hyperparameters or self._hyperparameters, self._settings)
        ids = np.array(list(self._hashes))
        library._labels[ids], library._label_sources[ids] = self._labels[ids], self._label_sources[ids]
        library._hashes = self._hashes.copy()
        return library

    def store(self, ids: Ids, labels: NDArray[np.bool_] | int, source: LabelSource) -> None:
        """Add or relabel the messages `ids`."""
        self._labels[ids], self._label_sources[ids], self._model = labels, source.code, None
        for message_id in set(ids.tolist()) - self._hashes.keys():
            content_hash = compute_content_hash(self.pool.samples[message_id].raw)
            address = self.pool.messages[message_id].author.address
            self._hashes[message_id] = content_hash, hash_to_int(address.encode() or content_hash)

    def label_manually(self, ids: Ids) -> None:
        """Give `ids` their true classes, as a user would."""
        is_correction = self._labels[ids] == ~self.pool.is_spam[ids]
        for part, source in (
            (ids[is_correction], LabelSource.CORRECTION),
            (ids[~is_correction], LabelSource.MANUAL),
        ):
            self.store(part, self.pool.is_spam[part], source)

    def answer_review(self, answer_count: int) -> None:
        """Label the messages that Review selects, in batches."""
        parts = self.pool.load_features(np.array(list(self._hashes)))
        for _ in range(answer_count // REVIEW_BATCH_SIZE):
            model = self.fit_model()
            selected = select_messages_to_label(
                Dataset(self._make_blocks(parts)),
                model,
                [self._deltas[ids] for ids, _ in parts],
                [self._labels[ids] != SPAM for ids, _ in parts],
                REVIEW_BATCH_SIZE,
            )
            self.label_manually(np.array([parts[block][0][row] for block, row in selected], np.intp))

    def fit_model(self) -> Model:
        """Return the model of the current labels."""
        if self._model is None:
            ids = np.array(sorted(self._hashes, key=self._hashes.__getitem__))
            author_keys = np.array([self._hashes[message_id][1] for message_id in ids])
            is_used = self._labels[ids] != UNLABELED
            is_used[select_self_training_sample(author_keys, self._labels[ids], self._hyperparameters)] = True
            parts = self.pool.load_features(ids[is_used])
            blocks = self._make_blocks(parts)
            counts = TokenCounts.sum(TokenCounts.from_features(*block[:2]) for block in blocks)
            arguments = self._settings, _NO_MUTED_TOKENS
            result = fit_parameters(blocks, counts, *arguments, lambda: None, (), self._hyperparameters)
            self._deltas[:] = 0
            for (part, _), deltas in zip(parts, result.weight_deltas, strict=True):
                self._deltas[part] = deltas
            self._model = Model(
                counts, result.weighted_count_delta, result.parameters, *arguments, self._hyperparameters
            )
        return self._model

    def score_messages(self, ids: Ids) -> Scores:
        """Return the leave-one-out scores of `ids`."""
        model, log_odds = self.fit_model(), np.zeros(len(self._labels))
        abstain_reasons = np.zeros(len(self._labels), np.int8)
        for part, features in self.pool.load_features(ids):
            predictions = model.predict(features, self._labels[part], self._deltas[part])
            log_odds[part], abstain_reasons[part] = predictions.log_odds, predictions.abstain_reasons
        return Scores(self.pool.is_spam[ids], log_odds[ids], abstain_reasons[ids])

    def _make_blocks(self, parts: list[tuple[Ids, FeatureMatrix]]) -> list[LabeledBlock]:
        return [
            LabeledBlock(features, self._labels[ids], self._label_sources[ids]) for ids, features in parts
        ]
