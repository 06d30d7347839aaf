package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict/advice"
)

// historyChange is a history to load from a time on. Its ID is all that is left of one that is gone.
type historyChange struct {
	tally.Job
	Exists      bool
	From        time.Time
	OnlyFailing []int32

	runs     []tally.Run
	failures []tally.Failure
	states   []tally.State
}

func (v *heldView) load(ctx context.Context, db querier, old *tally.View, since int64) (*tally.View, error) {
	changed := `SELECT history_id, min(day) FROM history_revisions WHERE project_id = @project AND revision > @since GROUP BY 1`
	if old == nil {
		changed = `SELECT id, '0001-01-01'::timestamptz FROM histories WHERE project_id = @project`
		old = &tally.View{Clusters: []int64{0}}
	}
	changes, err := queryAll[historyChange](ctx, db, `
		SELECT c.id, coalesce(h.job_id, 0), coalesce(j.name, ''), coalesce(h.branch, ''), coalesce(h.presubmit, false), h.id IS NOT NULL, c.day,
		       h.only_failing
		FROM (`+changed+`) c (id, day) LEFT JOIN histories h ON h.id = c.id LEFT JOIN jobs j ON j.id = h.job_id
		WHERE @histories::int[] IS NULL OR c.id = ANY(@histories) ORDER BY 1`,
		pgx.NamedArgs{"project": v.projectID, "since": since, "histories": v.histories})
	if err != nil {
		return nil, err
	}
	// They differ at a first load, and after one that failed.
	if len(v.clusters) != len(old.Clusters) {
		v.clusters = make(map[int64]int32, len(old.Clusters))
		for place, id := range old.Clusters {
			v.clusters[id] = int32(place)
		}
	}
	next := &tally.View{Began: v.from, Clusters: old.Clusters, Histories: slices.DeleteFunc(slices.Clone(old.Histories), func(h *tally.History) bool {
		_, isChanged := slices.BinarySearchFunc(changes, h.ID, func(c historyChange, id int32) int { return cmp.Compare(c.ID, id) })
		return isChanged
	})}
	// A few at a time, so that a first load needs little more memory than it keeps.
	const historiesAtOnce = 25
	for chunk := range slices.Chunk(changes, historiesAtOnce) {
		if err := v.loadChanges(ctx, db, chunk, next); err != nil {
			return nil, err
		}
		for i, c := range chunk {
			earlier := old.History(c.ID)
			if tally.At(c.From) < v.from {
				earlier = nil
			}
			if chunk[i] = (historyChange{}); c.Exists {
				revised := earlier.Revised(c.Job, tally.At(c.From), c.runs, c.failures, c.states)
				revised.OnlyFailing, next.Histories = c.OnlyFailing, append(next.Histories, revised)
			}
		}
	}
	slices.SortFunc(next.Histories, func(a, b *tally.History) int { return cmp.Compare(a.ID, b.ID) })
	return next, nil
}

// microseconds scans a time, which may be infinity, or null for 0.
type microseconds struct{ *tally.Time }

func (m microseconds) ScanTimestamptz(t pgtype.Timestamptz) error {
	if *m.Time = 0; t.InfinityModifier == pgtype.Infinity {
		*m.Time = tally.Forever
	} else if t.Valid {
		*m.Time = tally.At(t.Time)
	}
	return nil
}

// runPlace is where a loaded run is: in which change, and at which place there.
type runPlace struct{ change, run int32 }

const fromChanges = ` FROM unnest(@ids::int[], @days::timestamptz[]) WITH ORDINALITY c (history, day, place) `

func (v *heldView) loadChanges(ctx context.Context, db querier, changes []historyChange, into *tally.View) error {
	ids, days := make([]int32, len(changes)), make([]time.Time, len(changes))
	for i, c := range changes {
		ids[i], days[i] = c.ID, c.From
	}
	args := pgx.NamedArgs{"ids": ids, "days": days, "from": v.from.UTC(), "to": timestamp(v.to), "remembered": v.from.UTC().Add(-advice.FlakeMemory)}
	places, runIDs, err := loadRuns(ctx, db, changes, args)
	if err == nil && len(runIDs) > 0 {
		err = v.loadFailures(ctx, db, runIDs, into, func(runID int64, f tally.Failure) {
			at := places[runID]
			f.Run = at.run
			changes[at.change].failures = append(changes[at.change].failures, f)
		})
	}
	if err != nil {
		return err
	}
	rows, _ := db.Query(ctx, `
		SELECT c.place - 1, s.test_id, array_position('{broken,flaky,unknown}', s.state) - 1, s.since, s.until,
		       coalesce((SELECT started FROM runs WHERE id = s.first_bad_run), s.since), coalesce(s.last_good_run, 0), coalesce(s.first_bad_run, 0),
		       CASE WHEN s.state = 'broken' AND s.until = 'infinity' THEN (SELECT max(started) FROM runs WHERE history_id = c.history) END`+fromChanges+`
		JOIN states s ON s.history_id = c.history AND s.until >= greatest(c.day, @remembered)
		WHERE s.since <= @to AND s.state <> 'passing' AND (s.until >= @from OR s.state = 'flaky')`, args)
	var place int
	var s tally.State
	var lastRun tally.Time
	_, err = pgx.ForEachRow(rows, []any{&place, &s.Test, (*uint8)(&s.Level), microseconds{&s.Since}, microseconds{&s.Until}, microseconds{&s.Onset}, &s.LastGood, &s.FirstBad,
		microseconds{&lastRun}}, func() error {
		if lastRun == 0 {
			changes[place].states = append(changes[place].states, s)
		} else {
			changes[place].states = append(changes[place].states, s.Retiring(tally.At(lastRun.UTC().Add(ci.RetiredAfter)))...)
		}
		return nil
	})
	return err
}

func loadRuns(ctx context.Context, db querier, changes []historyChange, args pgx.NamedArgs) (places map[int64]runPlace, ids []int64, err error) {
	rows, _ := db.Query(ctx, `
		SELECT c.place - 1, r.id, started, greatest(finished, started), result, job_failure, passes_unlisted, shown, coalesce(ran_set, 0), inferred, coalesce(skipped_set, 0),
		       hashtextextended(code, 0),
		       coalesce(hashtextextended(nullif(CASE WHEN kind IN ('presubmit', 'batch') THEN pull_heads[1] ELSE commit END, ''), 0), 0),
		       build, repo, commit, url, kind, coalesce(pulls[1], 0), try, unreadable > 0,
		       EXISTS (SELECT FROM reports WHERE run_id = r.id AND replayed IS NOT NULL)`+fromChanges+`
		JOIN runs r ON r.history_id = c.history AND r.started BETWEEN greatest(c.day, @from) AND @to ORDER BY c.place, `+runOrder, args)
	places = map[int64]runPlace{}
	texts := map[string]string{}
	var place int32
	var run tally.Run
	var ended tally.Time
	repeated := []*string{(*string)(&run.Result), &run.Repo, &run.Commit, (*string)(&run.Kind), (*string)(&run.Shown)}
	_, err = pgx.ForEachRow(rows, []any{&place, &run.ID, microseconds{&run.Started}, microseconds{&ended}, repeated[0], &run.JobFailure, &run.PassesUnlisted, repeated[4],
		&run.RanSet, &run.Inferred, &run.SkippedSet, &run.Code, &run.Tested, &run.Build, repeated[1], repeated[2], &run.URL, repeated[3],
		&run.Pull, &run.Try, &run.Unreadable, &run.Replayed}, func() error {
		for _, text := range repeated {
			*text = cmp.Or(texts[*text], *text)
			texts[*text] = *text
		}
		c := &changes[place]
		run.Length, places[run.ID], ids = ended-run.Started, runPlace{place, int32(len(c.runs))}, append(ids, run.ID)
		c.runs = append(c.runs, run)
		return nil
	})
	return places, ids, err
}

func (v *heldView) loadFailures(ctx context.Context, db querier, runIDs []int64, into *tally.View, add func(int64, tally.Failure)) error {
	rows, _ := db.Query(ctx, `
		SELECT run_id, id, test_id, coalesce(cluster_id, 0), finding, flaked, infrastructure, report > 0 FROM failed_attempts WHERE run_id = ANY($1)`, runIDs)
	var runID, clusterID int64
	var finding int16
	var f tally.Failure
	_, err := pgx.ForEachRow(rows, []any{&runID, &f.ID, &f.Test, &clusterID, &finding, &f.Flaked, &f.Infrastructure, &f.InReport}, func() error {
		var known bool
		if f.Cluster, known = v.clusters[clusterID]; !known {
			f.Cluster, into.Clusters = int32(len(into.Clusters)), append(into.Clusters, clusterID)
			v.clusters[clusterID] = f.Cluster
		}
		f.Finding = ci.Finding(finding)
		add(runID, f)
		return nil
	})
	return err
}
