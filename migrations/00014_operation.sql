-- Tokens, the sharing of a source among processes, and what outlasts a deleted run.

-- +goose Up

CREATE TABLE tokens (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    name       text NOT NULL,
    -- read, upload or admin.
    scope      text NOT NULL,
    -- SHA-256. A token is random, so it needs neither salt nor a slow hash.
    hash       bytea NOT NULL UNIQUE,
    created    timestamptz NOT NULL DEFAULT now()
);

-- When a server last listed its jobs, so that several servers make no more passes than one.
ALTER TABLE sources ADD COLUMN listed timestamptz;

-- The CI jobs of a folder or bucket, which any server that was given the source may read.
CREATE TABLE source_jobs (
    source_id     integer NOT NULL REFERENCES sources ON DELETE CASCADE,
    job           text NOT NULL,
    -- It has not been looked at since the source was last listed.
    due           boolean NOT NULL,
    -- The passes in a row that failed, the first one's time and the last one's error.
    faults        integer NOT NULL DEFAULT 0,
    failing_since timestamptz,
    last_error    text NOT NULL DEFAULT '',
    PRIMARY KEY (source_id, job)
);

-- Runs that were deleted or have expired, so that their source does not bring them back.
CREATE TABLE deleted_runs (
    project_id  integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    ci_job      text NOT NULL,
    build       text NOT NULL,
    try         smallint NOT NULL,
    fingerprint text NOT NULL,
    started     timestamptz NOT NULL,
    PRIMARY KEY (project_id, ci_job, build, try)
);

-- The daily counts of expired runs. Trends add them to those of the runs that are left.
-- A day has several rows if its runs expired at different times, or job rules joined two histories.
CREATE TABLE past_runs (
    history_id     integer NOT NULL REFERENCES histories ON DELETE CASCADE,
    day            timestamptz NOT NULL,
    passed         integer NOT NULL,
    failed         integer NOT NULL,
    -- 0 if no run had a length.
    median_seconds double precision NOT NULL
);
CREATE INDEX ON past_runs (history_id, day);

CREATE TABLE past_failures (
    history_id integer NOT NULL REFERENCES histories ON DELETE CASCADE,
    day        timestamptz NOT NULL,
    cluster_id bigint NOT NULL REFERENCES clusters ON DELETE CASCADE,
    failures   integer NOT NULL,
    flaked     integer NOT NULL,
    excused    integer NOT NULL
);
CREATE INDEX ON past_failures (history_id, day);
CREATE INDEX ON past_failures (cluster_id);

-- The broken and flaky tests at the end of each day before an expiry. They stand in for what the runs that are left would say.
CREATE TABLE past_states (
    history_id integer NOT NULL REFERENCES histories ON DELETE CASCADE,
    day        timestamptz NOT NULL,
    broken     integer NOT NULL,
    flaky      integer NOT NULL
);
CREATE INDEX ON past_states (history_id, day);
