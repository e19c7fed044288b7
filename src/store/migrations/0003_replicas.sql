-- Each version of an operator's file that has been proposed, and when it last was. See revisions/arrivals.rs.
CREATE TABLE file_versions (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    -- Empty for the file's absence.
    hash TEXT NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (kind, name, hash)
);

-- Files that were last seen on a replica as it started, and that may be stale or missing by accident.
CREATE TABLE doubtful_files (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (kind, name)
);

-- The tables below are about running processes, so a backup doesn't bring them back.

-- The last batch that each process has stored. One that never heard of its commit sends the batch again.
CREATE TABLE receipts (
    writer TEXT PRIMARY KEY,
    batch INTEGER NOT NULL,
    time INTEGER NOT NULL
);

-- `seen_at` is by the database's clock, so that the replicas' clocks needn't agree.
CREATE TABLE replicas (
    id TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    pid INTEGER NOT NULL,
    version TEXT NOT NULL,
    revision TEXT NOT NULL,
    seen_at INTEGER NOT NULL
);

-- The links that make the first editor, by the SHA-256 of their keys, so that any replica knows them.
CREATE TABLE setup_links (
    hash TEXT PRIMARY KEY,
    accounts_made INTEGER NOT NULL
);
