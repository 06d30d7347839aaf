-- The search index of issues, and their likely duplicates. All of it is derived.

-- +goose Up

CREATE TABLE issue_search (
    issue_id     bigint PRIMARY KEY REFERENCES issues ON DELETE CASCADE,
    -- Copies, so that a search reads no other table. An unknown creation is -infinity.
    repo_id      integer NOT NULL,
    number       integer NOT NULL,
    created      timestamptz NOT NULL,
    updated      timestamptz,
    closed       timestamptz,
    pull_request boolean NOT NULL,
    -- search.FoldTitle and search.Document.Vector.
    title        text NOT NULL,
    lexemes      tsvector NOT NULL
) WITH (toast_tuple_target = 8000); -- A vector stored elsewhere would cost a look-up for each row tested.
CREATE INDEX ON issue_search USING gin (lexemes);
CREATE INDEX ON issue_search (pull_request, created, number, issue_id);

-- The issues that have changed since they were indexed.
CREATE TABLE unindexed_issues (
    issue_id bigint PRIMARY KEY REFERENCES issues ON DELETE CASCADE
);
INSERT INTO unindexed_issues SELECT id FROM issues;

-- An existing row is updated for the sake of its lock, which keeps the indexer off until the change is committed.
-- +goose StatementBegin
CREATE FUNCTION unindex_issue() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unindexed_issues VALUES (NEW.id) ON CONFLICT (issue_id) DO UPDATE SET issue_id = excluded.issue_id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER unindex_new AFTER INSERT ON issues FOR EACH ROW EXECUTE FUNCTION unindex_issue();
CREATE TRIGGER unindex_changed AFTER UPDATE ON issues FOR EACH ROW WHEN (OLD.revision <> NEW.revision) EXECUTE FUNCTION unindex_issue();

-- Where a file gave no labels or assignees, those that commands ask for are searched.
-- +goose StatementBegin
CREATE FUNCTION unindex_commanded_issue() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.labels <> coalesce(OLD.labels, '{}') OR NEW.assignees <> coalesce(OLD.assignees, '{}') THEN
        INSERT INTO unindexed_issues SELECT id FROM issues WHERE id = NEW.issue_id AND (labels IS NULL OR assignees IS NULL)
        ON CONFLICT (issue_id) DO UPDATE SET issue_id = excluded.issue_id;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER unindex AFTER INSERT OR UPDATE OF labels, assignees ON issue_facts FOR EACH ROW EXECUTE FUNCTION unindex_commanded_issue();

CREATE INDEX ON issue_facts USING gin (tests) WHERE tests <> '{}';
CREATE INDEX ON issue_facts USING gin (jobs) WHERE jobs <> '{}';

-- A row for each issue that was compared with those before it while it was not closed.
CREATE TABLE issue_duplicates (
    issue_id   bigint PRIMARY KEY REFERENCES issues ON DELETE CASCADE,
    -- The issue's revision and the clusters that it was linked to, at the time.
    revision   bigint NOT NULL,
    clusters   bigint[] NOT NULL,
    -- The likeliest earlier issue; null unless it is likely.
    earlier_id bigint REFERENCES issues ON DELETE CASCADE,
    score      double precision NOT NULL,
    reasons    text[] NOT NULL
);
CREATE INDEX ON issue_duplicates (earlier_id) WHERE earlier_id IS NOT NULL;

-- The newest issue, by id, that the comparisons allow for. An old issue can arrive late.
CREATE TABLE compared_repos (
    repo_id    integer PRIMARY KEY REFERENCES repos ON DELETE CASCADE,
    through_id bigint NOT NULL
);
