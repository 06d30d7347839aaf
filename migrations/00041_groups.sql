-- Groups of clusters, and what failing runs have in common.

-- +goose Up

-- A person has said that it does not belong in a group. It holds for the cluster's successor too.
ALTER TABLE clusters ADD COLUMN kept_apart boolean NOT NULL DEFAULT false;
CREATE INDEX ON clusters (project_id) WHERE kept_apart;

-- The machine that it ran on, where that is known. A report has one of its own only if it was uploaded.
ALTER TABLE runs ADD COLUMN runner text NOT NULL DEFAULT '', ADD COLUMN platform text NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN runner text NOT NULL DEFAULT '', ADD COLUMN platform text NOT NULL DEFAULT '';
