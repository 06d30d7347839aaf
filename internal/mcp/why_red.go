package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/lists"
)

var whyRed = tool{name: "why_red", title: "Why is it red?", answer: (*call).whyRed,
	description: "Says why a CI run, pull request or branch is red: which failures block it and are probably the change's own, and which are quarantined, or excused " +
		"as known flakes, already broken or infrastructure. Call it before fixing or retrying a red build. Give one of pull, run, build or branch.",
	params: []param{
		{name: "pull", kind: "string", doc: "A pull request's number or URL, or OWNER/REPO#NUMBER. The newest run of each job is explained."},
		{name: "run", kind: "string", doc: "A run's id from another answer, or the URL of its page in the CI or in Flakeline."},
		{name: "build", kind: "string", doc: "The CI's own id or number of a build."},
		{name: "branch", kind: "string", doc: "A branch, such as main or your own. The newest run of each job is explained."},
		{name: "job", kind: "string", doc: "Only the jobs with this in their names. Alone, their newest runs are explained."},
	}}

const (
	// Runs beyond these get one line each, and then none.
	runsInFull, runsNamed = 3, 15
	// These are shared among the runs of an answer.
	causesShown, textsShown = 9, 3
	failureTextBytes        = 900
)

func (c *call) whyRed(ctx context.Context) error {
	switch pull, run := c.args["pull"], c.args["run"]; {
	case run != "":
		return c.explainRunOrAddress(ctx, run)
	case c.args["build"] != "":
		return c.explainFound(ctx, c.args["build"], false)
	case pull != "":
		if reference, is := pasted.ReferenceIn(pull); is {
			return c.explainPull(ctx, reference)
		}
		return c.explainFound(ctx, pull, true)
	case c.args["branch"]+c.args["job"] != "":
		return c.explainLatest(ctx, strings.TrimPrefix(c.args["branch"], "refs/heads/"))
	}
	return mistakef("Give pull, run, build, branch or job. For the state of the whole project, call what_to_fix.")
}

func (c *call) explainRunOrAddress(ctx context.Context, text string) error {
	id, bad := strconv.ParseInt(text, 10, 64)
	if bad != nil {
		return c.explainFound(ctx, text, true)
	}
	run, err := c.query.RunDetail(ctx, c.project.ID, id)
	// GitHub Actions calls a build a run too.
	if errors.Is(err, store.ErrNotFound) || err == nil && len(c.ofJob([]historydb.Run{run.Run})) == 0 {
		return c.explainFound(ctx, text, false)
	} else if err != nil {
		return err
	}
	found, err := c.query.FindNamed(ctx, c.project, text)
	if err != nil {
		return err
	} else if len(found.Runs) > 0 && run.Build != text {
		c.say("This is Flakeline's run %d. The CI also has a build %d: for that one, give it as build.", id, id)
	}
	return c.explainRuns(ctx, []historydb.Run{run.Run})
}

// explainFound takes a build's id or an address.
func (c *call) explainFound(ctx context.Context, text string, mayBePull bool) error {
	found, err := c.query.FindNamed(ctx, c.project, text)
	if err != nil {
		return err
	}
	if runs := c.ofJob(found.Runs); len(runs) > 0 {
		slices.SortStableFunc(runs, func(a, b historydb.Run) int { return cmp.Or(b.Started.Compare(a.Started), b.Try-a.Try) })
		newest, _ := query.NewestOfEachJob(runs)
		return c.explainRuns(ctx, newest)
	}
	switch {
	case len(found.Runs) > 0:
		return mistakef("That build has no job with %s in its name. It has: %s.", c.args["job"], quoteAll(jobsOf(found.Runs), 10))
	case mayBePull && found.Reference.Number != 0:
		return c.explainPull(ctx, found.Reference)
	}
	return mistakef("No stored run is known as %s%s. It may not have been uploaded yet. Try pull or branch, or give its failure's text to find_error.",
		text, optional(" (%s)", found.Hint.Problem))
}

// ofJob applies the argument job. A whole name wins over the names that hold it.
func (c *call) ofJob(runs []historydb.Run) []historydb.Run {
	job := strings.ToLower(c.args["job"])
	exact := slices.ContainsFunc(runs, func(run historydb.Run) bool { return strings.EqualFold(run.Job, job) })
	return slices.DeleteFunc(slices.Clone(runs), func(run historydb.Run) bool {
		return !strings.Contains(strings.ToLower(run.Job), job) || exact && !strings.EqualFold(run.Job, job)
	})
}

func jobsOf(runs []historydb.Run) []string {
	return lists.SortedSet(lists.Map(runs, func(run historydb.Run) string { return run.Job }))
}

func (c *call) explainLatest(ctx context.Context, branch string) error {
	scope, err := c.scope(ctx)
	if err != nil {
		return err
	}
	runs, err := c.query.LatestRuns(ctx, scope, branch)
	if err != nil {
		return err
	} else if len(runs) == 0 {
		return mistakef("No such run is stored %s. Try the pull request's number as pull, or the CI's URL as run.", window(scope))
	}
	return c.explainRuns(ctx, runs)
}

func (c *call) explainPull(ctx context.Context, pull pasted.Reference) error {
	d, err := c.query.PullDetail(ctx, c.project.ID, pull.Repo, pull.Number)
	if errors.Is(err, store.ErrNotFound) {
		return mistakef("No run of pull request %d is stored. It may not have been uploaded yet. Try its branch as branch, or the CI's URL as run.", pull.Number)
	} else if err != nil {
		return err
	}
	c.say("Pull request %d%s.", d.Number, optional(" of %s", d.Repo))
	if d.State != nil {
		for _, blocker := range first(d.State.Blockers, 5) {
			c.say("Before a merge: %s", blocker.Text)
		}
	}
	// The verdicts are pinned, so they are not made again.
	all := append(lists.Map(d.Red, func(run query.RedRun) historydb.Run { return run.Run }), d.Others...)
	runs := c.ofJob(all)
	if len(runs) == 0 && len(all) > 0 {
		return mistakef("That pull request has no job with %s in its name. It has: %s.", c.args["job"], quoteAll(jobsOf(all), 10))
	}
	return c.explainRuns(ctx, runs)
}

func (c *call) explainRuns(ctx context.Context, runs []historydb.Run) error {
	checks, err := c.query.Checks(ctx, c.project.ID, runs, 3)
	if err != nil {
		return err
	}
	if len(runs) != 1 {
		c.say("Of the newest runs of %s, %d failed, and the gate blocks %d.", count(len(runs), "job"), len(checks.Red), checks.Blocked)
	}
	red := checks.Red
	slices.SortStableFunc(red, func(a, b query.RedRun) int { return lists.CompareBools(a.Verdict.Passes, b.Verdict.Passes) })
	for i, run := range first(red, runsNamed) {
		outcome := prose("blocks")
		if run.Verdict.Passes {
			outcome = "passes"
		}
		c.say("\nThe gate %s %s%s. %s", outcome, runName(run.Link()), subject(run.Run), prose(run.Verdict.Summary()))
		if i < runsInFull {
			if err := c.sayVerdict(ctx, run, min(len(red), runsInFull)); err != nil {
				return err
			}
		}
	}
	if len(red) > runsInFull {
		c.say("The failures of %s are left out. Give one's id as run, or narrow by job.", count(len(red)-runsInFull, "red run"))
	}
	others := slices.DeleteFunc(checks.Others, func(run historydb.Run) bool { return run.Result == ci.Success && len(runs) > 1 })
	for _, run := range first(others, runsNamed) {
		c.say("The result of %s%s is %s.", runName(run.Link()), subject(run), run.Result)
	}
	if len(red) > 0 {
		c.say("\nOnly what BLOCKS needs your attention. If its blame is unknown, a re-run may show it to be a flake. get_cause tells more of a cause.")
	}
	return nil
}

func subject(run historydb.Run) prose {
	switch {
	case len(run.Pulls) > 0:
		return sprintf(" of pull request %d%s", run.Pulls[0], andMore(len(run.Pulls)-1))
	case run.Presubmit:
		return optional(" of the branch %s", run.HeadBranch)
	}
	return optional(" on %s", run.Branch)
}

// sayVerdict gives a run its share of an answer that explains so many.
func (c *call) sayVerdict(ctx context.Context, run query.RedRun, runs int) error {
	if run.URL != "" {
		c.say("CI page: %s", run.URL)
	}
	for _, obstacle := range first(run.Verdict.Obstacles, 3) {
		c.say("- BLOCKS: %s", obstacle)
	}
	alike := byCause(run.Verdict.UnexcusedFirst())
	shown := first(alike, causesShown/runs)
	details, err := c.query.DetailFailures(ctx, c.project.ID, lists.Map(shown, func(failures []query.BlamedFailure) query.BlamedFailure { return failures[0] }), 0)
	if err != nil {
		return err
	}
	var lastReason string
	for i, f := range details {
		c.say("- %s: %s%s, cause %d", standing(f.BlamedFailure), testName(f.Suite, f.Name, f.Origin), andMore(len(shown[i])-1), f.ClusterID)
		if reason := f.Accusation.Reason; !f.Retried && reason == lastReason {
			c.say("  Why: as above.")
		} else if !f.Retried {
			c.say("  Why: %s", reason)
			lastReason = reason
		}
		if len(f.Issues) > 0 {
			c.say("  Issues: %s", issueNames(f.Issues))
		}
		if f.Stands() && i < textsShown/runs {
			c.say("  Failure: %s", block(f.Text, failureTextBytes))
		} else {
			c.say("  Error: %s", f.ClusterTitle)
		}
	}
	if rest := slices.Concat(alike[len(shown):]...); len(rest) > 0 {
		excused := len(slices.DeleteFunc(slices.Clone(rest), query.BlamedFailure.Stands))
		c.say("- Not shown: %s, %d of them blocking.", count(len(rest), "failure"), len(rest)-excused)
	}
	return nil
}

func standing(f query.BlamedFailure) prose {
	switch {
	case f.Stands():
		return sprintf("BLOCKS (blame: %s)", f.Accusation.Blame)
	case f.Retried:
		return "passed on retry"
	case f.Cover.Now != nil:
		return sprintf("quarantined (blame: %s)", f.Accusation.Blame)
	}
	return sprintf("excused (%s)", f.Accusation.Blame)
}

// byCause groups the failures that have one cluster and one standing, and keeps their order.
func byCause(failures []query.BlamedFailure) [][]query.BlamedFailure {
	type key struct {
		cluster  int64
		standing prose
	}
	return lists.GroupBy(failures, func(f query.BlamedFailure) key { return key{f.ClusterID, standing(f)} })
}
