-- What keeps a pass with nothing new short, and what judging and sources must know of runs that are gone.

-- +goose Up

-- Where the last pass left a job with a long history. Without a row the next looks at every build.
CREATE TABLE source_marks (
    source_id integer NOT NULL REFERENCES sources ON DELETE CASCADE,
    job       text NOT NULL,
    mark      json NOT NULL,
    PRIMARY KEY (source_id, job)
);

-- The workflow runs that are recent, unread, or read with other filters.
CREATE INDEX ON workflow_runs (source_id, started);
CREATE INDEX ON workflow_runs (source_id) WHERE read_attempts < attempts;
CREATE INDEX ON workflow_runs (source_id, read_with) WHERE read_attempts >= attempts;

-- The versions, by path, of a plain folder's shards, which could otherwise come back as runs of their own.
ALTER TABLE deleted_runs ADD COLUMN reports jsonb;

-- Null unless the runs around it have expired. Then it is evidence only about these tests, whose onset it shows.
ALTER TABLE runs ADD COLUMN kept_for integer[];

WITH kept AS (
    UPDATE runs r SET kept_for = ARRAY(
        SELECT s.test_id FROM states s WHERE s.history_id = r.history_id AND s.until = 'infinity' AND s.state IN ('broken', 'flaky')
        AND r.id IN (s.last_good_run, s.first_bad_run) AND EXISTS (
            SELECT FROM attempts a WHERE (a.history_id, a.test_id) = (s.history_id, s.test_id) AND a.status = 2 AND a.started >= expiry.before))
    FROM (SELECT project_id, (value #>> '{}')::timestamptz AS before FROM project_settings WHERE name = 'expired_before') expiry
    WHERE r.project_id = expiry.project_id AND r.started < expiry.before AND EXISTS (SELECT FROM past_states WHERE history_id = r.history_id)
    RETURNING r.history_id)
UPDATE histories SET judge_from = '0001-01-01' WHERE id IN (SELECT history_id FROM kept);
