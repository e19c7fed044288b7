-- A JSON list of subjects' ids, or null for all subjects.
ALTER TABLE accounts ADD COLUMN subjects TEXT;
ALTER TABLE audits ADD COLUMN subjects TEXT;

-- It outlives the accounts, so that a site that has lost them doesn't pass for a new one.
INSERT INTO counters (name, value) SELECT 'accounts_made', COUNT(*) FROM accounts;

-- A marked question expires like any other, and its mark stays.
UPDATE audit_items SET expires_from = (SELECT since FROM audits WHERE name = audit) WHERE expires_from IS NULL;

-- Who did what. Rows are only ever added.
CREATE TABLE trail (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    who TEXT,
    -- An address, "command" or "disk".
    source TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX trail_by_time ON trail (time);

-- What was searched for. It expires and is erased as a question is.
CREATE TABLE trail_quotes (
    entry INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    quoted TEXT NOT NULL
);
CREATE INDEX trail_quotes_by_time ON trail_quotes (time);

-- How the names start of the marks that an erasure had to leave. Once the decisions have gone, nothing else
-- ties a mark to its conversation or its user.
CREATE TABLE marks_to_erase (
    question TEXT PRIMARY KEY
);

-- Where the site in this state.dir has had its decision log, so that one that is switched off still expires.
CREATE TABLE log_dirs (
    state_dir TEXT NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (state_dir, path)
);

-- An earlier release didn't mask its log.
ALTER TABLE old_logs ADD COLUMN bytes_masked INTEGER NOT NULL DEFAULT 0;
