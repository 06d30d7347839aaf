-- The search index gains an issue's owners, whether it counts as open, and the numbers in words such as v22.

-- +goose Up

INSERT INTO unindexed_issues SELECT id FROM issues ON CONFLICT DO NOTHING;

DROP TRIGGER unindex ON issue_facts;
DROP FUNCTION unindex_commanded_issue;

-- Owners are searched, and so are the labels and assignees that commands ask for where a file gave none.
-- +goose StatementBegin
CREATE FUNCTION unindex_read_issue() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (NEW.labels, NEW.assignees, NEW.owners, NEW.unknown) IS DISTINCT FROM (OLD.labels, OLD.assignees, OLD.owners, OLD.unknown) THEN
        INSERT INTO unindexed_issues SELECT id FROM issues
        WHERE id = NEW.issue_id AND (labels IS NULL OR assignees IS NULL OR (NEW.owners, 'owners' = ANY(NEW.unknown)) IS DISTINCT FROM (OLD.owners, 'owners' = ANY(OLD.unknown)))
        ON CONFLICT (issue_id) DO UPDATE SET issue_id = excluded.issue_id;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER unindex AFTER INSERT OR UPDATE OF labels, assignees, owners, unknown ON issue_facts FOR EACH ROW EXECUTE FUNCTION unindex_read_issue();
