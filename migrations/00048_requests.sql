-- What triagers ask the bot to write, and the suggestions that they dismiss.

-- +goose Up

-- Who asked for a write. It is empty for what the bot chose itself. The log also has the action assign.
ALTER TABLE bot_log ADD COLUMN asked_by text NOT NULL DEFAULT '';
CREATE INDEX bot_log_requests ON bot_log (repo_id) WHERE asked_by <> '' AND (action = 'file' OR outcome = 'sending');
-- The bot still makes one write at a time, but a triager does not wait for it.
DROP INDEX bot_log_repo_id_idx;
CREATE UNIQUE INDEX bot_log_one_at_a_time ON bot_log (repo_id) WHERE outcome = 'sending' AND asked_by = '';

-- By number and not by id, so that it outlasts the issue's row.
CREATE TABLE dismissals (
    repo_id   integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    number    integer NOT NULL,
    -- A label or the number of an earlier issue. The other is empty or 0.
    label     text NOT NULL,
    original  integer NOT NULL,
    dismissed timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (repo_id, number, label, original),
    CHECK ((label = '') <> (original = 0))
);
