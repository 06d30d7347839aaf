// Package offline clusters and judges a folder of reports in memory, with no database. It knows of
// no config file, and takes a report that a build cache copied whole for a new one.
package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// Project is the runs that were read. Of a run it keeps only what judging needs.
type Project struct {
	// Unreadable has a sentence on each file that could not be read.
	Unreadable []string

	runs     []*run
	nameIDs  map[identity.Name]int32
	names    []identity.Member
	tests    map[int32]verdict.Test
	founders map[int64]cluster.Signature
	// spread marks the clusters of several tests.
	spread map[int64]bool
	homes  ci.SuiteHomes
}

type run struct {
	ci.Run
	judged verdict.Run
	// signatures are parallel to judged.Failures.
	signatures []cluster.Signature
	listings   []listing
}

// Forgetful is the memory of a source that is read once.
type Forgetful struct{}

// Expect has nothing to note.
func (Forgetful) Expect(...string) {}

// ClaimJob leaves the run as it is, since one folder is of one repository.
func (Forgetful) ClaimJob(_ context.Context, run ci.Run) (ci.Run, error) { return run, nil }

func (Forgetful) Receipts(context.Context, string) (map[string]ci.Receipt, error) { return nil, nil }

func (Forgetful) ReceiptsOf(context.Context, string, []string) (map[string]ci.Receipt, error) {
	return nil, nil
}

func (Forgetful) Mark(context.Context, string) (sourcestate.Mark, error) {
	return sourcestate.Mark{}, nil
}

func (Forgetful) SetMarks(context.Context, map[string]sourcestate.Mark) error { return nil }

func (Forgetful) ReportVersions(context.Context, string, string) (map[string]string, error) {
	return nil, nil
}

func (Forgetful) Records(context.Context, string, sourcestate.Wanted) ([]sourcestate.Record, error) {
	return nil, nil
}

func (Forgetful) Twins(context.Context, []string) ([]sourcestate.Twin, error) { return nil, nil }

func (Forgetful) PassedOver(context.Context, string) (sourcestate.PassedOver, error) {
	return sourcestate.PassedOver{}, nil
}

func (Forgetful) SetPassedOver(context.Context, string, sourcestate.PassedOver) error { return nil }

func (Forgetful) ChangeBuilds(context.Context, string, sourcestate.Changes) error { return nil }

func newProject() *Project {
	return &Project{nameIDs: map[identity.Name]int32{}, tests: map[int32]verdict.Test{}, founders: map[int64]cluster.Signature{}, spread: map[int64]bool{}, homes: ci.SuiteHomes{}}
}

// Read reads all of a source.
func Read(ctx context.Context, from source.Source) (*Project, error) {
	p := newProject()
	err := from.Read(ctx, from.Jobs(), func(_ context.Context, deliveries []*ci.Delivery) error {
		for _, delivery := range deliveries {
			p.add(delivery)
		}
		return nil
	})
	if failures, is := errors.AsType[source.Failures](err); is {
		return nil, failures[0] // No later pass will try again.
	} else if err != nil {
		return nil, err
	}
	p.fixFutureDates(time.Now())
	slices.SortStableFunc(p.runs, func(a, b *run) int { return a.Started.Compare(b.Started) })
	for _, r := range p.runs {
		r.judged.Shown = p.homes.Expand(r.judged.Shown)
	}
	p.groupNames()
	p.place()
	return p, nil
}

// fixFutureDates moves the runs that are dated in the future, as the server does.
func (p *Project) fixFutureDates(now time.Time) {
	var newest ci.Dated
	var moved []*run
	var future, trusted []ci.Dated
	for _, r := range p.runs {
		dated := ci.Dated{Job: r.Job, Build: r.Build, Started: r.Started, FirstSeen: now}
		if r.Started.Sub(now) > ci.ClockSlack {
			moved, future = append(moved, r), append(future, dated)
		} else if trusted = append(trusted, dated); r.Started.After(newest.Started) {
			newest = dated
		}
	}
	for i, start := range ci.Redate(future, trusted, newest) {
		moved[i].Started, moved[i].judged.Started = start, start
	}
}

func (p *Project) add(delivery *ci.Delivery) {
	r := &run{Run: delivery.Run.ResolveRef()}
	r.judged = verdict.Run{Coverage: verdict.Coverage{Result: r.Result}, Started: r.Started, Code: r.Code(), Change: r.Change()}
	fail := func(test int32, attempt ci.Attempt) {
		r.judged.Failures = append(r.judged.Failures, verdict.Failure{Test: test, CutOff: attempt.CutOff})
		r.signatures = append(r.signatures, cluster.Sign(ci.TestFamily(attempt.Suite, attempt.Test), attempt.Text))
	}
	passed, unreadable, unfinished, listed := map[int32]bool{}, false, false, false
	for _, report := range delivery.Reports {
		if report.Problem != "" {
			unreadable, p.Unreadable = true, append(p.Unreadable, fmt.Sprintf("%s in %s: %s", report.Path, r.Location, report.Problem))
		}
		unfinished = unfinished || report.Unfinished != ""
		p.homes.Add(report.SuiteHomes)
		quiet := report.PassesUnlisted && report.Problem == ""
		if quiet {
			r.judged.PassesUnlisted, r.judged.Shown = true, ci.JoinSuites(r.judged.Shown, report.Shown)
		}
		var failed []int32
		places, names := identity.NewPlaces(r.Namespace(), r.Build), make([]int32, 0, len(report.Attempts))
		for _, attempt := range report.Attempts {
			if attempt.Cached {
				r.judged.Replayed = true
				continue
			}
			test := p.idOf(verdict.Test{Suite: attempt.Suite, Name: attempt.Test, Setup: attempt.Setup}, places.Of(attempt.Origin), r)
			if names = append(names, test); attempt.Status == ci.Failed {
				failed = append(failed, test)
			}
			if attempt.Status == ci.Skipped {
				r.judged.Skipped = append(r.judged.Skipped, test)
				continue
			}
			listed = listed || !quiet && attempt.Status == ci.Passed
			if r.judged.Ran = append(r.judged.Ran, test); attempt.Status == ci.Failed {
				fail(test, attempt)
			} else {
				passed[test] = true
			}
		}
		r.listings = append(r.listings, listing{report.Format, names, failed})
	}
	if listed && r.judged.PassesUnlisted {
		r.judged.Shown += ci.ListedSuites
	}
	r.judged.Periodic, r.judged.Unreadable = r.Kind == ci.Periodic, unreadable
	slices.Sort(r.judged.Ran)
	r.judged.Ran = slices.Compact(r.judged.Ran)
	r.judged.Size = len(r.judged.Ran)
	stood := false
	for i, failure := range r.judged.Failures {
		r.judged.Failures[i].Flaked, stood = passed[failure.Test], stood || !passed[failure.Test]
	}
	if r.Result == ci.Failure && !stood && (delivery.LogExcerpt != "" || len(r.judged.Failures) == 0 && !unreadable && !unfinished) {
		r.judged.JobFailure = true
		fail(p.idOf(verdict.Test{Suite: r.Job, Name: ci.JobLevelTest, JobLevel: true}, identity.Place{}, r), ci.Attempt{Suite: r.Job, Test: ci.JobLevelTest, Text: delivery.LogExcerpt})
	}
	p.runs = append(p.runs, r)
}

// place numbers the clusters in the order of their first failures.
func (p *Project) place() {
	index, ids := cluster.NewIndex(), map[cluster.Hash]int64{}
	for _, r := range p.runs {
		for i, signature := range r.signatures {
			leader := index.Place(signature).Leader
			if ids[leader] == 0 {
				ids[leader] = int64(len(ids) + 1)
				p.founders[ids[leader]] = signature
			}
			p.spread[ids[leader]] = p.spread[ids[leader]] || signature.Test != p.founders[ids[leader]].Test
			r.judged.Failures[i].Cluster, r.judged.Failures[i].Generic = ids[leader], p.founders[ids[leader]].Generic
		}
		r.signatures = nil
	}
}
