package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var firstStart = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

// results is a project in a database of its own.
type results struct {
	t       testing.TB
	st      *store.Store
	project store.Project
}

func newResults(t *testing.T) results {
	st, project := storetest.New(t)
	return results{t: t, st: st, project: project}
}

func (r results) sibling(name string) results {
	return results{t: r.t, st: r.st, project: storetest.Must(r.st.EnsureProject(r.t.Context(), name))}
}

func (r results) deliver(deliveries ...*ci.Delivery) {
	r.t.Helper()
	storetest.Deliver(r.t, r.st, r.project, deliveries...)
}

// build is hour n of job "unit". It failed if a test did.
func build(n int, reports ...ci.Report) *ci.Delivery {
	d := &ci.Delivery{Reports: reports, Fingerprint: fmt.Sprint(reports),
		Run: ci.Run{Job: "unit", Build: fmt.Sprint(n), Kind: ci.Periodic, Started: firstStart.Add(time.Duration(n) * time.Hour), Result: ci.Success}}
	if ci.AnyTestFailed(reports) {
		d.Run.Result = ci.Failure
	}
	return d
}

// reportOf reads attempts from "name" (passed), "-name" (skipped) and "name: text" (failed).
func reportOf(path string, attempts ...string) ci.Report {
	report := ci.Report{Path: path}
	for _, written := range attempts {
		attempt := ci.Attempt{Suite: "pkg", Status: ci.Passed, Duration: time.Second}
		name, skipped := strings.CutPrefix(written, "-")
		var failed bool
		if attempt.Test, attempt.Text, failed = strings.Cut(name, ": "); failed {
			attempt.Status = ci.Failed
		} else if skipped {
			attempt.Status = ci.Skipped
		}
		report.Attempts = append(report.Attempts, attempt)
	}
	return report
}

// scope covers all time up to to, or up to the newest run for the zero time.
func (r results) scope(to time.Time) historydb.Scope {
	return storetest.Must(historydb.NewScope(r.t.Context(), r.st, r.project.ID, "", time.Unix(0, 0), to))
}

func (r results) totals() string {
	s := storetest.Must(storetest.Query(r.st).Summary(r.t.Context(), r.project.ID))
	return fmt.Sprintf("%d runs: %d passed, %d failed, %d skipped, %d unreadable", s.Runs, s.Passed, s.Failed, s.Skipped, s.Unreadable)
}

// tests describes each test at a time, sorted.
func (r results) tests(to time.Time, filter query.TestFilter) []string {
	filter.Limit = 1000
	var lines []string
	for _, test := range storetest.Must(storetest.Query(r.st).Tests(r.t.Context(), r.scope(to), filter)) {
		line := fmt.Sprintf("%s %s: %s, %d/%d/%d", test.Job, test.Name, test.State, test.Flakes, test.Failures, test.Runs)
		if test.FirstBad.Build != "" {
			line += ", " + test.LastGood.Build + ".." + test.FirstBad.Build
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func (r results) failures() []string {
	var lines []string
	for _, f := range storetest.Must(storetest.Query(r.st).Failures(r.t.Context(), r.scope(time.Time{}), 0, 1000)) {
		lines = append(lines, f.Name+": "+f.Text)
	}
	return lines
}

func (r results) wantTests(want ...string) {
	r.t.Helper()
	wantEqual(r.t, r.tests(time.Time{}, query.TestFilter{}), want)
}

func wantEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
