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

-- What only a pull request has. The rest is in issues.
CREATE TABLE pulls (
    repo_id      integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    number       integer NOT NULL,
    draft        boolean NOT NULL,
    base         text NOT NULL,
    head         text NOT NULL,
    merged       timestamptz,
    merge_commit text NOT NULL,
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
CREATE TRIGGER revise BEFORE UPDATE OF title, body, state, labels, assignees, updated ON issues
    FOR EACH ROW EXECUTE FUNCTION revise_issue();

-- +goose StatementBegin
CREATE FUNCTION revise_commented_issue() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE issues SET revision = nextval('issue_revisions')
    WHERE repo_id = coalesce(NEW.repo_id, OLD.repo_id) AND number = coalesce(NEW.number, OLD.number);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER revise AFTER INSERT OR UPDATE OR DELETE ON comments
    FOR EACH ROW EXECUTE FUNCTION revise_commented_issue();
