package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// RunListCap is where GitHub ends a filtered list of workflow runs, however many match.
const RunListCap = 1000

// WorkflowRun is a run of a workflow, as of its latest attempt. It has only the fields that we
// use, because it is stored while it waits to be read.
type WorkflowRun struct {
	ID         int64 `json:"id"`
	WorkflowID int64 `json:"workflow_id"`
	// Name is the workflow's, unless that sets run-name.
	Name       string    `json:"name"`
	Path       string    `json:"path"`
	Event      string    `json:"event"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"`
	Attempt    int       `json:"run_attempt"`
	Branch     string    `json:"head_branch"`
	Commit     string    `json:"head_sha"`
	Created    time.Time `json:"created_at"`
	Started    time.Time `json:"run_started_at"`
	HeadRepo   struct {
		Name string `json:"full_name"`
	} `json:"head_repository"`
	// Pulls are the open ones that have the run's branch, in any repository. Those from forks are missing.
	Pulls []Pull `json:"pull_requests"`
}

// Pull is a pull request as it is now.
type Pull struct {
	Number  int       `json:"number"`
	Head    PullEnd   `json:"head"`
	Base    PullEnd   `json:"base"`
	Created time.Time `json:"created_at,omitzero"`
	Closed  time.Time `json:"closed_at,omitzero"`
}

// PullEnd is the head or the base of a pull request.
type PullEnd struct {
	Branch string `json:"ref"`
	Commit string `json:"sha"`
	Repo   struct {
		ID int64 `json:"id"`
		// Name is OWNER/REPO. A workflow run's list leaves it out.
		Name string `json:"full_name,omitempty"`
	} `json:"repo"`
}

// Job is a job of one attempt of a workflow run.
type Job struct {
	ID         int64     `json:"id"`
	Name       string    `json:"name"`
	Attempt    int       `json:"run_attempt"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"`
	Started    time.Time `json:"started_at"`
	Completed  time.Time `json:"completed_at"`
	URL        string    `json:"html_url"`
	Runner     string    `json:"runner_name"`
	Steps      []Step    `json:"steps"`
	// Labels are those of runs-on.
	Labels []string `json:"labels"`
}

// Began reports whether a runner took the job.
func (j Job) Began() bool { return len(j.Steps) > 0 || j.Runner != "" }

// IsCheckRun is true of what a step, such as a test reporter, has added to a run's list through the Checks API.
// A job that no runner took has still asked for one.
func (j Job) IsCheckRun() bool { return !j.Began() && len(j.Labels) == 0 }

// Step is a step of a job.
type Step struct {
	Name       string    `json:"name"`
	Conclusion string    `json:"conclusion"`
	Started    time.Time `json:"started_at"`
	Completed  time.Time `json:"completed_at"`
}

// Artifact is an archive that some job of a workflow run uploaded.
type Artifact struct {
	ID      int64     `json:"id"`
	Name    string    `json:"name"`
	Size    int64     `json:"size_in_bytes"`
	Expired bool      `json:"expired"`
	Created time.Time `json:"created_at"`
}

// Workflow is a workflow file.
type Workflow struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// RunPage is one page of workflow runs, newest first.
type RunPage struct {
	Runs []WorkflowRun `json:"workflow_runs"`
	// Total counts the runs that match, also past RunListCap.
	Total int `json:"total_count"`
	// Next is the address of the next page, or empty.
	Next string `json:"-"`
	ETag string `json:"-"`
	// Unchanged means that the page still has the ETag that was asked about. Nothing else is set then.
	Unchanged bool `json:"-"`
}

// RunsAddress is the first page of the runs created from one second to another, both included. The status may be empty.
func (c *Client) RunsAddress(repo string, from, to time.Time, status string) string {
	query := url.Values{"created": {from.UTC().Format(time.RFC3339) + ".." + to.UTC().Format(time.RFC3339)}}
	if status != "" {
		query.Set("status", status)
	}
	return c.listAddress(query, "repos", repo, "actions/runs").String()
}

// Runs reads the page at an address that RunsAddress or an earlier page gave. The ETag may be empty.
func (c *Client) Runs(ctx context.Context, address, etag string) (page RunPage, err error) {
	current, err := url.Parse(address)
	if err != nil || !c.isOwn(current) {
		return page, c.notGitHub()
	}
	response, err := c.read(ctx, address, etag, &page)
	if isUnchanged(response) {
		return RunPage{Unchanged: true}, nil
	}
	if err == nil && page.Runs == nil {
		// Treat it as a server without Actions, which answers 404.
		err = &Error{Status: http.StatusNotFound, message: c.base.String() + " answered with no list of runs"}
	}
	var next *url.URL
	if err == nil {
		next, err = c.nextPage(current, response.Header)
	}
	if err != nil {
		return RunPage{}, fmt.Errorf("cannot list workflow runs: %w", err)
	}
	if page.ETag = response.Header.Get("ETag"); next != nil {
		page.Next = next.String()
	}
	return page, nil
}

// Workflows lists a repository's workflows.
func (c *Client) Workflows(ctx context.Context, repo string) ([]Workflow, error) {
	type page struct{ Workflows []Workflow }
	return listAll(ctx, c, "workflows", c.listAddress(url.Values{}, "repos", repo, "actions/workflows"), func(p page) []Workflow { return p.Workflows })
}

// Jobs lists the jobs of an attempt, with those that it only repeats from an earlier one.
func (c *Client) Jobs(ctx context.Context, repo string, run int64, attempt int) ([]Job, error) {
	type page struct{ Jobs []Job }
	address := c.listAddress(url.Values{}, "repos", repo, fmt.Sprintf("actions/runs/%d/attempts/%d/jobs", run, attempt))
	jobs, err := listAll(ctx, c, "jobs", address, func(p page) []Job { return p.Jobs })
	for i := range jobs {
		jobs[i].URL = webURL(jobs[i].URL)
	}
	return jobs, err
}

// Artifacts lists those of all of a run's attempts that GitHub still has.
func (c *Client) Artifacts(ctx context.Context, repo string, run int64) ([]Artifact, error) {
	type page struct{ Artifacts []Artifact }
	address := c.listAddress(url.Values{}, "repos", repo, fmt.Sprintf("actions/runs/%d/artifacts", run))
	return listAll(ctx, c, "artifacts", address, func(p page) []Artifact { return p.Artifacts })
}

// PullsFrom lists the newest pull requests, open or not, whose head is OWNER:BRANCH.
func (c *Client) PullsFrom(ctx context.Context, repo, head string) (pulls []Pull, err error) {
	address := c.listAddress(url.Values{"state": {"all"}, "head": {head}}, "repos", repo, "pulls")
	if _, err := c.read(ctx, address.String(), "", &pulls); err != nil {
		return nil, fmt.Errorf("cannot list pull requests: %w", err)
	}
	return pulls, nil
}

func (c *Client) listAddress(query url.Values, path ...string) *url.URL {
	address := c.base.JoinPath(path...)
	query.Set("per_page", strconv.Itoa(PageSize))
	address.RawQuery = query.Encode()
	return address
}

func listAll[Page, Item any](ctx context.Context, c *Client, what string, address *url.URL, items func(Page) []Item) (all []Item, err error) {
	for address != nil {
		var page Page
		response, err := c.read(ctx, address.String(), "", &page)
		if err == nil && items(page) == nil { // An empty reply must not pass for an empty list.
			err = c.notGitHub()
		}
		if err == nil {
			address, err = c.nextPage(address, response.Header)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", what, err)
		}
		all = append(all, items(page)...)
	}
	return all, nil
}
