package query

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/quarantinedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/quarantine"
)

// quarantineKey is a quarantine in one of its clusters.
type quarantineKey struct{ id, cluster int64 }

func keyOf(q ci.Quarantine) quarantineKey { return quarantineKey{q.ID, q.ClusterID} }

// checkedRun is what a quarantine needs to know of a run.
type checkedRun struct {
	// id is 0 unless it is stored.
	id           int64
	change       ci.Change
	began, ended time.Time
	// moment is zero unless the run is replayed.
	moment historydb.Moment
}

// isUnder reports whether a quarantine holds for its check.
func (r checkedRun) isUnder(held ci.Quarantine, now time.Time) bool {
	if r.moment.IsPast() {
		return held.HeldDuring(r.moment.At, r.moment.At)
	}
	return held.InForce(now)
}

func checkedRunOf(run historydb.Run) checkedRun {
	return checkedRun{id: run.ID, change: run.Change(), began: run.Started, ended: run.Ended()}
}

// cover says what the quarantines of their clusters mean for the failures of a run.
func (q *Reader) cover(ctx context.Context, projectID int32, run checkedRun, suspects []verdict.Accused) ([]quarantine.Cover, error) {
	now, covers := time.Now(), make([]quarantine.Cover, len(suspects))
	if len(suspects) == 0 {
		return covers, nil
	}
	clusters := lists.SortedSet(lists.Map(suspects, func(s verdict.Accused) int64 { return s.ClusterID }))
	found, err := q.quarantinesSince(ctx, projectID, slices.MinFunc([]time.Time{run.began, now}, time.Time.Compare))
	found = slices.DeleteFunc(found, func(held ci.Quarantine) bool {
		return !lists.Has(clusters, held.ClusterID) || !run.isUnder(held, now) && !held.HeldDuring(run.began, run.ended)
	})
	if err != nil || len(found) == 0 {
		return covers, err
	}
	sightings, err := q.quarantineSightings(ctx, projectID, found)
	if err == nil && run.moment.IsPast() {
		err = q.dropLaterSightings(ctx, sightings, run.moment)
	}
	if err != nil {
		return nil, err
	}
	struck, err := q.testsStruck(ctx, run, suspects)
	if err != nil {
		return nil, err
	}
	objectors := lists.Map(found, func(held ci.Quarantine) quarantine.Objector {
		return quarantine.Choice{Sightings: sightings[keyOf(held)], MaxTests: held.MaxTests}.Objector()
	})
	for i, suspect := range suspects {
		failure := quarantine.Failure{Occurrence: suspect.Occurrence, Change: run.change}
		for k, held := range found {
			if held.ClusterID != suspect.ClusterID {
				continue
			}
			if failure.Symptom == nil {
				failure.Symptom = cluster.SymptomOf(suspect.Key, suspect.Text)
			}
			covers[i].Add(held, objectors[k].Objection(failure, struck[held.ClusterID]), run.isUnder(held, now), held.HeldDuring(run.began, run.ended))
		}
	}
	return covers, nil
}

// testsStruck counts the tests that each cluster failed in a run. The suspects of a stored one may be only a page of its failures.
func (q *Reader) testsStruck(ctx context.Context, run checkedRun, suspects []verdict.Accused) (map[int64]int, error) {
	if run.id != 0 {
		return quarantinedb.TestsStruck(ctx, q.Store, run.id)
	}
	type strike struct {
		cluster int64
		test    int32
		key     string
	}
	struck, seen := map[int64]int{}, map[strike]bool{}
	for _, s := range suspects {
		// A test that is not stored has only its key.
		if this := (strike{s.ClusterID, s.Test, s.Key}); !seen[this] {
			seen[this], struck[s.ClusterID] = true, struck[s.ClusterID]+1
		}
	}
	return struck, nil
}

func (q *Reader) quarantineSightings(ctx context.Context, projectID int32, of []ci.Quarantine) (map[quarantineKey][]quarantine.Sighting, error) {
	rows, err := quarantinedb.Sightings(ctx, q.Store, lists.Map(of, func(held ci.Quarantine) int64 { return held.ID }))
	if err != nil {
		return nil, err
	}
	symptoms, err := q.symptomsOf(ctx, projectID, lists.Map(rows, func(row quarantinedb.Sighting) historydb.Sighting {
		return historydb.Sighting{Test: row.Test, SignatureID: row.SignatureID, Packed: row.Packed}
	}))
	sightings := map[quarantineKey][]quarantine.Sighting{}
	for i, symptom := range symptoms {
		if row := rows[i]; symptom != nil {
			key, how := quarantineKey{row.QuarantineID, row.ClusterID}, verdict.Occurrence{Test: row.Test, JobLevel: row.JobLevel, Symptom: symptom}
			sightings[key] = append(sightings[key], quarantine.Sighting{
				Failure: quarantine.Failure{Occurrence: how, ID: row.ID, RunID: row.RunID, Change: row.Change}, Sure: row.Sure, Vouched: row.Vouched})
		}
	}
	return sightings, err
}
