-- A study file, format 2. docs/architecture.md describes it.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);  -- values are JSON

CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    source TEXT NOT NULL,  -- model, or unknown for a table's codes of unknown origin
    description TEXT NOT NULL  -- JSON: the model's digest, its codes, its training data
);

CREATE TABLE answers (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never given again, even after a removal
    id TEXT NOT NULL,
    participant TEXT NOT NULL,
    wave TEXT NOT NULL,
    picture TEXT NOT NULL,
    text TEXT NOT NULL,
    flags TEXT NOT NULL,  -- separated by spaces
    kept TEXT NOT NULL,  -- a JSON object: the filled cells of the researcher's variables
    run INTEGER REFERENCES runs,  -- the run whose code counts
    revision INTEGER NOT NULL DEFAULT 0  -- how often the text was corrected
);

CREATE TABLE earlier_texts (
    answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (answer, revision)
);

-- A row for each person in each wave.
CREATE TABLE people (
    participant TEXT NOT NULL,
    wave TEXT NOT NULL,
    rule TEXT NOT NULL,  -- which default excludes her: test_run, footer, few_answers, or none
    decision TEXT,  -- the user's: her reason to exclude, or '' to include. NULL leaves it to the rule.
    PRIMARY KEY (participant, wave)
);

-- Digests of the ids that were removed, so that no later import brings them back.
CREATE TABLE removed (digest TEXT PRIMARY KEY, person TEXT NOT NULL);

CREATE TABLE predictions (
    run INTEGER NOT NULL REFERENCES runs,
    answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    code TEXT NOT NULL,
    confidence REAL,
    runner_up TEXT NOT NULL,
    flags TEXT NOT NULL,
    probabilities BLOB NOT NULL,  -- little-endian doubles, in the order of the run's codes
    PRIMARY KEY (answer, run)
);

CREATE TABLE samples (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    design TEXT NOT NULL,
    frame TEXT NOT NULL,  -- JSON: the answers that could have been drawn, as [first, last] pairs
    seed INTEGER,
    recorded INTEGER NOT NULL,
    name TEXT NOT NULL,
    after INTEGER NOT NULL  -- the number of the last coding before the draw
);

CREATE TABLE sampled (
    position INTEGER PRIMARY KEY,
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    chance REAL NOT NULL,
    UNIQUE (answer, sample)
);

CREATE TABLE codings (
    answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    coder TEXT NOT NULL,
    code TEXT NOT NULL,
    kind TEXT NOT NULL,  -- code, skip, adjudication or undo
    note TEXT NOT NULL,
    sample INTEGER REFERENCES samples ON DELETE SET NULL,
    time TEXT NOT NULL,  -- when it was made, which for a workbook is when that was saved
    revision INTEGER NOT NULL,  -- of the text that it was given to
    origin TEXT NOT NULL,  -- the list in the app, or digests of the file and of its workbook
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    retracts INTEGER REFERENCES codings ON DELETE CASCADE  -- what an undo takes back
);
CREATE INDEX codings_of_answer ON codings (answer);
CREATE INDEX retractions ON codings (retracts);

CREATE TRIGGER codings_stay BEFORE DELETE ON codings
WHEN EXISTS (SELECT 1 FROM answers WHERE number = OLD.answer)
BEGIN SELECT raise(ABORT, 'codings are only ever appended'); END;
CREATE TRIGGER codings_stay_as_they_are BEFORE UPDATE OF answer, code, kind, note, time ON codings
BEGIN SELECT raise(ABORT, 'codings are only ever appended'); END;

-- The first time that someone was shown a code of an answer.
CREATE TABLE exposures (
    answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    coder TEXT NOT NULL,  -- '' for an export, which anyone may have read
    whose TEXT NOT NULL,  -- model or human
    sight TEXT NOT NULL,  -- seen; or possible, if it was one among many in a list or an export
    code TEXT NOT NULL,
    time TEXT NOT NULL,
    after INTEGER NOT NULL,  -- the number of the last coding before it
    PRIMARY KEY (answer, coder, whose, sight)
) WITHOUT ROWID;
