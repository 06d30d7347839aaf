-- +goose Up

-- A title names the test while its cluster has only one. `spread` marks a signature that has occurred in a test other than its first.
ALTER TABLE signatures ADD COLUMN spread boolean NOT NULL DEFAULT false;

-- The clusters whose tests may have changed since they were titled.
CREATE TABLE stale_titles (cluster_id bigint PRIMARY KEY REFERENCES clusters ON DELETE CASCADE);

-- +goose StatementBegin
CREATE FUNCTION note_stale_title() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_titles SELECT id FROM clusters WHERE id IN (OLD.cluster_id, NEW.cluster_id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER note_stale_title AFTER UPDATE OF cluster_id, spread, test, retired ON signatures FOR EACH ROW
    WHEN ((OLD.cluster_id, OLD.spread, OLD.test, OLD.retired) IS DISTINCT FROM (NEW.cluster_id, NEW.spread, NEW.test, NEW.retired))
    EXECUTE FUNCTION note_stale_title();
CREATE TRIGGER note_stale_title AFTER INSERT OR UPDATE OF cluster_id OR DELETE ON rules FOR EACH ROW EXECUTE FUNCTION note_stale_title();
