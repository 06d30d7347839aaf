-- What is read from issues, and how they relate to failures. All but people's decisions and the
-- queues' past sizes is derived.

-- +goose Up

CREATE TABLE issue_facts (
    issue_id     bigint PRIMARY KEY REFERENCES issues ON DELETE CASCADE,
    -- A triage.Form, and its kind; null without one.
    form         jsonb,
    form_kind    text,
    -- The jobs and tests that it names, in a form, a link or free text.
    jobs         text[] NOT NULL,
    tests        text[] NOT NULL,
    -- The real ones where they are known, and else those that its commands ask for.
    labels       text[] NOT NULL,
    assignees    text[] NOT NULL DEFAULT '{}',
    owners       text[] NOT NULL DEFAULT '{}',
    triaged      boolean NOT NULL DEFAULT false,
    -- maintainer, author or empty.
    waiting      text NOT NULL DEFAULT '',
    -- The first reply of a maintainer, and the last word of any person.
    responded    timestamptz,
    active       timestamptz,
    -- A triage.Clues; null if nothing could tie it to a failure.
    clues        jsonb,
    -- It has changed since the rest was made.
    unlinked     boolean NOT NULL DEFAULT false,
    linked_jobs  text[] NOT NULL DEFAULT '{}',
    umbrella     boolean NOT NULL DEFAULT false,
    -- happening, returned, stopped or unclear; empty with no failure linked.
    course       text NOT NULL DEFAULT '',
    last_failure timestamptz
);
CREATE INDEX ON issue_facts (issue_id) WHERE unlinked;
CREATE INDEX ON issues (repo_id) WHERE read_revision <> revision AND NOT pull_request;
CREATE INDEX ON issue_facts (course) WHERE course <> '';
CREATE INDEX issues_not_closed ON issues (repo_id) WHERE state IS DISTINCT FROM 'closed' AND NOT pull_request;
CREATE INDEX ON issues (closed) WHERE NOT pull_request;

CREATE TABLE issue_links (
    issue_id   bigint NOT NULL REFERENCES issues ON DELETE CASCADE,
    cluster_id bigint NOT NULL REFERENCES clusters ON DELETE CASCADE,
    -- confirmed or rejected where a person has decided, and else what was found.
    strength   text NOT NULL,
    -- strong, likely or related; null for a link that only a person made.
    found      text,
    reason     text NOT NULL,
    -- The failure is the issue's own.
    covers     boolean GENERATED ALWAYS AS (strength IN ('confirmed', 'strong', 'likely')) STORED,
    PRIMARY KEY (issue_id, cluster_id)
);
CREATE INDEX ON issue_links (cluster_id);

CREATE TABLE issue_tests (
    issue_id bigint NOT NULL REFERENCES issues ON DELETE CASCADE,
    test_id  integer NOT NULL REFERENCES tests ON DELETE CASCADE,
    PRIMARY KEY (issue_id, test_id)
);
CREATE INDEX ON issue_tests (test_id);

CREATE TABLE link_decisions (
    issue_id   bigint NOT NULL REFERENCES issues ON DELETE CASCADE,
    -- It follows the cluster into a merge.
    cluster_id bigint NOT NULL REFERENCES clusters ON DELETE CASCADE,
    confirmed  boolean NOT NULL,
    decided    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (issue_id, cluster_id)
);

-- A queue's size when it was last counted on a day.
CREATE TABLE queue_days (
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    queue      text NOT NULL,
    day        date NOT NULL,
    size       integer NOT NULL,
    PRIMARY KEY (project_id, queue, day)
);

-- A link to a build of GitHub Actions does not name its job.
CREATE INDEX ON runs (project_id, build);
