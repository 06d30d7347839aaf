-- The rest of a repository's mirror: comments, events, pull requests and releases.

-- +goose Up

-- It rises whenever the issue or one of its comments changes, so that what is derived can catch up.
CREATE SEQUENCE issue_revisions;
ALTER TABLE issues
    ADD COLUMN revision bigint NOT NULL DEFAULT nextval('issue_revisions'),
    -- The revision from which its facts were last read.
    ADD COLUMN read_revision bigint NOT NULL DEFAULT 0;
CREATE INDEX ON issues (repo_id, revision);
CREATE INDEX ON issues (repo_id) WHERE read_revision <> revision;

ALTER TABLE issues
    -- GitHub's word for the author's standing.
    ADD COLUMN association text,
    -- As GitHub counts them. Where the stored comments are another number, one was deleted.
    ADD COLUMN comment_count integer,
    ADD COLUMN comments_checked boolean NOT NULL DEFAULT true,
    -- The issue of the same repository that it was closed in favour of, and the closing that was asked about.
    ADD COLUMN duplicate_of integer,
    ADD COLUMN duplicate_asked timestamptz,
    -- The last full comparison that listed it. Null for an issue known only from a file, which is never removed.
    ADD COLUMN swept integer;
UPDATE issues SET swept = 0;
CREATE INDEX ON issues (repo_id) WHERE NOT comments_checked;
CREATE INDEX ON issues (repo_id) WHERE state_reason = 'duplicate';
CREATE INDEX ON issues (repo_id) WHERE state = 'open' AND swept IS NOT NULL;

ALTER TABLE repos
    -- How far each of the other lists has been read: a ci.MirrorState.
    ADD COLUMN mirror_state jsonb NOT NULL DEFAULT '{}',
    -- Counts the issues removed, as each one shifts the pages of the list of events.
    ADD COLUMN removals integer NOT NULL DEFAULT 0;
-- Complete now covers comments too.
UPDATE repos SET mirror_complete = false;

-- GitHub's hourly quota when the source was last read.
ALTER TABLE sources
    ADD COLUMN quota_remaining integer,
    ADD COLUMN quota_limit integer,
    ADD COLUMN quota_reset timestamptz;

-- What was deleted or transferred lately, so that a late delivery does not bring it back.
CREATE TABLE tombstones (
    repo_id integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    -- issue, with its number as the key, or comment, with its id.
    kind    text NOT NULL,
    key     bigint NOT NULL,
    noticed timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repo_id, kind, key)
);

-- Keyed by number, as a comment can arrive before its issue.
CREATE TABLE comments (
    repo_id     integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    github_id   bigint NOT NULL,
    number      integer NOT NULL,
    author_id   bigint,
    author      text,
    association text,
    body        text NOT NULL,
    created     timestamptz,
    updated     timestamptz,
    url         text,
    PRIMARY KEY (repo_id, github_id)
);
CREATE INDEX ON comments (repo_id, number, created);

CREATE TABLE issue_events (
    repo_id   integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    github_id bigint NOT NULL,
    number    integer NOT NULL,
    kind      text NOT NULL,
    actor_id  bigint,
    actor     text,
    -- The label, assignee or milestone.
    subject   text,
    commit    text,
    created   timestamptz NOT NULL,
    PRIMARY KEY (repo_id, github_id)
);
CREATE INDEX ON issue_events (repo_id, number, created);
CREATE INDEX ON issue_events (repo_id, number) WHERE kind = 'marked_as_duplicate';

-- The issues with events that the repository's own list does not reach.
CREATE TABLE unread_events (
    repo_id integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    number  integer NOT NULL,
    PRIMARY KEY (repo_id, number)
);

CREATE TABLE repo_labels (
    repo_id     integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    name        text NOT NULL,
    color       text NOT NULL,
    description text NOT NULL,
    PRIMARY KEY (repo_id, name)
);

CREATE TABLE milestones (
    repo_id     integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    number      integer NOT NULL,
    title       text NOT NULL,
    description text NOT NULL,
    state       text NOT NULL,
    due         timestamptz,
    PRIMARY KEY (repo_id, number)
);

-- What only a pull request has. The rest is in issues.
CREATE TABLE pulls (
    repo_id      integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    number       integer NOT NULL,
    draft        boolean NOT NULL,
    base         text NOT NULL,
    head         text NOT NULL,
    merged       timestamptz,
    merge_commit text NOT NULL,
    updated      timestamptz,
    PRIMARY KEY (repo_id, number)
);

CREATE TABLE github_releases (
    repo_id    integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    tag        text NOT NULL,
    name       text NOT NULL,
    target     text NOT NULL,
    body       text NOT NULL,
    prerelease boolean NOT NULL,
    published  timestamptz,
    url        text NOT NULL,
    PRIMARY KEY (repo_id, tag)
);

-- +goose StatementBegin
CREATE FUNCTION revise_issue() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.revision = nextval('issue_revisions');
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER revise BEFORE UPDATE OF title, body, state, labels, assignees, updated, duplicate_of ON issues
    FOR EACH ROW EXECUTE FUNCTION revise_issue();

-- +goose StatementBegin
CREATE FUNCTION revise_commented_issue() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE issues SET revision = nextval('issue_revisions')
    WHERE repo_id = coalesce(NEW.repo_id, OLD.repo_id) AND number = coalesce(NEW.number, OLD.number);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER revise AFTER INSERT OR UPDATE OF number, author, association, body, updated OR DELETE ON comments
    FOR EACH ROW EXECUTE FUNCTION revise_commented_issue();
