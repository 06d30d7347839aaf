-- What an export does not say of an issue is unknown, and not "none". The facts are read again by a new triage.Version.

-- +goose Up

ALTER TABLE issue_facts
    -- Those of its facts that cannot be told: each a triage.Gap.
    ADD COLUMN unknown      text[] NOT NULL DEFAULT '{}',
    -- A maintainer has replied, though the reply may have no date.
    ADD COLUMN answered     boolean NOT NULL DEFAULT false,
    -- The issue that a comment says it duplicates.
    ADD COLUMN duplicate_of integer;
UPDATE issue_facts SET answered = true WHERE responded IS NOT NULL;
CREATE INDEX ON issue_facts (duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX ON issues (repo_id, duplicate_of) WHERE duplicate_of IS NOT NULL;

-- When the newest file of its comments was written. An issue that has not changed since then has no others.
ALTER TABLE repos ADD COLUMN comments_exported timestamptz;
-- Earlier imports kept no counts. If they brought any comments, they brought all.
UPDATE repos r SET comments_exported = now()
WHERE EXISTS (SELECT FROM issues i JOIN comments c USING (repo_id, number) WHERE i.repo_id = r.id AND i.swept IS NULL) AND r.github_id IS NULL;

UPDATE issues SET state = 'closed' WHERE state IS NULL AND closed IS NOT NULL;

-- Imports took the association NONE for a missing one, and then anyone from outside for a maintainer.
UPDATE comments SET association = 'NONE'
WHERE association IS NULL AND repo_id IN (SELECT repo_id FROM comments c JOIN repos r ON r.id = c.repo_id WHERE c.association IS NOT NULL AND r.github_id IS NULL);
