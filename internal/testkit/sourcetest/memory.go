// Package sourcetest runs passes over a source into memory, for the tests of sources.
package sourcetest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
)

// Build is what the passes so far have stored of one build.
type Build struct {
	ci.Run
	Reports    map[string]ci.Report
	LogExcerpt string
	Receipt    ci.Receipt
}

// Memory stores what passes deliver. It must not be used during a Pass of another goroutine.
type Memory struct {
	mutex      sync.Mutex
	notes      []string
	builds     map[string]map[string]*Build
	passedOver map[string]sourcestate.PassedOver
	marks      map[string]sourcestate.Mark
	// ReceiptsGiven counts those that sources have asked for and got.
	ReceiptsGiven int
}

func NewMemory() *Memory {
	return &Memory{builds: map[string]map[string]*Build{}, passedOver: map[string]sourcestate.PassedOver{}, marks: map[string]sourcestate.Mark{}}
}

func (m *Memory) Receipts(_ context.Context, job string) (map[string]ci.Receipt, error) {
	defer m.lock()()
	receipts := map[string]ci.Receipt{}
	for id, build := range m.builds[job] {
		receipts[id] = build.Receipt
	}
	m.ReceiptsGiven += len(receipts)
	return receipts, nil
}

func (m *Memory) ReceiptsOf(_ context.Context, job string, ids []string) (map[string]ci.Receipt, error) {
	defer m.lock()()
	receipts := map[string]ci.Receipt{}
	for _, id := range ids {
		if build, stored := m.builds[job][id]; stored {
			receipts[id] = build.Receipt
		}
	}
	m.ReceiptsGiven += len(receipts)
	return receipts, nil
}

func (m *Memory) Mark(_ context.Context, job string) (sourcestate.Mark, error) {
	defer m.lock()()
	return m.marks[job], nil
}

func (m *Memory) SetMarks(_ context.Context, marks map[string]sourcestate.Mark) error {
	defer m.lock()()
	maps.Copy(m.marks, marks)
	return nil
}

func (m *Memory) ReportVersions(_ context.Context, job, id string) (map[string]string, error) {
	defer m.lock()()
	versions := map[string]string{}
	for path, report := range m.builds[job][id].Reports {
		versions[path] = report.Version
	}
	return versions, nil
}

func (m *Memory) PassedOver(_ context.Context, job string) (sourcestate.PassedOver, error) {
	defer m.lock()()
	return m.passedOver[job], nil
}

func (m *Memory) SetPassedOver(_ context.Context, job string, passed sourcestate.PassedOver) error {
	defer m.lock()()
	m.passedOver[job] = passed
	return nil
}

func (m *Memory) lock() (unlock func()) {
	m.mutex.Lock()
	return m.mutex.Unlock
}

// Outcome is what one pass did.
type Outcome struct {
	Deliveries []*ci.Delivery
	Notes      []string
}

// Env is for opening a source that Pass will read.
func (m *Memory) Env() source.Env {
	return source.Env{Memory: m, Note: func(sentence string) { m.notes = append(m.notes, sentence) }}
}

// Pass reads all of a source, and stores it as first seen at now.
func (m *Memory) Pass(ctx context.Context, from source.Source, now time.Time) (outcome Outcome, err error) {
	err = from.Read(ctx, from.Jobs(), func(_ context.Context, deliveries []*ci.Delivery) error {
		defer m.lock()()
		for _, delivery := range deliveries {
			m.store(delivery, now)
		}
		outcome.Deliveries = append(outcome.Deliveries, deliveries...)
		return nil
	})
	outcome.Notes, m.notes = m.notes, nil
	return outcome, err
}

func (m *Memory) store(delivery *ci.Delivery, now time.Time) {
	run := delivery.Run
	if m.builds[run.Job] == nil {
		m.builds[run.Job] = map[string]*Build{}
	}
	build := m.builds[run.Job][run.Build]
	if build == nil {
		build = &Build{Reports: map[string]ci.Report{}, Receipt: ci.Receipt{FirstSeen: now}}
		m.builds[run.Job][run.Build] = build
	}
	build.Run, build.LogExcerpt = run, delivery.LogExcerpt
	build.Receipt = ci.Receipt{Fingerprint: delivery.Fingerprint, Settled: delivery.Settled, Started: run.Started, FirstSeen: build.Receipt.FirstSeen,
		Unfinished: run.Result == ci.Unfinished}
	for _, path := range delivery.Overwritten {
		build.rename(map[string]sourcestate.StoredReport{path: {Path: path + " (overwritten)"}})
	}
	for _, path := range delivery.Dropped {
		delete(build.Reports, path)
	}
	for _, report := range delivery.Reports {
		build.Reports[report.Path] = report
	}
}

// Builds are all that are stored, by job and then by start.
func (m *Memory) Builds() []*Build {
	var all []*Build
	for _, job := range slices.Sorted(maps.Keys(m.builds)) {
		first := len(all)
		for _, id := range slices.Sorted(maps.Keys(m.builds[job])) {
			if build := m.builds[job][id]; !build.Receipt.Deleted {
				all = append(all, build)
			}
		}
		slices.SortStableFunc(all[first:], func(a, b *Build) int { return a.Started.Compare(b.Started) })
	}
	return all
}

// Totals counts every stored attempt.
func (m *Memory) Totals() ci.Totals {
	var totals ci.Totals
	for _, build := range m.Builds() {
		for _, report := range build.Reports {
			for _, attempt := range report.Attempts {
				totals.Count(attempt.Status)
			}
		}
	}
	return totals
}
