-- The primary tables of a library in the current format. schema.py defines the derived tables.
-- A change here needs the same change in the newest script in migrations/.
--
-- A WITHOUT ROWID table lists its key columns first, or the integrity check of SQLite 3.40 reports corruption.
-- Every foreign key has an index, so that a cascading delete scans no table.
-- REPLACE on a parent table deletes the child rows: use UPDATE or an upsert there.

-- Messages and their sources

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    content_hash BLOB NOT NULL UNIQUE,
    date INTEGER,
    sender TEXT NOT NULL,
    sender_address TEXT NOT NULL,
    subject TEXT NOT NULL,
    is_sender_unverified INTEGER NOT NULL,
    is_sender_suspect INTEGER NOT NULL DEFAULT 0,
    in_reply_to_hash INTEGER NOT NULL DEFAULT 0,
    claimed_addresses TEXT NOT NULL DEFAULT '',
    list_id_hash INTEGER NOT NULL DEFAULT 0,
    author_address TEXT NOT NULL DEFAULT '',
    relayed_author TEXT NOT NULL DEFAULT '',
    is_authenticated INTEGER NOT NULL DEFAULT 0,
    is_sender_shared INTEGER NOT NULL DEFAULT 0,
    is_relay_service INTEGER NOT NULL DEFAULT 0,
    is_list_post INTEGER NOT NULL DEFAULT 0,
    can_unsubscribe INTEGER NOT NULL DEFAULT 0,
    is_authentication_inconclusive INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX messages_by_author ON messages (author_address);
CREATE INDEX messages_authenticated_by_sender ON messages (sender_address) WHERE is_authenticated;
-- No foreign key: SQLite adds one only by copying the table, which would double the size of an upgraded file.
CREATE TABLE raw_messages (message_id INTEGER PRIMARY KEY, zstd_data BLOB NOT NULL);
CREATE TABLE unseen_messages (message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
CREATE TABLE tombstones (content_hash BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    location TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    is_watched INTEGER,
    uses_attached_messages INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    name TEXT NOT NULL,
    selected_class INTEGER,
    UNIQUE (source_id, name)
);
CREATE TABLE message_folders (
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    folder_id INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    inferred_class INTEGER,
    import_id INTEGER,
    PRIMARY KEY (message_id, folder_id)
) WITHOUT ROWID;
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
CREATE INDEX files_watched ON files (source_id) WHERE kind OR recheck_time;
-- A row describes a file's content, so folder_id and message_id may be 0 or refer to a removed message.
CREATE TABLE file_messages (
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    byte_offset INTEGER NOT NULL,
    folder_id INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    junk_status INTEGER NOT NULL,
    PRIMARY KEY (file_id, byte_offset, folder_id, message_id)
) WITHOUT ROWID;
CREATE INDEX file_messages_by_message ON file_messages (message_id);

-- Labels and the undo history. A class id of -1 means unlabeled, and has no row in classes.

CREATE TABLE classes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE labels (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    class_id INTEGER NOT NULL,
    label_source TEXT NOT NULL
);
CREATE TABLE undo_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    action TEXT NOT NULL,
    time INTEGER NOT NULL DEFAULT (strftime('%s', 'now')),
    is_undone INTEGER NOT NULL DEFAULT 0
);
-- If last_message_id is set, the label also decides its author's messages after that one.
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
CREATE INDEX label_changes_by_message ON label_changes (message_id);
CREATE INDEX label_changes_with_author_labels ON label_changes (message_id) WHERE last_message_id IS NOT NULL;
-- NULL means that pattern has no rule.
CREATE TABLE rule_changes (
    undo_entry_id INTEGER NOT NULL REFERENCES undo_entries ON DELETE CASCADE,
    pattern TEXT NOT NULL,
    old_is_allowed INTEGER,
    new_is_allowed INTEGER,
    PRIMARY KEY (undo_entry_id, pattern)
) WITHOUT ROWID;
-- sender_key is a hash (library/sender_index.py), so a row holds no text, and outlives the sender's mail.
CREATE TABLE unsubscriptions (
    undo_entry_id INTEGER NOT NULL REFERENCES undo_entries ON DELETE CASCADE,
    sender_key INTEGER NOT NULL,
    last_message_id INTEGER NOT NULL,
    PRIMARY KEY (undo_entry_id, sender_key)
) WITHOUT ROWID;

-- Preferences and contacts. A message_id of 0 means that no stored message is the origin of the row.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE sender_rules (pattern TEXT PRIMARY KEY, is_allowed INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE muted_words (
    field TEXT NOT NULL,
    text TEXT NOT NULL,
    description TEXT NOT NULL,
    token_ids TEXT NOT NULL,
    example_message_id INTEGER,
    PRIMARY KEY (field, text, description)
);
CREATE TABLE contacts (
    address TEXT NOT NULL,
    contact_source TEXT NOT NULL,
    message_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (address, contact_source, message_id)
) WITHOUT ROWID;
CREATE TABLE sent_messages (message_id_hash INTEGER PRIMARY KEY, message_id INTEGER NOT NULL);

-- Synchronization. These tables identify a message by content_hash: they hold no text, and outlive the message.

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
CREATE TABLE daily_downloads (
    account_id INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    period_start_time INTEGER NOT NULL,
    byte_count INTEGER NOT NULL
);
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
CREATE TABLE sent_mailboxes (
    account_id INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    uid_validity INTEGER NOT NULL,
    last_uid INTEGER NOT NULL
);
CREATE TABLE uids (
    mailbox_id INTEGER NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    content_hash BLOB,
    PRIMARY KEY (mailbox_id, uid)
) WITHOUT ROWID;
CREATE INDEX uids_by_content_hash ON uids (content_hash);
CREATE TABLE deliveries (
    delivery_key INTEGER NOT NULL,
    content_hash BLOB NOT NULL,
    PRIMARY KEY (delivery_key, content_hash)
) WITHOUT ROWID;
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
CREATE INDEX moves_by_content_hash ON moves (account_id, content_hash);
CREATE INDEX moves_pending ON moves (account_id) WHERE NOT is_done;
CREATE TABLE undo_entry_moves (
    undo_entry_id INTEGER NOT NULL REFERENCES undo_entries ON DELETE CASCADE,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    content_hash BLOB NOT NULL,
    to_junk INTEGER NOT NULL,
    PRIMARY KEY (undo_entry_id, account_id, content_hash)
) WITHOUT ROWID;
CREATE INDEX undo_entry_moves_by_account ON undo_entry_moves (account_id);
CREATE TABLE moved_to_junk (content_hash BLOB PRIMARY KEY) WITHOUT ROWID;

-- The Thunderbird add-on

CREATE TABLE thunderbird_state (
    is_move_enabled INTEGER NOT NULL,
    last_sync_time INTEGER,
    first_mark_time INTEGER
);
CREATE TABLE thunderbird_accounts (
    account_key TEXT PRIMARY KEY,
    first_seen_time INTEGER NOT NULL,
    initial_sync_end_time INTEGER NOT NULL
);
CREATE TABLE thunderbird_preexisting_messages (header_key INTEGER PRIMARY KEY);
CREATE TABLE thunderbird_messages (
    content_hash BLOB PRIMARY KEY,
    account_key TEXT NOT NULL,
    original_folder TEXT NOT NULL,
    junk_folder TEXT NOT NULL,
    date INTEGER NOT NULL,
    is_junk INTEGER NOT NULL,
    is_mark_pending INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX thunderbird_messages_mark_pending ON thunderbird_messages (is_mark_pending) WHERE is_mark_pending;
CREATE TABLE thunderbird_watched_messages (
    content_hash BLOB PRIMARY KEY,
    header_key INTEGER NOT NULL,
    date INTEGER NOT NULL,
    to_junk INTEGER NOT NULL,
    move_time INTEGER NOT NULL,
    was_absent INTEGER NOT NULL,
    ambiguous_since INTEGER
) WITHOUT ROWID;
