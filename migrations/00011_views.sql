-- Muted clusters, and the runs of a pull request.

-- +goose Up

-- Until then the bot leaves it alone, and it is in no queue.
ALTER TABLE clusters ADD COLUMN muted_until timestamptz;

CREATE INDEX ON runs USING gin (pulls) WHERE pulls <> '{}';
