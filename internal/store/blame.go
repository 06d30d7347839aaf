package store

import (
	"context"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Suspect is a failure to be blamed, with its cluster or 0.
type Suspect struct {
	verdict.Suspect
	ClusterID int64
}

// suspectsOf reads the words of each pattern once, as the failures of an outage mostly share theirs.
func suspectsOf(failures []Failure, outage bool) []Suspect {
	suspects, wordings := make([]Suspect, len(failures)), map[cluster.Hash]*verdict.Wording{}
	var signer cluster.Signer
	for i, f := range failures {
		suspects[i] = Suspect{verdict.Suspect{Generic: f.Generic, Occasion: verdict.Occasion{
			Started: f.Run.Started, Presubmit: f.Run.Kind.TestsUnmergedCode(), Pulls: f.Run.Pulls, Branch: f.Run.Branch, Commit: f.Run.Commit,
			Outage: outage && !f.Flaked, Test: f.TestID, JobLevel: f.JobLevel, Finding: f.Finding}}, f.ClusterID}
		if verdict.Evident(suspects[i].Suspect).Blame != "" {
			continue
		}
		hash := signer.Read(ci.TestKey(f.Suite, f.Name), f.Text)
		if wordings[hash] == nil {
			wordings[hash] = verdict.WordingOf(signer.Signature().Pattern)
		}
		suspects[i].Wording = wordings[hash]
	}
	return suspects
}

// BlameFailures is Blame for stored failures of one run.
func (s *Store) BlameFailures(ctx context.Context, projectID int32, failures []Failure) ([]verdict.Accusation, error) {
	if len(failures) == 0 {
		return nil, nil
	}
	// A pull request's page blames a run for its blockers, and then again for the few failures that it shows.
	earlier, _ := pinned(ctx, blamedKey(failures[0].RunID), func() (*sync.Map, error) { return &sync.Map{}, nil })
	var accusations []verdict.Accusation
	for i := range failures {
		if accusation, known := earlier.Load(failures[i].ID); known {
			accusations = append(accusations, accusation.(verdict.Accusation))
		}
	}
	if len(accusations) == len(failures) {
		return accusations, nil
	}
	var outage bool
	if err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM runs WHERE id = $1 AND outage)`, failures[0].RunID).Scan(&outage); err != nil {
		return nil, err
	}
	accusations, err := s.Blame(ctx, projectID, failures[0].RunID, suspectsOf(failures, outage))
	for i := 0; i < len(accusations) && len(accusations) <= mostExcused && err == nil; i++ {
		earlier.Store(failures[i].ID, accusations[i])
	}
	return accusations, err
}

type blamedKey int64

// Blame gathers the evidence on the failures of one run, and gives each its blame. The run's id is
// 0 if it is not stored. Blame is never stored, so it always reflects what is known now.
func (s *Store) Blame(ctx context.Context, projectID int32, runID int64, suspects []Suspect) ([]verdict.Accusation, error) {
	accusations := make([]verdict.Accusation, len(suspects))
	for i, suspect := range suspects {
		accusations[i] = verdict.Evident(suspect.Suspect)
	}
	for _, weigh := range []func(context.Context, pgx.NamedArgs, []Suspect) ([]verdict.Accusation, error){s.blameOutage, s.blameByEvidence} {
		var doubtful []Suspect
		var places []int
		for i := range suspects {
			if accusations[i].Blame == "" {
				doubtful, places = append(doubtful, suspects[i]), append(places, i)
			}
		}
		if len(doubtful) == 0 {
			break
		}
		weighed, err := weigh(ctx, blameArgs(projectID, runID, doubtful), doubtful)
		if err != nil {
			return accusations, err
		}
		for i, accusation := range weighed {
			accusations[places[i]] = accusation
		}
	}
	return accusations, nil
}

func blameArgs(projectID int32, runID int64, suspects []Suspect) pgx.NamedArgs {
	var clusters []int64
	var tests []int32
	var generic []bool
	for _, suspect := range suspects {
		clusters, tests, generic = append(clusters, suspect.ClusterID), append(tests, suspect.Test), append(generic, suspect.Generic)
	}
	at := suspects[0].Occasion
	return pgx.NamedArgs{"project": projectID, "run": runID, "clusters": clusters, "tests": tests, "generic": generic, "at": at.Started, "branch": storable(at.Branch),
		"pulls": append([]int{}, at.Pulls...), "from": at.Started.Add(-verdict.BlameLookBack), "to": at.Started.Add(verdict.BlameLookAhead),
		"lately": at.Started.Add(-verdict.SporadicReach), "watchful": verdict.WatchfulRuns}
}

// blameOutage spares the many tests of an outage a look at each one's past, where their clusters' is enough.
func (s *Store) blameOutage(ctx context.Context, args pgx.NamedArgs, suspects []Suspect) ([]verdict.Accusation, error) {
	const many = 100
	if len(suspects) < many || !slices.ContainsFunc(suspects, func(s Suspect) bool { return s.Outage && !s.Generic }) {
		return nil, nil
	}
	args["tests"] = []int32{}
	sightings, err := s.sightings(ctx, args)
	accusations := make([]verdict.Accusation, len(suspects))
	for i, suspect := range suspects {
		accusations[i] = verdict.OfKnownOutage(suspect.Suspect, sightings[sightingKey{cluster: suspect.ClusterID}])
	}
	return accusations, err
}

func (s *Store) blameByEvidence(ctx context.Context, args pgx.NamedArgs, suspects []Suspect) ([]verdict.Accusation, error) {
	sightings, err := s.sightings(ctx, args)
	if err != nil {
		return nil, err
	}
	records, err := lookUpAll[struct {
		FailsElsewhere bool
		BranchRuns     int
	}](ctx, s.pool, `
		SELECT w.generic AND EXISTS (
			SELECT FROM history_tests t, LATERAL (
				SELECT FROM attempts a WHERE a.history_id = t.history_id AND a.test_id = t.test_id AND a.status = 2 AND a.counted
				AND a.started BETWEEN @from AND @at AND a.run_id <> @run AND NOT (SELECT pulls && @pulls FROM runs WHERE id = a.run_id) LIMIT 1) a
			WHERE t.test_id = w.test_id LIMIT 1),
		       (SELECT count(*) FROM (
			SELECT FROM history_tests t, LATERAL (
				SELECT FROM runs r WHERE r.history_id = t.history_id AND r.started BETWEEN @lately AND @at
				AND r.result IN ('success', 'failure') AND NOT r.job_failure AND NOT r.outage LIMIT @watchful) r
			WHERE t.test_id = w.test_id AND (
				SELECT project_id = @project AND NOT presubmit AND (branch IN ('', @branch) OR @branch = '') FROM histories WHERE id = t.history_id)
			LIMIT @watchful) r)
		FROM unnest(@tests::int[], @generic::boolean[]) WITH ORDINALITY AS w (test_id, generic, place) ORDER BY place`, args)
	if err != nil {
		return nil, err
	}
	accusations := make([]verdict.Accusation, len(suspects))
	var seen []verdict.Sighting
	for i, suspect := range suspects {
		suspect.TestFailsElsewhere, suspect.BranchRuns = records[i].FailsElsewhere, records[i].BranchRuns
		seen = append(seen[:0], sightings[sightingKey{cluster: suspect.ClusterID}]...)
		if suspect.Test != 0 {
			seen = append(seen, sightings[sightingKey{suspect.ClusterID, suspect.Test}]...)
		}
		accusations[i] = verdict.Blame(suspect.Suspect, seen)
	}
	return accusations, nil
}

// FindTests returns the id of the test that each attempt names, or 0 where none is stored.
func (s *Store) FindTests(ctx context.Context, projectID int32, attempts []ci.Attempt) ([]int32, error) {
	spellings, keys := make([][]byte, len(attempts)), make([][]byte, len(attempts))
	for i := range attempts {
		spellings[i] = hashBytes(spellingHash(&attempts[i]))
		keys[i] = hashBytes(xxh3.HashString128(ci.TestKey(attempts[i].Suite, attempts[i].Test)))
	}
	return queryColumn[int32](ctx, s.pool, `
		SELECT coalesce((SELECT test_id FROM test_names WHERE project_id = $1 AND hash = w.spelling),
		                (SELECT id FROM tests WHERE project_id = $1 AND key = w.key), 0)
		FROM unnest($2::bytea[], $3::bytea[]) WITH ORDINALITY AS w (spelling, key, place) ORDER BY place`, projectID, spellings, keys)
}

// FindClusters returns the cluster of each signature, or 0 where none is placed.
func (s *Store) FindClusters(ctx context.Context, projectID int32, signatures []cluster.Hash) ([]int64, error) {
	hashes := make([][]byte, len(signatures))
	for i := range signatures {
		hashes[i] = signatures[i][:]
	}
	return queryColumn[int64](ctx, s.pool, `
		SELECT coalesce((SELECT cluster_id FROM signatures s WHERE s.project_id = $1 AND s.version = $2 AND s.hash = w.hash), 0)
		FROM unnest($3::bytea[]) WITH ORDINALITY AS w (hash, place) ORDER BY place`, projectID, cluster.Version, hashes)
}

// FindRun returns the id of a build's latest try, or ErrNotFound.
func (s *Store) FindRun(ctx context.Context, projectID int32, job, build string) (int64, error) {
	found, err := queryOne[struct{ ID int64 }](ctx, s.pool, `
		SELECT r.id FROM job_names n JOIN histories h ON h.job_id = n.job_id JOIN runs r ON r.history_id = h.id
		WHERE n.project_id = $1 AND n.name = $2 AND r.build = $3 ORDER BY r.try DESC LIMIT 1`, projectID, storable(job), storable(build))
	return found.ID, err
}

// Unjudged reports whether a run's verdict should be waited for: its history has changed since it was last judged. While more
// than a few histories wait, as in a large ingest, only a change to the run, before it, or to a later run of its code counts.
func (s *Store) Unjudged(ctx context.Context, runID int64, few int) (waiting bool, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT h.judge_from IS NOT NULL AND (h.judge_from <= r.started
			OR r.code <> '' AND EXISTS (SELECT FROM runs WHERE history_id = h.id AND started >= h.judge_from AND code = r.code)
			OR (SELECT count(*) FROM histories WHERE project_id = h.project_id AND judge_from IS NOT NULL) <= $2)
		FROM runs r JOIN histories h ON h.id = r.history_id WHERE r.id = $1`, runID, few).Scan(&waiting)
	return waiting, err
}
