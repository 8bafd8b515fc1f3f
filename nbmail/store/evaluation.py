"""The last cross-validation result, which Insights shows until a newer one is ready."""

import json
from dataclasses import asdict
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from nbmail.classifier.evaluation import CrossValidationResult
from nbmail.classifier.metrics import Metrics
from nbmail.store.serialization import MessageIds, compress_blob, decompress_or_empty, deserialize_array

_RECORD_DTYPE = np.dtype(
    [
        ("message_id", "<i8"),
        ("is_spam", "?"),  # from here on, the arrays of `CrossValidationResult`
        ("log_odds", "<f8"),
        ("abstain_reasons", "i1"),
        ("content_log_odds", "<f8"),
        ("header_log_odds", "<f8"),
    ]
)
_ARRAY_NAMES = list(_RECORD_DTYPE.names or ())[1:]


class StoredEvaluation(NamedTuple):
    """A cross-validation `result` for the messages `ids`."""

    training_revision: int  # the TRAINING_DATA revision at which the evaluation began
    label_count: int  # in the whole library
    ids: MessageIds
    result: CrossValidationResult


def save_evaluation(db: Connection, evaluation: StoredEvaluation) -> None:
    """Replace the stored evaluation with `evaluation`."""
    revision, label_count, ids, result = evaluation
    records = np.rec.fromarrays([ids, *(getattr(result, name) for name in _ARRAY_NAMES)], _RECORD_DTYPE)
    learning_curve = json.dumps([(size, asdict(metrics)) for size, metrics in result.learning_curve])
    db.execute("DELETE FROM evaluation")
    db.execute(
        "INSERT INTO evaluation VALUES (?, ?, ?, ?)",
        (revision, label_count, learning_curve, compress_blob(records.tobytes())),
    )


def load_evaluation(db: Connection) -> StoredEvaluation | None:
    """Return the stored evaluation, or None if there is none or its records are corrupt."""
    row = db.execute("SELECT * FROM evaluation").fetchone()
    if row is None or not len(records := deserialize_array(decompress_or_empty(row[-1]), _RECORD_DTYPE)):
        return None
    revision, label_count, learning_curve, _ = row
    result = CrossValidationResult(
        **{name: records[name].copy() for name in _ARRAY_NAMES},
        learning_curve=[(size, Metrics(**values)) for size, values in json.loads(learning_curve)],
    )
    return StoredEvaluation(revision, label_count, records["message_id"].copy(), result)
