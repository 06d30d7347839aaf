package store

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/triage"
)

// RunsOfBuild lists the runs that have a build's id or, if it is not empty, that address.
func (s *Store) RunsOfBuild(ctx context.Context, projectID int32, build triage.Build, address string, limit int) ([]Run, error) {
	runs, err := queryAll[Run](ctx, s.pool, selectRuns+`
		WHERE r.project_id = $1 AND r.build = $2 AND $3 IN ('', r.ci_job) AND ($4 = '' OR r.url LIKE '%/' || $4)
		ORDER BY r.result = 'success', r.started DESC, r.id LIMIT $5`, projectID, s.StoredName(projectID, build.ID), s.StoredName(projectID, build.Job), build.ActionsJob, limit)
	if err != nil || len(runs) > 0 || address == "" {
		return runs, err
	}
	return queryAll[Run](ctx, s.pool, selectRuns+`
		WHERE r.project_id = $1 AND rtrim($2, '/') IN (rtrim(r.url, '/'), rtrim(r.location, '/')) ORDER BY r.id LIMIT $3`, projectID, s.StoredName(projectID, address), limit)
}

// IssuesNumbered lists the issues and pull requests that have a number. An empty repo stands for any.
func (s *Store) IssuesNumbered(ctx context.Context, projectID int32, repo string, number int) ([]Issue, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT `+issueColumns+` FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND lower($2) IN ('', lower(r.name)) AND i.number = $3 ORDER BY r.name`, projectID, storable(repo), number)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Issue, error) { return scanIssue(row) })
}

// TestsNamed lists the tests with a spelling that holds part: an exact one first, then those that have failed.
func (s *Store) TestsNamed(ctx context.Context, projectID int32, part string, limit int) ([]triage.Test, error) {
	book, err := s.testBook(ctx, projectID)
	if err != nil {
		return nil, err
	}
	forms := s.namesOf(projectID).forms(part)
	named := book.namedAny(forms)
	if len(named) == 0 {
		return []triage.Test{}, nil
	}
	scope, err := s.Scope(ctx, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return nil, err
	}
	selection, err := s.selection(ctx, scope)
	troubled, wanted := map[int32]int{}, tally.NewSet(named)
	selection.Spells(tally.Forever-1, tally.Forever-1, func(_ *tally.Part, state *tally.State) {
		if wanted.Has(state.Test) {
			troubled[state.Test] = 1
		}
	})
	// Inexact, then untroubled, then the name's length and the id share one integer.
	ranks := make([]uint64, len(named))
	for i, id := range named {
		name := book.test(id).Name
		if ranks[i] = uint64(1-troubled[id])<<62 | uint64(utf8.RuneCountInString(name))<<32 | uint64(id); !strings.EqualFold(name, forms[len(forms)-1]) {
			ranks[i] |= 1 << 63
		}
	}
	slices.Sort(ranks)
	tests := make([]triage.Test, min(len(ranks), limit))
	for i := range tests {
		test := book.test(int32(ranks[i]))
		tests[i] = triage.Test{ID: int32(ranks[i]), Suite: test.Suite, Name: test.Name, Origin: test.Origin, JobLevel: test.JobLevel}
	}
	return tests, err
}

// JobsNamed lists the jobs with a name or a TestGrid tab that holds part.
func (s *Store) JobsNamed(ctx context.Context, projectID int32, part string, limit int) ([]Job, error) {
	return queryAll[Job](ctx, s.pool, `
		SELECT h.id, j.name, h.branch, h.presubmit FROM jobs j JOIN histories h ON h.job_id = j.id
		WHERE j.id IN (SELECT job_id FROM job_names WHERE project_id = $1 AND name ILIKE ANY($2)) ORDER BY length(j.name), j.name, h.id LIMIT $3`,
		projectID, mapped(s.namesOf(projectID).forms(part), containing), limit)
}

// ClustersHolding lists the ids of the clusters whose title or an example holds part, newest first.
func (s *Store) ClustersHolding(ctx context.Context, projectID int32, part string, limit int) ([]int64, error) {
	ids, err := s.clustersHolding(ctx, projectID, part, false)
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids[:min(len(ids), limit)], err
}

// Patterns lists the project's clusters, as far as a comparison of words needs them.
func (s *Store) Patterns(ctx context.Context, projectID int32) ([]triage.Cluster, error) {
	return queryAll[triage.Cluster](ctx, s.pool, `SELECT id, pattern, generic FROM clusters WHERE project_id = $1 AND successor_id IS NULL ORDER BY id`, projectID)
}

// heldPatterns are a project's patterns, for as long as its clusters have that version.
type heldPatterns struct {
	mutex    sync.Mutex
	version  string
	patterns *triage.Patterns
}

type patternsKey int32

// ClustersLike lists the clusters that most of a pasted text's error could be, the likeliest first.
func (s *Store) ClustersLike(ctx context.Context, projectID int32, text string) ([]int64, error) {
	held := s.Shared(patternsKey(projectID), func() any { return &heldPatterns{} }).(*heldPatterns)
	held.mutex.Lock()
	defer held.mutex.Unlock()
	var version string
	err := s.pool.QueryRow(ctx, `
		SELECT (count(*), sum(id), sum(hashtext(pattern)))::text FROM clusters WHERE project_id = $1 AND successor_id IS NULL`, projectID).Scan(&version)
	if err != nil {
		return nil, err
	}
	if version != held.version {
		clusters, err := s.Patterns(ctx, projectID)
		if err != nil {
			return nil, err
		}
		held.version, held.patterns = version, triage.NewPatterns(clusters)
	}
	return held.patterns.Like(text), nil
}
