package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/triage/search"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	// MaxSearchBytes is the longest text that can be searched for.
	MaxSearchBytes = 4 << 20
	// MaxFound is the most of one kind that a search lists. Runs, jobs and changes are counted up to it.
	MaxFound = 1000
	// No name or title is this long, so a longer text is a paste.
	maxTyped = 2000
	// The issues have a list of their own.
	maxFoundIssues = 10
)

// ErrSearchTooLong refuses a text over MaxSearchBytes.
var ErrSearchTooLong = fmt.Errorf("a search takes %d MB at most: paste the part of the log around the failure", MaxSearchBytes>>20)

// Found is what a search leads to, the likeliest first in each list.
type Found struct {
	Runs []historydb.Run
	// Issues may be pull requests too. Pulls are those that only their runs know of.
	Issues []issuedb.Issue
	Pulls  []pasted.Reference
	// Changes are the entries of releases that list Reference.
	Changes   []releasedb.Change
	Reference pasted.Reference
	Clusters  []FoundCluster
	Tests     []FoundTest
	Jobs      []historydb.Job
	Totals    Totals
	// IssueQuery is the search that lists all of Issues, if they were found by their words.
	IssueQuery string
	// IssuesInWords is how many of Issues, at their end, have the text only inside longer words.
	IssuesInWords int
	// Sure is the kind whose first item is the one answer, or empty.
	Sure Kind
	Hint search.Hint
	// Since is zero unless the failures before it were left out.
	Since time.Time
}

// Kind names a list of Found.
type Kind string

// The kinds.
const (
	RunKind     Kind = "runs"
	IssueKind   Kind = "issues"
	PullKind    Kind = "pull"
	ChangeKind  Kind = "changes"
	ClusterKind Kind = "clusters"
	TestKind    Kind = "tests"
	JobKind     Kind = "jobs"
)

// Totals count all that matches, listed or not.
type Totals struct{ Runs, Issues, Changes, Clusters, Tests, Jobs int }

// Total counts the results of all kinds.
func (f Found) Total() int {
	t := f.Totals
	return t.Runs + t.Issues + t.Changes + t.Clusters + t.Tests + t.Jobs + len(f.Pulls)
}

// FoundCluster is a cluster, and how a text matches it.
type FoundCluster struct {
	clusterdb.Sighted
	Grade pasted.Grade
}

// Find takes the name of a test or a job, an error or a log, the address or id of a build, or the number or address of
// an issue or a pull request. It lists up to limit of each kind.
func (q *Reader) Find(ctx context.Context, project store.Project, text string, limit int) (Found, error) {
	return q.find(ctx, project, text, limit, q.wholeRange)
}

// FindRecent is Find without the failures that are too many to keep in memory, unless nothing else has the text.
func (q *Reader) FindRecent(ctx context.Context, project store.Project, text string, limit int) (Found, error) {
	found, err := q.find(ctx, project, text, limit, q.recentRange)
	isNear := func(c FoundCluster) bool { return c.Grade >= pasted.Holding }
	if err != nil || found.Since.IsZero() || found.Totals.Tests+found.Totals.Jobs > 0 || slices.ContainsFunc(found.Clusters, isNear) {
		return found, err
	}
	return q.Find(ctx, project, text, limit)
}

// rangeFinder gives the failures of a project to search.
type rangeFinder func(context.Context, int32) (searchRange, error)

// FindNamed is Find for only what a text is the number, id or address of.
func (q *Reader) FindNamed(ctx context.Context, project store.Project, text string) (Found, error) {
	text, err := searchable(text)
	if err != nil || text == "" {
		return Found{}, err
	}
	found, _, err := q.findNamed(ctx, project, text)
	return found, err
}

func searchable(text string) (string, error) {
	if len(text) > MaxSearchBytes {
		return "", ErrSearchTooLong
	}
	return strings.TrimSpace(strings.TrimPrefix(store.Storable(text), "\ufeff")), nil
}

func (q *Reader) find(ctx context.Context, project store.Project, text string, limit int, rangeOf rangeFinder) (Found, error) {
	text, err := searchable(text)
	if err != nil || text == "" {
		return Found{}, err
	}
	found, isNamed, err := q.findNamed(ctx, project, text)
	if err != nil {
		return found, err
	}
	found.Totals = Totals{len(found.Runs), len(found.Issues), len(found.Changes), len(found.Clusters), len(found.Tests), len(found.Jobs)}
	if isNamed && found.Total() > 0 {
		found.Sure = found.onlyKind()
	} else if err = q.findText(ctx, project.ID, text, limit, rangeOf, &found); isNamed {
		// What merely mentions a number or an address is not the thing itself. An error may be an address, though.
		if found.Sure != TestKind && found.Sure != ClusterKind || !strings.Contains(text, "/") {
			found.Sure = ""
		}
	}
	if found.Hint.Problem != "" {
		found.Sure = ""
	}
	found.Runs, found.Jobs, found.Changes = found.Runs[:min(len(found.Runs), limit)], found.Jobs[:min(len(found.Jobs), limit)], found.Changes[:min(len(found.Changes), limit)]
	return found, err
}

// onlyKind is that of the only result. The entries of releases do not compete with the pull request that they list.
func (f Found) onlyKind() Kind {
	if f.Total() == f.Totals.Changes && f.Total() > 0 && !slices.ContainsFunc(f.Changes, func(c releasedb.Change) bool { return c.Repo != f.Changes[0].Repo }) {
		return ChangeKind
	}
	others := f.Total()
	if len(f.Issues) == 1 && !slices.ContainsFunc(f.Changes, func(c releasedb.Change) bool { return c.Repo != f.Issues[0].Repo }) {
		others -= f.Totals.Changes
	}
	t := f.Totals
	for kind, count := range map[Kind]int{RunKind: t.Runs, IssueKind: t.Issues, PullKind: len(f.Pulls), ClusterKind: t.Clusters, TestKind: t.Tests, JobKind: t.Jobs} {
		if others == 1 && count > 0 {
			return kind
		}
	}
	return ""
}

func (q *Reader) findText(ctx context.Context, projectID int32, text string, limit int, rangeOf rangeFinder, found *Found) error {
	var tests testsFound
	var clusters []pasted.ClusterMatch
	var sureCluster bool
	err := Together(ctx, func(ctx context.Context) (err error) {
		tests, err = q.findTests(ctx, projectID, text, limit)
		return err
	}, func(ctx context.Context) error {
		searched, err := rangeOf(ctx, projectID)
		if found.Since = searched.since(); err == nil {
			clusters, sureCluster, err = q.matchClusters(ctx, searched, text)
		}
		return err
	}, func(ctx context.Context) (err error) {
		if len(text) < maxTyped {
			found.Jobs, err = historydb.JobsNamed(ctx, q.Store, projectID, text, MaxFound)
		}
		return err
	})
	if err != nil {
		return err
	}
	if tests.alone { // A name is not an error, however like one it looks.
		clusters = slices.DeleteFunc(clusters, func(m pasted.ClusterMatch) bool { return m.Grade == pasted.Similar })
	}
	found.Tests, found.Totals.Tests, found.Totals.Clusters, found.Totals.Jobs = tests.tests, tests.total, len(clusters), len(found.Jobs)
	if found.Clusters, err = q.describeMatches(ctx, projectID, clusters[:min(len(clusters), limit)]); err != nil {
		return err
	}
	var best pasted.Grade
	if len(clusters) > 0 {
		best = clusters[0].Grade
	}
	others, issuesAsWords := found.Total(), false
	if issuesAsWords, err = q.findIssues(ctx, projectID, text, min(limit, maxFoundIssues), others == len(clusters) && best <= pasted.Similar, found); err != nil {
		return err
	}
	// Issues that merely mention a text do not compete with the cluster, test or job that it is.
	switch isOneLine := !strings.Contains(text, "\n") && len(text) < maxTyped; {
	case tests.alone && best != pasted.Whole && len(found.Runs) == 0, tests.named && isOneLine && best < pasted.Part:
		found.Sure = TestKind
	case sureCluster && others == len(clusters), sureCluster && (best >= pasted.Part || tests.total == 1 && clusters[0].IsMost()) && !tests.alone && !tests.holds && len(found.Jobs)+len(found.Runs) == 0:
		found.Sure = ClusterKind
	case others == 1 && tests.holds && !tests.tests[0].InWord:
		found.Sure = TestKind
	case others == 1 && len(found.Jobs) == 1 && pasted.HasWord(found.Jobs[0].Name, text):
		found.Sure = JobKind
	case others == 1 && len(found.Runs) == 1:
		found.Sure = RunKind
	case others == 0 && found.Totals.Issues == 1 && issuesAsWords:
		found.Sure = IssueKind
	}
	return nil
}

// findIssues takes a text with filters as a search of issues, and any other as a phrase.
// With loosely, a phrase that no issue has is tried as words apart, and then as a failure to take the error from.
func (q *Reader) findIssues(ctx context.Context, projectID int32, text string, limit int, loosely bool, found *Found) (asWords bool, err error) {
	parsed, bad := search.Parse(text)
	isShort := len(text) < maxTyped && len(strings.Fields(text)) < 8
	queries := []string{`"` + strings.NewReplacer(`"`, " ", "“", " ", "”", " ").Replace(text) + `"`}
	if bad == nil && (parsed.Filtered || !strings.ContainsAny(text, " \t\r\n") && text[0] != '-') {
		queries = []string{text}
	} else if bad == nil && loosely {
		queries = append(queries, text)
	}
	asTyped := len(queries)
	if loosely && !parsed.Filtered && len(text) < maxGuessed {
		queries = append(queries, pasted.Phrase(text))
	}
	for at, query := range queries {
		if query == "" || len(query) > maxTyped {
			continue
		}
		matches, err := issuedb.Select(ctx, q.Store, projectID, issuedb.Selection{IssueFilter: issuedb.IssueFilter{Query: query, Limit: limit}})
		if err != nil && !errors.As(err, new(*search.Error)) {
			return false, err
		}
		if matches.Total > 0 {
			found.Issues, found.Totals.Issues, found.IssueQuery, asWords = matches.Issues, matches.Total, query, at < asTyped && matches.OnlyInWords == 0
			found.IssuesInWords = matches.InWords
			break
		}
	}
	// An error such as "status: open" reads like a slip too, so there is a hint only where no failure or test has the text.
	if refusal, is := errors.AsType[*search.Error](bad); is {
		parsed.Hint = refusal.Hint
	}
	if loosely && found.Hint.Problem == "" && (parsed.Hint.Better != "" || found.Total() == 0) && isShort {
		found.Hint = parsed.Hint
	}
	return asWords, nil
}

// describeMatches keeps the order of grades and, among clusters that match alike, puts the last seen first.
func (q *Reader) describeMatches(ctx context.Context, projectID int32, matches []pasted.ClusterMatch) ([]FoundCluster, error) {
	sightings, err := clusterdb.Sightings(ctx, q.Store, projectID, lists.Map(matches, func(m pasted.ClusterMatch) int64 { return m.Cluster }))
	byID := lists.ByKey(sightings, func(s clusterdb.Sighted) int64 { return s.ID })
	quoted := slices.IndexFunc(append(slices.Clip(matches), pasted.ClusterMatch{}), func(m pasted.ClusterMatch) bool { return m.Grade < pasted.Part })
	slices.SortStableFunc(matches[:quoted], func(a, b pasted.ClusterMatch) int {
		return cmp.Or(int(b.Grade-a.Grade), cmp.Compare(b.Share, a.Share), store.UTCOrZero(byID[b.Cluster].LastSeen).Compare(store.UTCOrZero(byID[a.Cluster].LastSeen)))
	})
	return lists.Map(matches, func(m pasted.ClusterMatch) FoundCluster { return FoundCluster{byID[m.Cluster], m.Grade} }), err
}
