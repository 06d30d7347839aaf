-- +goose Up

-- Every count of the failures with no issue leaves these out.
CREATE INDEX ON clusters (project_id) WHERE muted_until IS NOT NULL;
