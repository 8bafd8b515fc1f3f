-- Format 2 to format 3.

-- Derived tables that have a new name. Their content is rebuilt after the migration.

DROP TABLE IF EXISTS block_stamps;
DROP TABLE IF EXISTS features;
DROP TABLE IF EXISTS sample;
DROP TABLE IF EXISTS pilot;
DROP TABLE IF EXISTS count_runs;
DROP TABLE IF EXISTS fit;
DROP TABLE IF EXISTS weights;

-- Renamed tables and columns

ALTER TABLE messages RENAME COLUMN identity TO content_hash;
ALTER TABLE messages RENAME COLUMN address TO sender_address;
ALTER TABLE messages RENAME COLUMN failed_authentication TO is_sender_unverified;
ALTER TABLE messages RENAME COLUMN suspect_sender TO is_sender_suspect;
ALTER TABLE messages RENAME COLUMN answers TO in_reply_to_hash;
ALTER TABLE messages RENAME COLUMN mailing_list TO list_id_hash;
ALTER TABLE originals RENAME TO raw_messages;
ALTER TABLE raw_messages RENAME COLUMN message TO message_id;
ALTER TABLE raw_messages RENAME COLUMN zstd TO zstd_data;
ALTER TABLE removed RENAME TO tombstones;
ALTER TABLE tombstones RENAME COLUMN identity TO content_hash;
ALTER TABLE sources RENAME COLUMN following TO is_watched;
ALTER TABLE sources RENAME COLUMN attached TO uses_attached_messages;
ALTER TABLE steps RENAME TO undo_entries;
ALTER TABLE undo_entries RENAME COLUMN undone TO is_undone;
ALTER TABLE rules RENAME TO sender_rules;
ALTER TABLE sender_rules RENAME COLUMN allow TO is_allowed;
ALTER TABLE muted RENAME TO muted_words;
ALTER TABLE muted_words RENAME COLUMN tokens TO token_ids;
ALTER TABLE muted_words RENAME COLUMN example TO example_message_id;
ALTER TABLE correspondents RENAME TO contacts;
ALTER TABLE contacts RENAME COLUMN known TO contact_source;
ALTER TABLE contacts RENAME COLUMN message TO message_id;
ALTER TABLE sent RENAME TO sent_messages;
ALTER TABLE sent_messages RENAME COLUMN key TO message_id_hash;
ALTER TABLE sent_messages RENAME COLUMN message TO message_id;
ALTER TABLE deliveries RENAME COLUMN key TO delivery_key;
ALTER TABLE deliveries RENAME COLUMN identity TO content_hash;
ALTER TABLE filed_as_spam RENAME TO moved_to_junk;
ALTER TABLE moved_to_junk RENAME COLUMN identity TO content_hash;
ALTER TABLE thunderbird RENAME TO thunderbird_state;
ALTER TABLE thunderbird_state RENAME COLUMN moves_spam TO is_move_enabled;
ALTER TABLE thunderbird_state RENAME COLUMN started TO last_sync_time;
ALTER TABLE thunderbird_state RENAME COLUMN first_marked TO first_mark_time;
ALTER TABLE thunderbird_accounts RENAME COLUMN key TO account_key;
ALTER TABLE thunderbird_accounts RENAME COLUMN since TO first_seen_time;
ALTER TABLE thunderbird_accounts RENAME COLUMN filled TO initial_sync_end_time;
ALTER TABLE thunderbird_old_mail RENAME TO thunderbird_preexisting_messages;
ALTER TABLE thunderbird_preexisting_messages RENAME COLUMN key TO header_key;
ALTER TABLE thunderbird_mail RENAME TO thunderbird_messages;
ALTER TABLE thunderbird_messages RENAME COLUMN identity TO content_hash;
ALTER TABLE thunderbird_messages RENAME COLUMN account TO account_key;
ALTER TABLE thunderbird_messages RENAME COLUMN home TO original_folder;
ALTER TABLE thunderbird_messages RENAME COLUMN mark_waits TO is_mark_pending;
DROP INDEX thunderbird_marks_waiting;
CREATE INDEX thunderbird_messages_mark_pending ON thunderbird_messages (is_mark_pending) WHERE is_mark_pending;

-- SQLite adds a constraint only to a new table, so these tables are copied.
-- Orphaned rows are copied too: salvage may restore their parents, and the caller deletes the rest.

ALTER TABLE folders RENAME TO old_folders;
ALTER TABLE files RENAME TO old_files;
ALTER TABLE labels RENAME TO old_labels;
ALTER TABLE accounts RENAME TO old_accounts;
ALTER TABLE mailboxes RENAME TO old_mailboxes;
ALTER TABLE sent_mailboxes RENAME TO old_sent_mailboxes;
ALTER TABLE uids RENAME TO old_uids;
ALTER TABLE moves RENAME TO old_moves;
-- The copies inherit the AUTOINCREMENT counters, so that no id is reused.
UPDATE sqlite_sequence SET name = substr(name, 5) WHERE name GLOB 'old_*';

CREATE TABLE unseen_messages (message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
INSERT INTO unseen_messages SELECT * FROM unseen;
DROP TABLE unseen;

CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    name TEXT NOT NULL,
    selected_class INTEGER,
    UNIQUE (source_id, name)
);
INSERT INTO folders SELECT * FROM old_folders;
DROP TABLE old_folders;

CREATE TABLE message_folders (
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    folder_id INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    inferred_class INTEGER,
    import_id INTEGER,
    PRIMARY KEY (message_id, folder_id)
) WITHOUT ROWID;
INSERT INTO message_folders SELECT * FROM places;
DROP TABLE places;
CREATE INDEX message_folders_by_folder ON message_folders (folder_id);

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    directory BLOB NOT NULL,
    name BLOB NOT NULL,
    kind INTEGER NOT NULL,
    path_parts TEXT NOT NULL,
    stat_signature TEXT NOT NULL,
    recheck_time REAL NOT NULL,
    size INTEGER NOT NULL,
    last_separator_offset INTEGER NOT NULL,
    tail_checksum INTEGER NOT NULL,
    UNIQUE (source_id, directory, name)
);
INSERT INTO files SELECT * FROM old_files;
DROP TABLE old_files;
CREATE INDEX files_watched ON files (source_id) WHERE kind OR recheck_time;

CREATE TABLE file_messages (
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    byte_offset INTEGER NOT NULL,
    folder_id INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    junk_status INTEGER NOT NULL,
    PRIMARY KEY (file_id, byte_offset, folder_id, message_id)
) WITHOUT ROWID;
INSERT INTO file_messages SELECT * FROM copies;
DROP TABLE copies;
CREATE INDEX file_messages_by_message ON file_messages (message_id);

CREATE TABLE labels (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    class_id INTEGER NOT NULL,
    label_source TEXT NOT NULL
);
INSERT INTO labels SELECT * FROM old_labels;
DROP TABLE old_labels;

CREATE TABLE label_changes (
    undo_entry_id INTEGER NOT NULL REFERENCES undo_entries ON DELETE CASCADE,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    old_class INTEGER NOT NULL,
    old_source TEXT NOT NULL,
    new_class INTEGER NOT NULL,
    new_source TEXT NOT NULL,
    last_message_id INTEGER,
    PRIMARY KEY (undo_entry_id, message_id)
) WITHOUT ROWID;
INSERT INTO label_changes SELECT *, NULL FROM journal;
DROP TABLE journal;
CREATE INDEX label_changes_by_message ON label_changes (message_id);
CREATE INDEX label_changes_with_author_labels ON label_changes (message_id) WHERE last_message_id IS NOT NULL;

CREATE TABLE accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL DEFAULT 'imap' CHECK (kind IN ('imap', 'thunderbird', 'local')),
    name TEXT NOT NULL,
    server TEXT NOT NULL DEFAULT '{}',
    junk_folder TEXT NOT NULL DEFAULT '',
    poll_seconds INTEGER NOT NULL DEFAULT 0,
    is_initialized INTEGER NOT NULL DEFAULT 0,
    moving_since INTEGER,
    is_paused INTEGER NOT NULL DEFAULT 0,
    daily_megabytes INTEGER NOT NULL DEFAULT 1000,
    unsure_folder TEXT NOT NULL DEFAULT '',
    UNIQUE (kind, name)
);
INSERT INTO accounts
    SELECT id, 'imap', name, server, junk_folder, poll_seconds, begun, moving_since, paused, daily_megabytes, ''
    FROM old_accounts;
DROP TABLE old_accounts;

CREATE TABLE daily_downloads (
    account_id INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    period_start_time INTEGER NOT NULL,
    byte_count INTEGER NOT NULL
);
INSERT INTO daily_downloads SELECT * FROM downloads;
DROP TABLE downloads;

CREATE TABLE mailboxes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    inferred_class INTEGER,
    uid_validity INTEGER,
    first_new_uid INTEGER NOT NULL DEFAULT 0,
    first_fetch_uid INTEGER NOT NULL DEFAULT 0,
    first_actionable_uid INTEGER DEFAULT 0,
    UNIQUE (account_id, name)
);
INSERT INTO mailboxes SELECT * FROM old_mailboxes;
DROP TABLE old_mailboxes;

CREATE TABLE sent_mailboxes (
    account_id INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    uid_validity INTEGER NOT NULL,
    last_uid INTEGER NOT NULL
);
INSERT INTO sent_mailboxes SELECT * FROM old_sent_mailboxes;
DROP TABLE old_sent_mailboxes;

CREATE TABLE uids (
    mailbox_id INTEGER NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    content_hash BLOB,
    PRIMARY KEY (mailbox_id, uid)
) WITHOUT ROWID;
INSERT INTO uids SELECT * FROM old_uids;
DROP TABLE old_uids;
CREATE INDEX uids_by_content_hash ON uids (content_hash);

CREATE TABLE tracked_messages (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    content_hash BLOB NOT NULL,
    was_in_junk INTEGER NOT NULL,
    status TEXT NOT NULL,
    is_in_inbox INTEGER NOT NULL,
    is_in_junk INTEGER NOT NULL,
    pending_transition TEXT NOT NULL,
    received_time INTEGER NOT NULL,
    move_deadline INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (account_id, content_hash)
) WITHOUT ROWID;
INSERT INTO tracked_messages SELECT *, 0 FROM tracked;
DROP TABLE tracked;
CREATE INDEX tracked_messages_in_transition ON tracked_messages (account_id) WHERE pending_transition != '';
CREATE INDEX tracked_messages_new ON tracked_messages (account_id) WHERE status = 'new';
CREATE INDEX tracked_messages_in_junk ON tracked_messages (content_hash) WHERE is_in_junk AND NOT is_in_inbox;

CREATE TABLE moves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    content_hash BLOB NOT NULL,
    to_junk INTEGER NOT NULL,
    reason TEXT NOT NULL,
    time INTEGER NOT NULL DEFAULT (strftime('%s', 'now')),
    attempt TEXT,
    is_done INTEGER NOT NULL DEFAULT 0
);
INSERT INTO moves SELECT * FROM old_moves;
DROP TABLE old_moves;
CREATE INDEX moves_by_content_hash ON moves (account_id, content_hash);
CREATE INDEX moves_pending ON moves (account_id) WHERE NOT is_done;

CREATE TABLE undo_entry_moves (
    undo_entry_id INTEGER NOT NULL REFERENCES undo_entries ON DELETE CASCADE,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    content_hash BLOB NOT NULL,
    to_junk INTEGER NOT NULL,
    PRIMARY KEY (undo_entry_id, account_id, content_hash)
) WITHOUT ROWID;
INSERT INTO undo_entry_moves SELECT * FROM step_moves;
DROP TABLE step_moves;
CREATE INDEX undo_entry_moves_by_account ON undo_entry_moves (account_id);

-- New columns. The rebuild that follows the migration fills in those of messages.

ALTER TABLE messages ADD COLUMN author_address TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN relayed_author TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN is_authenticated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN is_sender_shared INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN is_relay_service INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN is_list_post INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN can_unsubscribe INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN is_authentication_inconclusive INTEGER NOT NULL DEFAULT 0;
CREATE INDEX messages_by_author ON messages (author_address);
CREATE INDEX messages_authenticated_by_sender ON messages (sender_address) WHERE is_authenticated;

-- New tables

CREATE TABLE rule_changes (
    undo_entry_id INTEGER NOT NULL REFERENCES undo_entries ON DELETE CASCADE,
    pattern TEXT NOT NULL,
    old_is_allowed INTEGER,
    new_is_allowed INTEGER,
    PRIMARY KEY (undo_entry_id, pattern)
) WITHOUT ROWID;

CREATE TABLE thunderbird_watched_messages (
    content_hash BLOB PRIMARY KEY,
    header_key INTEGER NOT NULL,
    date INTEGER NOT NULL,
    to_junk INTEGER NOT NULL,
    move_time INTEGER NOT NULL,
    was_absent INTEGER NOT NULL,
    ambiguous_since INTEGER
) WITHOUT ROWID;

CREATE TABLE unsubscriptions (
    undo_entry_id INTEGER NOT NULL REFERENCES undo_entries ON DELETE CASCADE,
    sender_key INTEGER NOT NULL,
    last_message_id INTEGER NOT NULL,
    PRIMARY KEY (undo_entry_id, sender_key)
) WITHOUT ROWID;

-- Stored values

UPDATE settings SET name = 'spam_threshold' WHERE name = 'spam_from';
UPDATE settings SET name = 'ham_threshold' WHERE name = 'good_below';
UPDATE labels SET label_source = 'manual' WHERE label_source = 'click';
UPDATE label_changes SET old_source = 'manual' WHERE old_source = 'click';
UPDATE label_changes SET new_source = 'manual' WHERE new_source = 'click';
UPDATE tracked_messages SET status = 'moved_to_junk' WHERE status = 'junked';
UPDATE tracked_messages SET status = 'restored_from_junk' WHERE status = 'rescued';
-- Format 1 left a deleted category in place here. It means ham.
UPDATE mailboxes SET inferred_class = 0 WHERE inferred_class > 1 AND inferred_class NOT IN (SELECT id FROM classes);

-- Descriptions identify muted words, so they follow the templates that were reworded in features/fields.py.
UPDATE muted_words SET description = replace(
    description, '"failed the checks of its sender"', '"failed sender verification"'
);
UPDATE muted_words SET description = replace(
    description, '"hides no text"', '"contains no hidden text"'
);
UPDATE muted_words SET description = replace(
    description, '"hides text from its reader"', '"contains hidden text"'
);
UPDATE muted_words SET description = replace(
    description, '"links only to other domains than the sender''s"', '"links only to domains other than the sender''s"'
);
UPDATE muted_words SET description = replace(
    description, '"sender''s domain check (DMARC): {word}"', '"sender verification (DMARC): {word}"'
);
UPDATE muted_words SET description = replace(
    description, '"sending server check (SPF): {word}"', '"sender verification (SPF): {word}"'
);
UPDATE muted_words SET description = replace(
    description, '"sent by no server of the sender''s domain"', '"not sent by a server of the sender''s domain"'
);
UPDATE muted_words SET description = replace(
    description, '"signature check (DKIM): {word}"', '"sender verification (DKIM): {word}"'
);
UPDATE muted_words SET description = replace(
    description, '"signed by another domain than the sender''s"', '"signed by a domain other than the sender''s"'
);
UPDATE muted_words SET description = replace(
    description, '"the sender''s name is unlike the address"', '"the sender''s name does not match the address"'
);
