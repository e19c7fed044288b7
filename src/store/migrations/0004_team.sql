ALTER TABLE daily_counts ADD COLUMN unsure INTEGER NOT NULL DEFAULT 0;
ALTER TABLE draft_entries ADD COLUMN saved_at INTEGER NOT NULL DEFAULT 0;

-- Who is working on which question of the review queue, or of an audit.
CREATE TABLE reservations (
    list TEXT NOT NULL,
    item INTEGER NOT NULL,
    account TEXT NOT NULL,
    position INTEGER NOT NULL,
    until INTEGER NOT NULL,
    PRIMARY KEY (list, item)
);

-- The table that each user has uploaded last, as its distinct questions. See saved_question.rs for `saved`.
CREATE TABLE uploads (
    account TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    time INTEGER NOT NULL,
    is_partial BOOLEAN NOT NULL
);

CREATE TABLE upload_rows (
    position INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    saved TEXT NOT NULL
);

-- The LLM's latest run as a teacher. It has at most one row.
CREATE TABLE labelling_run (
    state TEXT NOT NULL,
    started_by TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    model TEXT NOT NULL,
    total INTEGER NOT NULL,
    -- The process that has the lease. It raises `heartbeat` for as long as it lives, so no clocks need agree.
    worker TEXT,
    heartbeat INTEGER NOT NULL,
    fault_en TEXT,
    fault_zh TEXT
);

CREATE TABLE llm_labels (
    position INTEGER PRIMARY KEY,
    label_key INTEGER NOT NULL,
    -- When its question was asked or uploaded.
    time INTEGER NOT NULL,
    saved TEXT NOT NULL,
    -- A person's label, if the question is asked only to see whether the LLM agrees.
    known_label TEXT,
    label TEXT,
    failures INTEGER NOT NULL
);
CREATE INDEX llm_labels_waiting ON llm_labels (failures, position) WHERE label IS NULL;
CREATE INDEX llm_labels_known ON llm_labels (known_label) WHERE known_label IS NOT NULL;
CREATE INDEX llm_labels_by_time ON llm_labels (time);
