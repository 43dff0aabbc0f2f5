-- A study file, format 2. docs/architecture.md describes it.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);  -- values are JSON

CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    source TEXT NOT NULL,  -- model, or unknown for a table's codes of unknown origin
    description TEXT NOT NULL  -- JSON: the model's digest, its codes, its training data
);

CREATE TABLE answers (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    participant TEXT NOT NULL,
    wave TEXT NOT NULL,
    picture TEXT NOT NULL,
    text TEXT NOT NULL,
    flags TEXT NOT NULL,  -- separated by spaces
    kept TEXT NOT NULL,  -- a JSON object: the filled cells of the researcher's variables
    run INTEGER REFERENCES runs  -- the run whose code counts
);

CREATE TABLE predictions (
    run INTEGER NOT NULL REFERENCES runs,
    answer INTEGER NOT NULL REFERENCES answers,
    code TEXT NOT NULL,
    confidence REAL,
    runner_up TEXT NOT NULL,
    flags TEXT NOT NULL,
    probabilities BLOB NOT NULL,  -- little-endian doubles, in the order of the run's codes
    PRIMARY KEY (run, answer)
);

CREATE TABLE samples (
    number INTEGER PRIMARY KEY,
    design TEXT NOT NULL,
    population INTEGER NOT NULL,
    last_answer INTEGER NOT NULL,
    seed INTEGER,
    recorded INTEGER NOT NULL
);

CREATE TABLE sampled (
    position INTEGER PRIMARY KEY,
    sample INTEGER NOT NULL REFERENCES samples,
    answer INTEGER NOT NULL REFERENCES answers,
    chance REAL NOT NULL,
    UNIQUE (sample, answer)
);

CREATE TABLE codings (
    answer INTEGER NOT NULL REFERENCES answers,
    coder TEXT NOT NULL,
    code TEXT NOT NULL,
    kind TEXT NOT NULL,  -- code, skip, adjudication or undo
    note TEXT NOT NULL,
    sample INTEGER REFERENCES samples,
    blind INTEGER NOT NULL,
    time TEXT NOT NULL,
    number INTEGER PRIMARY KEY,
    retracts INTEGER REFERENCES codings  -- what an undo takes back
);
CREATE INDEX codings_of_answer ON codings (answer);
CREATE INDEX retractions ON codings (retracts) WHERE retracts IS NOT NULL;

CREATE TRIGGER codings_stay BEFORE DELETE ON codings
BEGIN SELECT raise(ABORT, 'codings are only ever appended'); END;
CREATE TRIGGER codings_stay_as_they_are BEFORE UPDATE ON codings
BEGIN SELECT raise(ABORT, 'codings are only ever appended'); END;
