-- Changelogs, what pull requests say, and how a fix reaches its releases. Only changelogs and the
-- commits of releases come from outside. The rest is derived.

-- +goose Up

-- A file as it was last read, so that its entries can be derived again without it.
CREATE TABLE changelogs (
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    location   text NOT NULL,
    repo_id    integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    -- The one given for entries under no version's heading; may be empty.
    version    text NOT NULL,
    text       text NOT NULL,
    hash       bytea GENERATED ALWAYS AS (decode(md5(version || ' ' || text), 'hex')) STORED,
    PRIMARY KEY (project_id, location)
);

-- A release whose commits since the one before were asked for. It has none if GitHub lacks a tag.
CREATE TABLE release_ranges (
    repo_id  integer NOT NULL,
    tag      text NOT NULL,
    previous text NOT NULL,
    PRIMARY KEY (repo_id, tag),
    FOREIGN KEY (repo_id, tag) REFERENCES github_releases ON DELETE CASCADE
);

-- A release.Commit.
CREATE TABLE release_commits (
    repo_id integer NOT NULL,
    tag     text NOT NULL,
    sha     text NOT NULL,
    merge   text NOT NULL,
    pull    integer NOT NULL,
    picked  text[] NOT NULL,
    FOREIGN KEY (repo_id, tag) REFERENCES release_ranges ON DELETE CASCADE
);
CREATE INDEX ON release_commits (repo_id, tag);
CREATE INDEX ON release_commits (repo_id, merge);
CREATE INDEX ON release_commits (repo_id, pull);
CREATE INDEX ON release_commits USING gin (picked);
CREATE INDEX ON pulls (repo_id, merge_commit);
CREATE INDEX ON pulls (repo_id, base, merged);
CREATE INDEX ON issue_events (repo_id, commit) WHERE kind = 'closed' AND commit IS NOT NULL;

CREATE TABLE pull_facts (
    repo_id integer NOT NULL,
    number  integer NOT NULL,
    -- A release.PullFacts.
    facts   jsonb NOT NULL,
    -- It shows Prow's commands in use; asks for a backport; says what it was picked from.
    prow    boolean NOT NULL,
    asks    boolean NOT NULL,
    picks   boolean NOT NULL,
    PRIMARY KEY (repo_id, number),
    FOREIGN KEY (repo_id, number) REFERENCES issues (repo_id, number) ON DELETE CASCADE
);
CREATE INDEX ON pull_facts (repo_id) WHERE prow;
CREATE INDEX ON pull_facts (repo_id) WHERE asks;
CREATE INDEX ON pull_facts (repo_id) WHERE picks;
CREATE INDEX pulls_not_closed ON issues (repo_id) WHERE state IS DISTINCT FROM 'closed' AND pull_request;

-- The issues that a pull request says it fixes. They need not be stored.
CREATE TABLE pull_fixes (
    repo_id      integer NOT NULL,
    number       integer NOT NULL,
    -- Empty for its own repository.
    issue_repo   text NOT NULL,
    issue_number integer NOT NULL,
    PRIMARY KEY (repo_id, number, issue_repo, issue_number),
    FOREIGN KEY (repo_id, number) REFERENCES pull_facts ON DELETE CASCADE
);
CREATE INDEX ON pull_fixes (issue_number);

-- Every version that a changelog or GitHub tells of.
CREATE TABLE releases (
    repo_id   integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    -- The same for every spelling.
    key       text NOT NULL,
    version   text NOT NULL,
    -- From 0 for the newest.
    rank      integer NOT NULL,
    published timestamptz,
    url       text NOT NULL,
    entries   integer NOT NULL,
    PRIMARY KEY (repo_id, key)
);

-- A release.Placed.
CREATE TABLE changes (
    repo_id   integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    -- From 0, by release and then as written.
    place     integer NOT NULL,
    key       text NOT NULL,
    version   text NOT NULL,
    kind      text NOT NULL,
    section   text NOT NULL,
    component text NOT NULL,
    text      text NOT NULL,
    pulls     integer[] NOT NULL,
    mentions  integer[] NOT NULL,
    authors   text[] NOT NULL,
    fixes     integer[] NOT NULL,
    evidence  text NOT NULL,
    PRIMARY KEY (repo_id, place)
);
CREATE INDEX ON changes (repo_id, key);
CREATE INDEX ON changes USING gin (fixes) WITH (fastupdate = off);

-- Neither pull request need be stored.
CREATE TABLE backports (
    repo_id  integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    pull     integer NOT NULL,
    original integer NOT NULL,
    evidence text NOT NULL,
    PRIMARY KEY (repo_id, pull, original)
);
CREATE INDEX ON backports (repo_id, original);
