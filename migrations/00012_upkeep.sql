-- The bot's writes to issues that exist, and maintainers' decisions on its drafts.

-- +goose Up

ALTER TABLE drafts
    -- Null for a write that concerns no one cause.
    ALTER COLUMN cluster_id DROP NOT NULL,
    -- file, update, close, reopen, comment, edit_comment, label or unlabel.
    ADD COLUMN action text NOT NULL DEFAULT 'file',
    -- 0 for a new issue.
    ADD COLUMN issue_number integer NOT NULL DEFAULT 0,
    -- drafted, waiting, approved or dismissed; empty for a write that is not put to the maintainers.
    ADD COLUMN review text NOT NULL DEFAULT 'drafted';

-- The log has those actions too, and notify for a message to Slack, which has no repository.
-- A maintainer's decision is an entry without a key, whose outcome is approved, dismissed or withdrawn.
ALTER TABLE bot_log
    -- What tells a write from others of its kind to the same issue. No topic is done twice.
    ADD COLUMN topic text NOT NULL DEFAULT '',
    DROP CONSTRAINT bot_log_repo_id_key_key;
CREATE UNIQUE INDEX ON bot_log (project_id, coalesce(repo_id, 0), key);
CREATE INDEX ON bot_log (repo_id, issue_number);
CREATE INDEX ON bot_log (project_id) WHERE outcome IN ('approved', 'dismissed', 'withdrawn');

-- The few that may carry the bot's marker.
CREATE INDEX ON comments (repo_id) WHERE body LIKE '%<!-- flakeline:comment %';
