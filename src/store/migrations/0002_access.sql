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
