-- A quarantine keeps the failures of one cause from blocking the gate.

-- +goose Up

CREATE TABLE quarantines (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- Where it was set. It belongs to the clusters that its sightings are in now, and to this one only if none is left.
    cluster_id bigint NOT NULL REFERENCES clusters ON DELETE CASCADE,
    reason     text NOT NULL,
    owner      text NOT NULL,
    by_policy  boolean NOT NULL,
    -- It covers nothing in a run in which its cause fails more tests.
    max_tests  integer NOT NULL DEFAULT 0,
    since      timestamptz NOT NULL,
    -- Its expiry, or when it was ended before that.
    until      timestamptz NOT NULL,
    -- lifted or fixed if it was ended early, and else empty.
    ending     text NOT NULL DEFAULT '',
    -- How its cause stood when that was last looked at: broken, fixed or empty.
    standing   text NOT NULL,
    -- When its cause first turned into a breakage.
    broke      timestamptz
);
CREATE INDEX ON quarantines (project_id, until);
CREATE INDEX ON quarantines (cluster_id);

-- An attempt gets a new id whenever its run is rebuilt. This one stays, and is null until something refers to it.
ALTER TABLE attempts ADD COLUMN lasting_id bigint;
CREATE INDEX ON attempts (lasting_id) WHERE lasting_id IS NOT NULL;

-- The failures that a quarantine compares others with. They are chosen when it is set.
CREATE TABLE quarantine_sightings (
    quarantine_id bigint NOT NULL REFERENCES quarantines ON DELETE CASCADE,
    lasting_id    bigint NOT NULL,
    run_id        bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    -- It cannot have been one change's own fault.
    sure          boolean NOT NULL,
    -- It counts for its own change too.
    vouched       boolean NOT NULL,
    PRIMARY KEY (quarantine_id, lasting_id)
);
CREATE INDEX ON quarantine_sightings (run_id);

-- The sightings that are still stored, with the cluster that each is in now.
CREATE VIEW quarantined_failures AS
SELECT q.*, a.id AS attempt_id, a.test_id, a.signature_id, a.text, coalesce(r.cluster_id, s.cluster_id) AS cluster_id
FROM quarantine_sightings q JOIN attempts a USING (lasting_id, run_id) JOIN signatures s ON s.id = a.signature_id LEFT JOIN rules r ON r.id = a.rule_id;

-- A split can leave a quarantine in several clusters, and a merge can bring several to one.
CREATE VIEW cluster_quarantines AS
SELECT q.id, q.project_id, coalesce(f.cluster_id, c.successor_id, c.id) AS cluster_id, q.reason, q.owner, q.by_policy, q.max_tests, q.since, q.until, q.ending, q.standing, q.broke
FROM quarantines q JOIN clusters c ON c.id = q.cluster_id
LEFT JOIN LATERAL (
    -- Many pages read this, and an outage has thousands of sightings with one signature. OFFSET keeps the planner to a look-up for each.
    SELECT DISTINCT coalesce(r.cluster_id, s.cluster_id) AS cluster_id
    FROM (SELECT DISTINCT a.signature_id, a.rule_id FROM quarantine_sightings g,
              LATERAL (SELECT * FROM attempts WHERE (lasting_id, run_id) = (g.lasting_id, g.run_id) OFFSET 0) a
          WHERE g.quarantine_id = q.id) a
    JOIN signatures s ON s.id = a.signature_id LEFT JOIN rules r ON r.id = a.rule_id
    WHERE coalesce(r.cluster_id, s.cluster_id) IS NOT NULL) f ON true;
