package query

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/text/redact"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/search"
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
