-- Every migration and query keeps to the SQL that SQLite and PostgreSQL share. schema.rs has the types
-- that PostgreSQL spells otherwise.
-- Times are microseconds since 1970. They are shown and they expire things, but order nothing.

CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value INTEGER NOT NULL
);

-- The content of a file or an item, by the first half of its SHA-256.
CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    content BLOB NOT NULL
);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL,
    origin TEXT NOT NULL,
    author TEXT,
    time INTEGER NOT NULL,
    -- The name of the revision that it made, or would have made.
    revision TEXT NOT NULL,
    -- The change that it reverts or proposes again, or whose revision it restores.
    target INTEGER,
    -- Who approved or dropped it.
    decided_by TEXT,
    reason_en TEXT,
    reason_zh TEXT,
    -- The guard's counts, as JSON.
    comparison TEXT,
    -- For a live one: its place in the order of revisions, and that of the last approved revision.
    position INTEGER UNIQUE,
    baseline INTEGER
);
CREATE INDEX changes_by_state ON changes (state);
CREATE INDEX changes_by_revision ON changes (revision);
CREATE INDEX changes_by_target ON changes (target);

-- A revision is the edits of the live changes up to its position.
CREATE TABLE edits (
    change INTEGER NOT NULL REFERENCES changes,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    old_hash TEXT,
    new_hash TEXT,
    PRIMARY KEY (change, kind, name)
);

-- The operators' files as they were when they were last proposed, whatever the verdict.
CREATE TABLE seen_files (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    hash TEXT NOT NULL,
    -- Whether this version builds on one that was dropped or undone.
    builds_on_undone BOOLEAN NOT NULL,
    PRIMARY KEY (kind, name)
);

-- `line` is a line of the decision log.
CREATE TABLE decisions (
    position INTEGER PRIMARY KEY,
    line TEXT NOT NULL
);

-- The search index, and the unit of expiry. See search.rs.
CREATE TABLE decision_blocks (
    id INTEGER PRIMARY KEY,
    start_time INTEGER NOT NULL,
    decisions INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    entries TEXT NOT NULL
);

-- The distinct questions that changes are tried on. See samples.rs.
CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    question INTEGER NOT NULL,
    wording INTEGER NOT NULL,
    conversation INTEGER NOT NULL,
    times_asked INTEGER NOT NULL,
    first_asked INTEGER NOT NULL,
    last_asked INTEGER NOT NULL,
    time INTEGER NOT NULL,
    subject TEXT NOT NULL,
    line TEXT NOT NULL
);

CREATE TABLE daily_counts (
    day TEXT NOT NULL,
    subject TEXT NOT NULL,
    type TEXT NOT NULL,
    questions INTEGER NOT NULL,
    rerouted INTEGER NOT NULL,
    asked_again INTEGER NOT NULL,
    observed INTEGER NOT NULL,
    PRIMARY KEY (day, subject, type)
);

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    written_at INTEGER NOT NULL,
    turns TEXT NOT NULL
);
CREATE INDEX conversations_by_time ON conversations (written_at);

CREATE TABLE audits (
    name TEXT PRIMARY KEY,
    drawn_at INTEGER NOT NULL,
    drawn_by TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    population INTEGER NOT NULL
);

CREATE TABLE audit_items (
    audit TEXT NOT NULL REFERENCES audits,
    position INTEGER NOT NULL,
    -- When its question's text expires. Null once it has, or once an editor has marked it.
    expires_from INTEGER,
    item TEXT NOT NULL,
    PRIMARY KEY (audit, position)
);
CREATE INDEX audit_items_by_expiry ON audit_items (expires_from);

CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    password TEXT
);

-- By the SHA-256 of the session's key, so that a backup signs nobody in.
CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    expires INTEGER NOT NULL
);

-- An entry's key can quote a long question, so its hash is what is indexed.
CREATE TABLE draft_entries (
    account TEXT NOT NULL,
    hash TEXT NOT NULL,
    name TEXT NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (account, hash)
);

-- What was taken over from a site's files from before the store: the rows of examples/marks.csv,
-- and how far each decision log has been read.
CREATE TABLE adopted_marks (
    hash INTEGER PRIMARY KEY
);

CREATE TABLE old_logs (
    path TEXT PRIMARY KEY,
    bytes_read INTEGER NOT NULL,
    length INTEGER NOT NULL
);
