-- +goose Up

-- Each placing of new signatures looks for these few.
CREATE INDEX ON clusters (project_id) WHERE curated;
