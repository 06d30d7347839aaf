package query

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/text/redact"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/search"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Found is what a search leads to, the likeliest first in each list.
type Found struct {
	Runs []historydb.Run
	// Issues may be pull requests too. Pull is the number of one that only its runs know of.
	Issues   []issuedb.Issue
	Pull     int
	Clusters []clusterdb.Cluster
	Tests    []triage.Test
	Jobs     []historydb.Job
}

const maxFound = 10

var issueReference = regexp.MustCompile(`^(?:#|([\w.-]+/[\w.-]+)#|https?://[^/]+/([\w.-]+/[\w.-]+)/(?:issues|pull)/)?(\d{1,9})(?:[/#?].*)?$`)

var wholeAddress = regexp.MustCompile(`^\w+://`)

// Find takes the name of a test or a job, an error, the address or id of a build, or the number or address of an issue.
func (q *Reader) Find(ctx context.Context, project store.Project, text string) (found Found, err error) {
	text = strings.TrimSpace(text)
	switch reference, isWord := issueReference.FindStringSubmatch(text), !strings.ContainsAny(text, " \t\n"); {
	case text == "":
		return found, nil
	case reference != nil:
		return q.findNumber(ctx, project, reference[1]+reference[2], reference[3], text == reference[3])
	case isWord && strings.Contains(text, "://"):
		// A name may hold an address, as in test_connect[postgres://db].
		if found, err = q.findAddress(ctx, project, text); err != nil || len(found.Runs)+len(found.Jobs) > 0 || wholeAddress.MatchString(text) {
			return found, err
		}
	case isWord:
		if found.Runs, err = historydb.RunsOfBuild(ctx, q.Store, project.ID, triage.Build{ID: text}, "", maxFound); err != nil {
			return found, err
		}
	}
	var errs [4]error
	// No name is this long, so a longer text is a pasted failure.
	if len(text) < 500 {
		found.Tests, errs[1] = q.TestsNamed(ctx, project.ID, text, maxFound)
		found.Jobs, errs[2] = historydb.JobsNamed(ctx, q.Store, project.ID, text, maxFound)
		found.Issues, errs[3] = issuedb.Issues(ctx, q.Store, project.ID, issuedb.IssueFilter{Query: `"` + strings.ReplaceAll(text, `"`, " ") + `"`, Limit: maxFound})
	}
	found.Clusters, errs[0] = q.findClusters(ctx, project, text, len(found.Tests) == 0)
	if len(text) < 500 && len(found.Runs)+len(found.Tests)+len(found.Jobs)+len(found.Issues)+len(found.Clusters) == 0 {
		// Its words may be apart, or be a search of issues with filters. A text that is no valid search is no error here.
		if found.Issues, err = issuedb.Issues(ctx, q.Store, project.ID, issuedb.IssueFilter{Query: text, Limit: maxFound}); !errors.As(err, new(*search.Error)) {
			errs[3] = errors.Join(errs[3], err)
		}
	}
	return found, errors.Join(errs[:]...)
}

func (q *Reader) findNumber(ctx context.Context, project store.Project, repo, digits string, mayBeBuild bool) (found Found, err error) {
	number, _ := strconv.Atoi(digits) // Nine digits always fit.
	if found.Issues, err = issuedb.IssuesNumbered(ctx, q.Store, project.ID, repo, number); err != nil {
		return found, err
	}
	runs, err := historydb.PullRuns(ctx, q.Store, project.ID, repo, number, 1)
	if len(runs) > 0 && !slices.ContainsFunc(found.Issues, func(i issuedb.Issue) bool { return i.PullRequest }) {
		found.Pull = number
	}
	if err == nil && mayBeBuild {
		found.Runs, err = historydb.RunsOfBuild(ctx, q.Store, project.ID, triage.Build{ID: digits}, "", maxFound)
	}
	return found, err
}

func (q *Reader) findAddress(ctx context.Context, project store.Project, address string) (found Found, err error) {
	linked := triage.ReadLink(address)
	if len(linked.Builds) == 0 && len(linked.Jobs) > 0 {
		for _, name := range []string{linked.Jobs[0], triage.ResolveJobs(linked.Jobs, nil)[0]} {
			if found.Jobs, err = historydb.JobsNamed(ctx, q.Store, project.ID, name, maxFound); err != nil || len(found.Jobs) > 0 {
				break
			}
		}
		return found, err
	}
	found.Runs, err = historydb.RunsOfBuild(ctx, q.Store, project.ID, append(linked.Builds, triage.Build{})[0], address, maxFound)
	return found, err
}

// findClusters tries the text as a part of a failure and, if it may be pasted, as a whole one and as a log that holds one.
func (q *Reader) findClusters(ctx context.Context, project store.Project, text string, mayBePasted bool) ([]clusterdb.Cluster, error) {
	ids, err := q.ClustersContaining(ctx, project.ID, text, maxFound)
	if err == nil && len(ids) == 0 && mayBePasted && len(strings.Fields(text)) > 2 {
		text = redact.Text(text)
		if ids, err = q.PeekClusters(ctx, project.ID, []cluster.Signature{cluster.Sign("", text)}); err == nil && ids[0] == 0 {
			ids, err = q.ClustersLike(ctx, project.ID, text)
		}
	}
	var clusters []clusterdb.Cluster
	for _, id := range ids[:min(len(ids), maxFound)] {
		found, err := clusterdb.GetCluster(ctx, q.Store, project.ID, id)
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, found)
	}
	return clusters, err
}

// TestsNamed lists the tests with a spelling that holds part: an exact one first, then those that have failed.
func (q *Reader) TestsNamed(ctx context.Context, projectID int32, part string, limit int) ([]triage.Test, error) {
	catalog, err := q.catalog(ctx, projectID)
	if err != nil {
		return nil, err
	}
	forms := q.Store.NamesOf(projectID).Forms(part)
	named := catalog.namedAny(forms)
	if len(named) == 0 {
		return []triage.Test{}, nil
	}
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return nil, err
	}
	selection, err := q.selection(ctx, scope)
	troubled, wanted := map[int32]int{}, compact.NewSet(named)
	selection.Spells(compact.Forever-1, compact.Forever-1, func(_ *tally.Part, state *compact.State) {
		if wanted.Has(state.Test) {
			troubled[state.Test] = 1
		}
	})
	// Inexact, then untroubled, then the name's length and the id share one integer.
	ranks := make([]uint64, len(named))
	for i, id := range named {
		name := catalog.test(id).Name
		if ranks[i] = uint64(1-troubled[id])<<62 | uint64(utf8.RuneCountInString(name))<<32 | uint64(id); !strings.EqualFold(name, forms[len(forms)-1]) {
			ranks[i] |= 1 << 63
		}
	}
	slices.Sort(ranks)
	tests := make([]triage.Test, min(len(ranks), limit))
	for i := range tests {
		test := catalog.test(int32(ranks[i]))
		tests[i] = triage.Test{ID: int32(ranks[i]), Suite: test.Suite, Name: test.Name, Origin: test.Origin, JobLevel: test.JobLevel}
	}
	return tests, err
}

// ClustersContaining lists the ids of the clusters whose title or an example holds part, newest first.
func (q *Reader) ClustersContaining(ctx context.Context, projectID int32, part string, limit int) ([]int64, error) {
	ids, err := q.clustersContaining(ctx, projectID, part, false)
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids[:min(len(ids), limit)], err
}

// ClustersLike lists the clusters that most of a pasted text's error could be, the likeliest first.
func (q *Reader) ClustersLike(ctx context.Context, projectID int32, text string) ([]int64, error) {
	patterns, err := q.cachesOf(projectID).patterns.Current(ctx, cache.Loader[string, *triage.Patterns]{
		Version: func(ctx context.Context) (string, error) { return clusterdb.PatternsVersion(ctx, q.Store, projectID) },
		Update: func(ctx context.Context, _ *triage.Patterns, _, _ string) (*triage.Patterns, error) {
			clusters, err := clusterdb.Patterns(ctx, q.Store, projectID)
			return triage.NewPatterns(clusters), err
		},
	})
	if err != nil {
		return nil, err
	}
	return patterns.Like(text), nil
}
