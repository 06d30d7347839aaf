package store

import (
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/text/glob"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// Choice keeps what matches With and drops what matches Without. Each is a list of patterns with commas
// between. A pattern with * or ? must match the whole name, and any other a part of it, in any letter case.
type Choice struct{ With, Without string }

// Narrowing chooses among the failures of a scope. An owner or a branch is always matched whole.
type Narrowing struct{ Jobs, Branches, Tests, Owners Choice }

// Unowned stands for the owner of tests that have none.
const Unowned = "none"

func (c Choice) matcher(stored redactor, whole bool) func(names ...string) bool {
	compile := func(list string) (patterns []func(string) bool) {
		var forms []string
		for written := range strings.SplitSeq(storable(list), ",") {
			forms = append(forms, written, stored.key.Glob(written))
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
		fits := func(matches func(string) bool) bool {
			return slices.ContainsFunc(names, func(name string) bool { return matches(strings.ToLower(name)) })
		}
		return (with == nil || slices.ContainsFunc(with, fits)) && !slices.ContainsFunc(without, fits)
	}
}

// Narrow returns the part of a scope that a narrowing chooses. Tests and owners narrow only what is made of failures.
func (s *Store) Narrow(ctx context.Context, scope Scope, n Narrowing) (Scope, error) {
	stored := s.namesOf(scope.ProjectID)
	if n.Jobs != (Choice{}) || n.Branches != (Choice{}) {
		histories, err := queryAll[Job](ctx, s.pool, `
			SELECT h.id, j.name, h.branch, h.presubmit FROM histories h JOIN jobs j ON j.id = h.job_id
			WHERE h.project_id = @project AND (@histories::int[] IS NULL OR h.id = ANY(@histories))`, scope.args(nil))
		if err != nil {
			return scope, err
		}
		job, branch := n.Jobs.matcher(stored, false), n.Branches.matcher(stored, true)
		scope.histories = []int32{}
		for _, h := range histories {
			if job(h.Name) && branch(h.Branch) {
				scope.histories = append(scope.histories, h.ID)
			}
		}
	}
	if n.Tests == (Choice{}) && n.Owners == (Choice{}) {
		return scope, nil
	}
	// A scope may also show the recovery of a test that failed in the day before it.
	earlier := scope
	earlier.From = scope.From.AddDate(0, 0, -1)
	selection, err := s.selection(ctx, earlier)
	if err != nil {
		return scope, err
	}
	book, err := s.testBook(ctx, scope.ProjectID)
	if err != nil {
		return scope, err
	}
	ownersOf, err := s.testOwners(ctx, scope.ProjectID, book)
	if err != nil {
		return scope, err
	}
	test, owner := n.Tests.matcher(stored, false), n.Owners.matcher(stored, true)
	scope.tests = []int32{}
	for _, id := range sortedSet(append(selection.FailedTests(), selection.BrokenTests()...)) {
		t := book.test(id)
		if (n.Tests == Choice{} || test(t.Name, t.Suite+" "+t.Name)) && (n.Owners == Choice{} || owner(ownersOf(id)...)) {
			scope.tests = append(scope.tests, id)
		}
	}
	return scope, err
}

func ownersOrNone(finder *owners.Finder, test verdict.Test) []string {
	if found := finder.Of(test.Suite, test.Name, test.File).Owners; len(found) > 0 {
		return found
	}
	return []string{Unowned}
}

type namedTest struct {
	ID          int32
	Suite, Name string
}

// OfTest returns the part of a scope that holds one test's failures.
func (s Scope) OfTest(id int32) Scope {
	s.tests = []int32{id}
	return s
}

// among keeps those of a scope's tests that are among some sorted ones.
func (s Scope) among(tests []int32) Scope {
	if s.tests != nil {
		tests = among(s.tests, tests)
	}
	s.tests = append([]int32{}, tests...)
	return s
}

// orTest is among for one test, or with 0 for all.
func (s Scope) orTest(id int32) Scope {
	if id == 0 {
		return s
	}
	return s.among([]int32{id})
}

// Freeze keeps the failures that are stored later out of a scope, so that ranks hold from page to page.
// With a through of 0 it freezes the scope as it is now, and returns the value to pass for the next page.
func (s *Store) Freeze(ctx context.Context, scope Scope, through int64) (Scope, int64, error) {
	var err error
	if through == 0 {
		err = s.pool.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM attempts`).Scan(&through)
	}
	scope.through = through
	return scope, through, err
}
