package query

import (
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/text/glob"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// Choice keeps what matches With and drops what matches Without. Each is a list of patterns with commas
// between. A pattern with * or ? must match the whole name, and any other a part of it, in any letter case.
type Choice struct{ With, Without string }

// Narrowing chooses among the failures of a scope. An owner or a branch is always matched whole.
type Narrowing struct{ Jobs, Branches, Tests, Owners Choice }

// matcher takes names in lower case.
func (c Choice) matcher(stored store.Names, whole bool) func(names ...string) bool {
	compile := func(list string) (patterns []func(string) bool) {
		var forms []string
		for written := range strings.SplitSeq(store.Storable(list), ",") {
			forms = append(forms, written, stored.Key.Glob(written))
		}
		for _, pattern := range slices.Compact(forms) {
			switch pattern = strings.ToLower(strings.TrimSpace(pattern)); {
			case pattern == "":
			case glob.HasWildcard(pattern):
				patterns = append(patterns, glob.Compile(pattern).Match)
			case whole:
				patterns = append(patterns, func(name string) bool { return name == pattern })
			default:
				patterns = append(patterns, func(name string) bool { return strings.Contains(name, pattern) })
			}
		}
		return patterns
	}
	with, without := compile(c.With), compile(c.Without)
	return func(names ...string) bool {
		fits := func(matches func(string) bool) bool { return slices.ContainsFunc(names, matches) }
		return (with == nil || slices.ContainsFunc(with, fits)) && !slices.ContainsFunc(without, fits)
	}
}

// Narrow returns the part of a scope that a narrowing chooses. Tests and owners narrow only what is made of failures and states.
func (q *Reader) Narrow(ctx context.Context, scope historydb.Scope, n Narrowing) (historydb.Scope, error) {
	stored := q.Store.NamesOf(scope.ProjectID)
	if n.Jobs != (Choice{}) || n.Branches != (Choice{}) {
		histories, err := historydb.JobsIn(ctx, q.Store, scope)
		if err != nil {
			return scope, err
		}
		job, branch := n.Jobs.matcher(stored, false), n.Branches.matcher(stored, true)
		scope.Histories = []int32{}
		for _, h := range histories {
			if job(strings.ToLower(h.Name)) && branch(strings.ToLower(h.Branch)) {
				scope.Histories = append(scope.Histories, h.ID)
			}
		}
	}
	if n.Tests == (Choice{}) && n.Owners == (Choice{}) {
		return scope, nil
	}
	// A scope may also show the recovery of a test that failed in the day before it.
	earlier := scope
	earlier.From = scope.From.AddDate(0, 0, -1)
	selection, err := q.selection(ctx, earlier)
	if err != nil {
		return scope, err
	}
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err != nil {
		return scope, err
	}
	ownersOf, err := q.testOwners(ctx, scope.ProjectID, catalog)
	if err != nil {
		return scope, err
	}
	test, owner := n.Tests.matcher(stored, false), n.Owners.matcher(stored, true)
	// Most tests share their owners with many others.
	var lastOwners []string
	var lastFit bool
	scope.Tests = slices.DeleteFunc(selection.TroubledTests(), func(id int32) bool {
		if n.Tests != (Choice{}) && !test(catalog.lowerNames(id)) {
			return true
		} else if n.Owners == (Choice{}) {
			return false
		}
		if owners := ownersOf(id); lastOwners == nil || !slices.Equal(owners, lastOwners) {
			lastOwners, lastFit = owners, owner(lists.Map(owners, strings.ToLower)...)
		}
		return !lastFit
	})
	return scope, nil
}

func ownersOrNone(finder *owners.Finder, test verdict.Test) []string {
	if found := finder.Of(test.Suite, test.Name, test.File).Owners; len(found) > 0 {
		return found
	}
	return []string{issuedb.Unowned}
}
