-- What is read from issues, and how they relate to failures. All but people's decisions is derived.

-- +goose Up

CREATE TABLE issue_facts (
    issue_id  bigint PRIMARY KEY REFERENCES issues ON DELETE CASCADE,
    -- flake or failing; null without a form.
    form_kind text,
    -- The jobs and tests that it names, in a form, a link or free text.
    jobs      text[] NOT NULL,
    tests     text[] NOT NULL,
    -- Its real labels where they are known, and else those that its commands ask for.
    labels    text[] NOT NULL
);

CREATE TABLE issue_links (
    issue_id   bigint NOT NULL REFERENCES issues ON DELETE CASCADE,
    cluster_id bigint NOT NULL REFERENCES clusters ON DELETE CASCADE,
    -- strong, likely or related. A related failure is not the issue's own.
    strength   text NOT NULL,
    reason     text NOT NULL,
    PRIMARY KEY (issue_id, cluster_id)
);
CREATE INDEX ON issue_links (cluster_id);
