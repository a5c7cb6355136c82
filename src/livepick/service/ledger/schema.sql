CREATE TABLE notes (key TEXT PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE events (seq INTEGER PRIMARY KEY, json TEXT NOT NULL);

-- The columns are explained beside FileRecord.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    ctime_ns INTEGER NOT NULL,
    time REAL NOT NULL,
    reason TEXT,
    why TEXT,
    stem TEXT UNIQUE,
    content TEXT,
    rewritten INTEGER NOT NULL,
    doubts INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    first_revision INTEGER NOT NULL,
    cause TEXT,
    read_settings TEXT NOT NULL,
    pick_settings TEXT NOT NULL,
    show_settings TEXT NOT NULL,
    model_version INTEGER NOT NULL,
    threshold REAL,
    edits INTEGER NOT NULL,
    shown_edits INTEGER NOT NULL,
    count INTEGER,
    frames INTEGER,
    summed INTEGER NOT NULL,
    optics TEXT,
    total_drift_px REAL,
    junk_share REAL,
    mean_intensity REAL,
    rejected TEXT
);
CREATE INDEX files_by_state ON files (state, id);

CREATE TABLE results (
    file_id INTEGER PRIMARY KEY,
    json TEXT NOT NULL,
    candidates BLOB -- little-endian int32 rows: 100 x, 100 y, 1,000,000 score
);

-- Running counts of files that are alike, so that `status` never reads the files table.
CREATE TABLE tallies (
    kind TEXT, state TEXT, model_version INTEGER, settings TEXT, pending INTEGER,
    files INTEGER, rejected INTEGER, count INTEGER,
    PRIMARY KEY (kind, state, model_version, settings, pending)
) WITHOUT ROWID;

CREATE VIEW file_tallies AS SELECT
    id, kind, state, model_version,
    read_settings || pick_settings || show_settings AS settings,
    doubts > 0 OR edits != shown_edits AS pending,
    rejected IS NOT NULL AS rejected,
    coalesce(count, 0) AS count
FROM files;

-- Inserting (id, +1 or -1) counts a file in or out.
CREATE VIEW tally (id, sign) AS SELECT 0, 0;
CREATE TRIGGER tally INSTEAD OF INSERT ON tally BEGIN
    INSERT INTO tallies
    SELECT kind, state, model_version, settings, pending,
        new.sign, new.sign * rejected, new.sign * count
    FROM file_tallies WHERE id = new.id
    ON CONFLICT DO UPDATE SET
        files = files + excluded.files,
        rejected = rejected + excluded.rejected,
        count = count + excluded.count;
    DELETE FROM tallies WHERE files = 0;
END;
CREATE TRIGGER added AFTER INSERT ON files BEGIN INSERT INTO tally VALUES (new.id, 1); END;
CREATE TRIGGER changing BEFORE UPDATE ON files BEGIN INSERT INTO tally VALUES (old.id, -1); END;
CREATE TRIGGER changed AFTER UPDATE ON files BEGIN INSERT INTO tally VALUES (new.id, 1); END;
CREATE TRIGGER dropped BEFORE DELETE ON files BEGIN INSERT INTO tally VALUES (old.id, -1); END;

CREATE TABLE corrections (
    seq INTEGER PRIMARY KEY,
    correction_id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    content TEXT NOT NULL, -- the fingerprint of the file as it was corrected
    author TEXT NOT NULL,
    time REAL NOT NULL,
    undone INTEGER NOT NULL,
    model_version INTEGER NOT NULL,
    request_hash TEXT NOT NULL,
    json TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    pixel_size REAL,
    diameter_px REAL NOT NULL
);
CREATE INDEX corrections_by_content ON corrections (content, seq);
CREATE INDEX corrections_by_name ON corrections (name, seq);

CREATE TABLE shown_picks (
    content TEXT, model_version INTEGER, width INTEGER, xy BLOB, -- float32 rows
    PRIMARY KEY (content, model_version)
);

CREATE TABLE models (
    version INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    method TEXT NOT NULL,
    time REAL NOT NULL,
    origin TEXT NOT NULL,
    labels INTEGER NOT NULL,
    precision REAL,
    recall REAL,
    held_back TEXT,
    seed INTEGER NOT NULL,
    taught_after INTEGER NOT NULL,
    taught_through INTEGER NOT NULL
);

CREATE TABLE clients (name TEXT PRIMARY KEY, public_key TEXT NOT NULL, read_only INTEGER NOT NULL);
