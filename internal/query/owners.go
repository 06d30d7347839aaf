package query

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/verdict/owners"
	"github.com/flakeline/flakeline/internal/verdict/suspect"
)

// Owners returns a finder of the owners of the project's tests.
func (q *Reader) Owners(ctx context.Context, projectID int32) (*owners.Finder, error) {
	setting, _, err := q.Store.OwnersSetting(ctx, projectID)
	return owners.NewFinder(setting), err
}

// OwnerLoad is what is on one owner's plate.
type OwnerLoad struct {
	Owner string
	// Broken and Flaky count a test once. The other two count it in each job.
	Broken, Flaky                   int
	BrokenInEachJob, FlakyInEachJob int
	OpenIssues                      int
}

// OwnerLoads lists the owners of the tests that WorstTests lists in a scope and of the open issues, the most troubled first.
func (q *Reader) OwnerLoads(ctx context.Context, scope historydb.Scope) ([]OwnerLoad, error) {
	census, err := q.census(ctx, scope)
	if err != nil {
		return nil, err
	}
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	issues, err := issuedb.OpenIssuesByOwner(ctx, q.Store, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	loads := map[string]*OwnerLoad{}
	for owner, open := range issues {
		loads[owner] = &OwnerLoad{Owner: owner, OpenIssues: open}
	}
	ownersOf, err := q.testOwners(ctx, scope.ProjectID, catalog)
	if err != nil {
		return nil, err
	}
	for test, jobs := range census.Tests() {
		for _, owner := range ownersOf(test) {
			load, broken, flaky := loads[owner], int(jobs.Broken), int(jobs.Flaky)
			if load == nil {
				load = &OwnerLoad{Owner: owner}
				loads[owner] = load
			}
			*load = OwnerLoad{owner, load.Broken + min(broken, 1), load.Flaky + min(flaky, 1), load.BrokenInEachJob + broken, load.FlakyInEachJob + flaky, load.OpenIssues}
		}
	}
	var all []OwnerLoad
	for _, load := range loads {
		all = append(all, *load)
	}
	return slices.SortedFunc(slices.Values(all), func(a, b OwnerLoad) int {
		return cmp.Or(b.Broken-a.Broken, b.Flaky-a.Flaky, b.OpenIssues-a.OpenIssues, cmp.Compare(a.Owner, b.Owner))
	}), nil
}

// Suspects are the pull requests merged between a broken test's last good and first bad build.
type Suspects struct {
	Pulls []suspect.Pull
	// Partial means that only the latest part of a long range was read.
	Partial bool
	// Problem is why GitHub could not say.
	Problem string
}

// AddOwners fills in the tests' Owned and Suspects. Those are ranked by the failure in the first bad build.
func (q *Reader) AddOwners(ctx context.Context, projectID int32, tests []JobTest) error {
	finder, err := q.Owners(ctx, projectID)
	if err != nil {
		return err
	}
	ranges := map[historydb.CommitRange]*historydb.StoredRange{}
	for i, test := range tests {
		tests[i].Owned = finder.Of(test.Suite, test.Name, test.File)
		r := historydb.CommitRange{Repo: test.FirstBad.Repo, Base: test.LastGood.Commit, Head: test.FirstBad.Commit}
		if test.State != ci.Broken || r.Base == "" || ci.SameCommit(r.Base, r.Head) {
			continue
		}
		if _, asked := ranges[r]; !asked {
			stored, err := historydb.GetRange(ctx, q.Store, projectID, r)
			if ranges[r] = nil; err == nil {
				ranges[r] = &stored
			} else if !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		stored := ranges[r]
		if stored == nil {
			continue
		}
		failures, err := historydb.RunFailures(ctx, q.Store, test.FirstBad.RunID, test.TestID, 0, 1)
		if err != nil {
			return err
		}
		var text string
		if len(failures) > 0 {
			text = failures[0].Text
		}
		tests[i].Suspects = &Suspects{suspect.Rank(stored.Merges.Pulls, text), stored.Merges.Partial, stored.Problem}
	}
	return nil
}
