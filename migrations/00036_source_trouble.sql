-- What a source refused, what kind of error it met, and whether any server still reads it.

-- +goose Up

ALTER TABLE sources
    -- A fault.Kind.
    ADD COLUMN error_kind text NOT NULL DEFAULT '',
    -- The parts of a file that its last reading refused, and why the first of them were. Runs keep their own, in reports.
    ADD COLUMN refused    integer NOT NULL DEFAULT 0,
    ADD COLUMN refusals   text[] NOT NULL DEFAULT '{}',
    -- It is a sound file with nothing in it.
    ADD COLUMN empty      boolean NOT NULL DEFAULT false,
    -- What had it last: server, ingest, or empty where that is not known.
    ADD COLUMN read_by    text NOT NULL DEFAULT '';
UPDATE sources SET read_by = 'server' WHERE listed IS NOT NULL;

ALTER TABLE source_jobs ADD COLUMN error_kind text NOT NULL DEFAULT '';

-- The sources of each running server. It renews its rows, so those of one that was killed expire.
CREATE TABLE source_leases (
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    location   text NOT NULL,
    server     text NOT NULL,
    expires    timestamptz NOT NULL,
    PRIMARY KEY (project_id, location, server)
);

CREATE INDEX ON runs (project_id) WHERE unreadable > 0;
