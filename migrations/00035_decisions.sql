-- People's decisions belong to failures, and not to the cluster that holds those for now. A merge can be undone.

-- +goose Up

-- What people have decided about a part: the failures of one signature that one rule claims, or that none does.
CREATE TABLE decisions (
    project_id  integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- Empty for the rule itself, so that a decision on its cluster needs no failure.
    hash        bytea NOT NULL,
    -- 0 for no rule.
    rule_id     integer NOT NULL,
    muted_until timestamptz,
    -- Of the bot's drafts: approved, dismissed, mixed if only some of the failures are approved, or empty.
    review      text NOT NULL,
    reviewed    timestamptz,
    -- The ids of the issues that are about it, and of those that are not.
    confirmed   bigint[] NOT NULL,
    rejected    bigint[] NOT NULL,
    PRIMARY KEY (project_id, hash, rule_id)
);

-- These, muted_until and link_decisions sum up the decisions on a cluster's parts.
ALTER TABLE clusters
    ADD COLUMN review      text NOT NULL DEFAULT '',
    ADD COLUMN reviewed    timestamptz,
    -- The cluster that a person merged it into, which may have been merged since.
    ADD COLUMN merged_into bigint;
CREATE INDEX ON clusters (project_id) WHERE review <> '';

-- The cluster that a merge first took it from. Undoing that merge gives it back.
ALTER TABLE signatures ADD COLUMN origin_id bigint;
ALTER TABLE rules ADD COLUMN origin_id bigint;
ALTER TABLE past_failures ADD COLUMN origin_id bigint;

ALTER TABLE projects
    -- The attempts up to this id have been in a cluster, so decisions go with them when a rule moves them. It never falls.
    ADD COLUMN rules_seen_through bigint NOT NULL DEFAULT 0,
    -- Rises when failures change their cluster.
    ADD COLUMN regroupings        bigint NOT NULL DEFAULT 0;
UPDATE projects p SET rules_seen_through = (SELECT coalesce(max(id), 0) FROM attempts) WHERE EXISTS (SELECT FROM rules WHERE project_id = p.id);

-- All that a decision on a draft is about. It is empty until the next plan.
ALTER TABLE drafts ADD COLUMN clusters bigint[] NOT NULL DEFAULT '{}';

-- The parts of each cluster. One that has no failure left counts for as long as it has a decision.
CREATE VIEW cluster_parts AS
SELECT project_id, cluster_id, hash, 0 AS rule_id FROM signatures s
WHERE cluster_id IS NOT NULL AND (NOT retired
    OR EXISTS (SELECT FROM decisions d WHERE (d.project_id, d.hash, d.rule_id) = (s.project_id, s.hash, 0))
       AND NOT EXISTS (SELECT FROM signatures n WHERE (n.project_id, n.hash) = (s.project_id, s.hash) AND NOT n.retired AND n.cluster_id IS NOT NULL))
UNION
SELECT r.project_id, r.cluster_id, s.hash, r.id FROM rules r JOIN attempts a ON a.rule_id = r.id JOIN signatures s ON s.id = a.signature_id
UNION
SELECT r.project_id, r.cluster_id, d.hash, r.id FROM rules r JOIN decisions d ON (d.project_id, d.rule_id) = (r.project_id, r.id);

-- Earlier merges left their origin only in the reason, and left the mute behind.
UPDATE signatures s SET origin_id = c.id FROM clusters c
WHERE c.successor_id = s.cluster_id AND NOT s.retired AND s.reason = 'Its cluster, ' || c.id || ', was merged into this one.';
UPDATE signatures s SET origin_id = l.origin_id FROM signatures l
WHERE l.origin_id IS NOT NULL AND s.origin_id IS NULL AND (l.project_id, l.version, l.hash, l.cluster_id) = (s.project_id, s.version, s.leader, s.cluster_id);
UPDATE clusters SET merged_into = successor_id WHERE id IN (SELECT origin_id FROM signatures);
UPDATE clusters c SET muted_until = greatest(c.muted_until, gone.muted_until)
FROM (SELECT successor_id, max(muted_until) AS muted_until FROM clusters WHERE muted_until > now() GROUP BY 1) gone WHERE c.id = gone.successor_id;
UPDATE clusters SET muted_until = NULL WHERE successor_id IS NOT NULL AND muted_until IS NOT NULL;

-- Until now the latest entry in the bot's log on any of a cluster's signatures spoke for all of it.
UPDATE clusters c SET review = last.outcome, reviewed = last.at FROM (
    SELECT DISTINCT ON (s.cluster_id) s.cluster_id, l.outcome, l.at
    FROM bot_log l CROSS JOIN unnest(l.signatures) u (hash) JOIN cluster_signatures s USING (project_id, hash)
    WHERE l.outcome IN ('approved', 'dismissed', 'withdrawn') ORDER BY s.cluster_id, l.id DESC) last
WHERE c.id = last.cluster_id AND last.outcome <> 'withdrawn';

CREATE TEMPORARY TABLE latest_links ON COMMIT DROP AS
SELECT DISTINCT ON (1, 2) d.issue_id, coalesce(c.successor_id, c.id) AS cluster_id, d.confirmed, d.decided
FROM link_decisions d JOIN clusters c ON c.id = d.cluster_id ORDER BY 1, 2, d.decided DESC;
DELETE FROM link_decisions;
INSERT INTO link_decisions (issue_id, cluster_id, confirmed, decided) TABLE latest_links;

INSERT INTO decisions
SELECT c.project_id, p.hash, p.rule_id, c.muted_until, c.review, c.reviewed,
       ARRAY(SELECT issue_id FROM link_decisions WHERE cluster_id = c.id AND confirmed ORDER BY 1),
       ARRAY(SELECT issue_id FROM link_decisions WHERE cluster_id = c.id AND NOT confirmed ORDER BY 1)
FROM clusters c JOIN (
    SELECT cluster_id, hash, rule_id FROM cluster_parts
    UNION SELECT cluster_id, '', id FROM rules
    UNION SELECT cluster_id, hash, 0 FROM signatures s WHERE NOT EXISTS (SELECT FROM signatures WHERE cluster_id = s.cluster_id AND NOT retired)
) p ON p.cluster_id = c.id
WHERE c.muted_until IS NOT NULL OR c.review <> '' OR c.id IN (SELECT cluster_id FROM link_decisions)
ON CONFLICT DO NOTHING;
