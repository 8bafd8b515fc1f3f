"""Classes, the label of each message, and the undo history of label changes."""

from collections import defaultdict
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from nbmail.classifier.labels import HAM, SPAM, UNLABELED, LabelArray, LabelSource, LabelSourceArray
from nbmail.store import author_labels, revisions
from nbmail.store.revisions import RevisionKey
from nbmail.store.serialization import (
    IN_JSON_ARRAY,
    MessageIds,
    lookup_message_values,
    query_integers,
    to_json_array,
)

_SOURCE_CASES = " ".join(f"WHEN {source.value!r} THEN {source.code}" for source in LabelSource)
_CLASS_ID_COLUMNS = (
    ("label_changes", "old_class"),
    ("label_changes", "new_class"),
    ("message_folders", "inferred_class"),
    ("folders", "selected_class"),
    ("mailboxes", "inferred_class"),
)


class Label(NamedTuple):
    """The class of a message, and how it was assigned."""

    class_id: int
    source: LabelSource


NO_LABEL = Label(UNLABELED, LabelSource.NONE)


class UndoEntry(NamedTuple):
    """A group of label or rule changes that is undone as a unit."""

    id: int
    action: str
    change_count: int


def get_class_names(db: Connection) -> dict[int, str]:
    """Return the name of each class, by id."""
    return dict(db.execute("SELECT id, name FROM classes ORDER BY id"))


def save_class(db: Connection, class_id: int, name: str) -> None:
    """Create the class `class_id` with `name`, or rename it."""
    db.execute("REPLACE INTO classes VALUES (?, ?)", (class_id, name))
    revisions.invalidate_revisions(db, RevisionKey.POLICY, message_ids=())


def delete_class(db: Connection, class_id: int) -> None:
    """Delete the class `class_id`, and replace it with HAM in the undo history and in folders."""
    for table, column in _CLASS_ID_COLUMNS:
        db.execute(f"UPDATE {table} SET {column} = {HAM} WHERE {column} = ?", (class_id,))
    db.execute("DELETE FROM classes WHERE id = ?", (class_id,))
    revisions.invalidate_revisions(db, RevisionKey.POLICY, message_ids=())


def get_labels(db: Connection, ids: Iterable[int] | MessageIds) -> dict[int, Label]:
    """Return the labels of `ids` by message id, omitting the messages that have NO_LABEL."""
    rows = db.execute(f"SELECT * FROM labels WHERE message_id {IN_JSON_ARRAY}", (to_json_array(ids),))
    return {message_id: Label(class_id, LabelSource(source)) for message_id, class_id, source in rows}


def get_label_arrays(db: Connection, ids: MessageIds) -> tuple[LabelArray, LabelSourceArray]:
    """Return the class ids (int16) and `LabelSource` codes (int8) of `ids`, each of shape (len(ids),)."""
    expression = f"class_id << 8 | CASE label_source {_SOURCE_CASES} END"
    packed = lookup_message_values(db, "labels", expression, ids, default=UNLABELED << 8)
    return (packed >> 8).astype(np.int16), (packed & 0xFF).astype(np.int8)


def count_labels(db: Connection, ids: Iterable[int] | MessageIds | None = None) -> tuple[int, int, int]:
    """Return the numbers of messages, ham labels and spam labels among `ids`, or in the whole library."""
    # The columns of `labels` are taken by position, so that `db` may be a backup in any format.
    query = f"""WITH label (message_id, class_id, label_source) AS (SELECT * FROM labels)
                SELECT count(*), count(*) FILTER (WHERE class_id = {HAM} OR class_id > {SPAM}),
                       count(*) FILTER (WHERE class_id = {SPAM})
                FROM messages LEFT JOIN label ON message_id = id"""
    if ids is None:
        rows = db.execute(query)
    else:
        rows = db.execute(f"{query} WHERE id {IN_JSON_ARRAY}", (to_json_array(ids),))
    message_count, ham_count, spam_count = rows.fetchone()
    return message_count, ham_count, spam_count


def find_ids_by_label_source(db: Connection, source: LabelSource) -> MessageIds:
    """Return the ids of the messages whose label comes from `source`."""
    return query_integers(db, "SELECT message_id AS n FROM labels WHERE label_source = ?", source.value)


def find_ids_with_different_label(
    db: Connection, ids: Iterable[int] | MessageIds, label: Label
) -> MessageIds:
    """Return, sorted, the existing messages among `ids` whose class or source differs from `label`."""
    query = f"""SELECT id AS n FROM messages LEFT JOIN labels ON message_id = id WHERE id {IN_JSON_ARRAY}
                AND (ifnull(class_id, {UNLABELED}) != ? OR ifnull(label_source, '') != ?) ORDER BY id"""
    return query_integers(db, query, to_json_array(ids), label.class_id, label.source.value)


def save_labels(db: Connection, ids: MessageIds, label: Label, undo_entry_id: int | None) -> None:
    """Give `label` to the messages `ids`, and record the changes under `undo_entry_id` unless it is None."""
    author_labels.invalidate_author_mail(db, ids, label.source)
    json_ids = to_json_array(ids)
    values = (label.class_id, label.source.value, json_ids)
    if undo_entry_id is not None:
        db.execute(
            f"""INSERT INTO label_changes
                SELECT ?, value, ifnull(class_id, {UNLABELED}), ifnull(label_source, ''), ?, ?, NULL
                FROM json_each(?) LEFT JOIN labels ON message_id = value WHERE true
                ON CONFLICT DO UPDATE SET new_class = excluded.new_class, new_source = excluded.new_source""",
            (undo_entry_id, *values),
        )
    if label == NO_LABEL:
        db.execute(f"DELETE FROM labels WHERE message_id {IN_JSON_ARRAY}", (json_ids,))
    else:
        db.execute("REPLACE INTO labels SELECT value, ?, ? FROM json_each(?)", values)
    revisions.invalidate_revisions(db, RevisionKey.TRAINING_DATA, message_ids=ids.tolist())


def create_undo_entry(db: Connection, action: str) -> int:
    """Discard the redo history, append an undo entry for `action`, and return its id."""
    db.execute("DELETE FROM undo_entries WHERE is_undone")
    query = "INSERT INTO undo_entries (action) VALUES (?) RETURNING id"
    return int(db.execute(query, (action,)).fetchall()[0][0])


def is_undo_entry_applied(db: Connection, undo_entry_id: int) -> bool:
    """Return whether `undo_entry_id` exists and has not been undone."""
    query = "SELECT 1 FROM undo_entries WHERE id = ? AND NOT is_undone"
    return db.execute(query, (undo_entry_id,)).fetchone() is not None


def get_next_undo_entry(db: Connection, *, redo: bool) -> UndoEntry | None:
    """Return the entry that the next undo, or with `redo` the next redo, applies to."""
    # A change between two label sources of an unlabeled message is invisible, and no command counts it.
    query = f"""SELECT id, action, (SELECT count(*) FROM label_changes WHERE undo_entry_id = id
                                    AND (old_class, new_class) != ({UNLABELED}, {UNLABELED}))
                                 + (SELECT count(*) FROM rule_changes WHERE undo_entry_id = id)
                                 + (SELECT count(*) FROM unsubscriptions WHERE undo_entry_id = id)
                FROM undo_entries WHERE is_undone = ? ORDER BY id {"ASC" if redo else "DESC"} LIMIT 1"""
    row = db.execute(query, (redo,)).fetchone()
    return UndoEntry(*row) if row else None


def get_labels_to_restore(db: Connection, undo_entry_id: int, *, redo: bool) -> dict[Label, list[int]]:
    """Return message ids by the label that undoing `undo_entry_id`, or with `redo` redoing it, gives them.

    A message whose label has changed since is omitted.
    """
    expected, target = ("old", "new") if redo else ("new", "old")
    query = f"""SELECT {target}_class, {target}_source, message_id
                FROM label_changes LEFT JOIN labels USING (message_id) WHERE undo_entry_id = ?
                AND ifnull(class_id, {UNLABELED}) = {expected}_class
                AND ifnull(label_source, '') = {expected}_source"""
    ids_by_label = defaultdict(list)
    for class_id, source, message_id in db.execute(query, (undo_entry_id,)):
        ids_by_label[class_id, source].append(message_id)
    return {Label(class_id, LabelSource(source)): ids for (class_id, source), ids in ids_by_label.items()}


def set_undone(db: Connection, undo_entry_id: int, is_undone: bool) -> None:
    """Set the `is_undone` flag of `undo_entry_id`."""
    db.execute("UPDATE undo_entries SET is_undone = ? WHERE id = ?", (is_undone, undo_entry_id))
    revisions.invalidate_revisions(db, RevisionKey.POLICY, message_ids=())


def remove_from_undo_entry(db: Connection, undo_entry_id: int, ids: Iterable[int]) -> None:
    """Delete the label changes of the messages `ids` from `undo_entry_id`."""
    query = f"DELETE FROM label_changes WHERE undo_entry_id = ? AND message_id {IN_JSON_ARRAY}"
    db.execute(query, (undo_entry_id, to_json_array(ids)))


def delete_empty_undo_entries(db: Connection) -> None:
    """Delete the undo entries that have no label change, rule change or unsubscription."""
    db.execute("""
        DELETE FROM undo_entries WHERE NOT EXISTS (SELECT 1 FROM label_changes WHERE undo_entry_id = id)
        AND NOT EXISTS (SELECT 1 FROM rule_changes WHERE undo_entry_id = id)
        AND NOT EXISTS (SELECT 1 FROM unsubscriptions WHERE undo_entry_id = id)""")


def delete_undo_entry(db: Connection, undo_entry_id: int) -> None:
    """Delete `undo_entry_id` with its label changes."""
    db.execute("DELETE FROM undo_entries WHERE id = ?", (undo_entry_id,))
    revisions.invalidate_revisions(db, RevisionKey.POLICY, message_ids=())
