package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// findReference finds an issue or a pull request: mirrored, known from its runs, or listed by a release.
func (q *Reader) findReference(ctx context.Context, projectID int32, wanted pasted.Reference) (found Found, err error) {
	if found.Issues, err = issuedb.IssuesNumbered(ctx, q.Store, projectID, wanted.Repo, wanted.Number); err != nil {
		return found, err
	}
	runs, err := historydb.PullRuns(ctx, q.Store, projectID, wanted.Repo, wanted.Number, math.MaxInt32)
	if err != nil {
		return found, err
	}
	var known []string
	for _, issue := range found.Issues {
		if issue.PullRequest {
			known = append(known, strings.ToLower(issue.Repo))
		}
	}
	// A run that names no repository may be of any.
	for _, run := range prefer(runs, func(run historydb.Run) bool { return run.Repo != "" }) {
		if repo := strings.ToLower(run.Repo); !slices.Contains(known, repo) && (repo != "" || known == nil) {
			known, found.Pulls = append(known, repo), append(found.Pulls, pasted.Reference{Repo: cmp.Or(run.Repo, wanted.Repo), Number: wanted.Number})
		}
	}
	found.Reference = wanted
	found.Changes, err = releasedb.Changes(ctx, q.Store, projectID, releasedb.ChangeFilter{Repo: wanted.Repo, Pull: wanted.Number, Limit: MaxFound})
	return found, err
}

func (q *Reader) findAddress(ctx context.Context, project store.Project, address pasted.Address) (found Found, err error) {
	switch page := address.Page; {
	case page.Project != "" && page.Project != project.Name && page.Project != "default":
		found.Hint.Problem = fmt.Sprintf("that address is of the project %s, and this search is of %s", page.Project, project.Name)
		return found, nil
	case page.Project != "" && address.Issue.Number == 0:
		if found, err = q.findPage(ctx, project.ID, page); errors.Is(err, store.ErrNotFound) {
			return Found{}, nil
		}
		return found, err
	}
	if found.Runs, err = q.runsAt(ctx, project.ID, address); err != nil || len(found.Runs) > 0 {
		return found, err
	}
	if address.Issue.Number != 0 {
		return q.findReference(ctx, project.ID, address.Issue)
	}
	for _, name := range address.Jobs {
		if found.Jobs, err = historydb.JobsNamed(ctx, q.Store, project.ID, name, MaxFound); err != nil || len(found.Jobs) > 0 {
			found.Jobs = prefer(found.Jobs, func(job historydb.Job) bool { return strings.EqualFold(job.Name, name) })
			break
		}
	}
	if address.NamesBuild() {
		found.Hint.Problem = "no run of that build is stored"
	}
	return found, err
}

func (q *Reader) findPage(ctx context.Context, projectID int32, page pasted.Page) (found Found, err error) {
	if page.ID > math.MaxInt32 && (page.Kind == "tests" || page.Kind == "jobs") {
		return found, store.ErrNotFound
	}
	switch page.Kind {
	case "clusters":
		id, err := clusterdb.CurrentCluster(ctx, q.Store, projectID, page.ID)
		if err == nil {
			found.Clusters, err = q.describeMatches(ctx, projectID, []pasted.ClusterMatch{{Cluster: id, Match: pasted.Match{Grade: pasted.Whole}}})
		}
		return found, err
	case "tests":
		test, err := historydb.GetTest(ctx, q.Store, projectID, int32(page.ID))
		return Found{Tests: []FoundTest{{Test: triage.Test{ID: test.ID, Suite: test.Suite, Name: test.Name, Origin: test.Origin, JobLevel: test.JobLevel}}}}, err
	case "jobs":
		job, err := historydb.GetJob(ctx, q.Store, projectID, int32(page.ID))
		return Found{Jobs: []historydb.Job{job}}, err
	}
	run, err := historydb.GetRun(ctx, q.Store, projectID, page.ID)
	return Found{Runs: []historydb.Run{run}}, err
}

// runsAt tries an address as Prow and Actions write them, as one at or under a run's own, and as one with a job's name and a build's id in it.
func (q *Reader) runsAt(ctx context.Context, projectID int32, address pasted.Address) (runs []historydb.Run, err error) {
	if job := address.Build.ActionsJob; job != "" {
		if runs, err = historydb.RunsOfActionsJob(ctx, q.Store, projectID, job, MaxFound); err != nil || len(runs) > 0 {
			return runs, err
		}
	}
	if build := address.Build; build.ID != "" {
		runs, err = historydb.RunsOfBuild(ctx, q.Store, projectID, triage.Build{Job: build.Job, ID: build.ID}, "", MaxFound)
		// An upload may not have known its job's id. One that did is of another job.
		runs = slices.DeleteFunc(runs, func(run historydb.Run) bool { return build.ActionsJob != "" && strings.Contains(run.URL, "/job/") })
		if runs = prefer(runs, func(run historydb.Run) bool { return run.Try == address.Try }); err != nil || len(runs) > 0 {
			return runs, err
		}
	}
	if runs, err = historydb.RunsAt(ctx, q.Store, projectID, q.Store.NamesOf(projectID).List(address.Above), address.Parameters, MaxFound); err != nil || len(runs) > 0 {
		for _, above := range address.Above {
			runs = prefer(runs, func(run historydb.Run) bool { return strings.Contains(run.URL+" "+run.Location, above) })
		}
		return prefer(runs, func(run historydb.Run) bool { return strings.HasSuffix(run.URL, "#"+address.Fragment) }), err
	}
	if address.Build.ActionsJob != "" {
		return nil, nil
	}
	numbered, err := historydb.RunsNumbered(ctx, q.Store, projectID, address.Builds())
	numbered = slices.DeleteFunc(numbered, func(run historydb.NumberedRun) bool { return !address.NamesJob(run.CIJob) })
	if err != nil || len(numbered) == 0 {
		return nil, err
	}
	// Of shop and shop/main, the address names the longer.
	longest := slices.MaxFunc(numbered, func(a, b historydb.NumberedRun) int { return len(a.CIJob) - len(b.CIJob) })
	numbered = prefer(numbered, func(run historydb.NumberedRun) bool { return len(run.CIJob) == len(longest.CIJob) })
	byID, err := historydb.RunsByID(ctx, q.Store, lists.Map(numbered, func(run historydb.NumberedRun) int64 { return run.ID }))
	runs = lists.Map(numbered, func(run historydb.NumberedRun) historydb.Run { return byID[run.ID] })
	return slices.DeleteFunc(runs, func(run historydb.Run) bool { return address.IsOfOtherJob(run.URL) }), err
}

// prefer keeps the items that fit, or all if none does.
func prefer[T any](items []T, fits func(T) bool) []T {
	if !slices.ContainsFunc(items, fits) {
		return items
	}
	return slices.DeleteFunc(items, func(item T) bool { return !fits(item) })
}

// findNamed finds what a text names by a number or an address. It reports false for any other text.
func (q *Reader) findNamed(ctx context.Context, project store.Project, text string) (found Found, is bool, err error) {
	if digits, isCluster := strings.CutPrefix(strings.ToLower(text[:min(len(text), 40)]), "cluster "); isCluster {
		if id, bad := strconv.ParseInt(digits, 10, 64); bad == nil {
			found, err = q.findAddress(ctx, project, pasted.Address{Page: pasted.Page{Project: project.Name, Kind: "clusters", ID: id}})
			return found, true, err
		}
	}
	if address, is := pasted.AddressIn(text); is {
		found, err = q.findAddress(ctx, project, address)
		return found, true, err
	}
	reference, is := pasted.ReferenceIn(text)
	if is {
		found, err = q.findReference(ctx, project.ID, reference)
	}
	if err == nil && len(text) < maxTyped && !strings.ContainsAny(text, " \t\r\n") {
		found.Runs, err = historydb.RunsOfBuild(ctx, q.Store, project.ID, triage.Build{ID: text}, "", MaxFound)
	}
	return found, is, err
}
