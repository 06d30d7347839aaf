package mcp

import (
	"context"
	"strconv"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

var testHistory = tool{name: "test_history", title: "A test's history", answer: (*call).testHistory,
	description: "Says whether a test is passing, flaky or broken in each CI job, with its failure rate, its latest results, " +
		"the commits between which it went bad, its owners and the causes of its failures.",
	params: []param{
		{name: "test", kind: "string", required: true, doc: "Its name or a part of that, as a runner prints it, or its id from another answer."},
		jobsParam, daysParam,
	}}

func testWithID(t query.FoundTest) prose {
	return sprintf("%s (id %d)", testName(t.Suite, t.Name, t.Origin), t.ID)
}

func (c *call) testHistory(ctx context.Context) error {
	const shown = 5
	scope, err := c.scope(ctx)
	if err != nil {
		return err
	}
	found, err := c.findTests(ctx, c.args["test"])
	if err != nil {
		return err
	}
	if found.Totals.Tests > 1 && found.Sure != query.TestKind {
		c.say("%s match. Call again with the id of one, or more of its name:", count(found.Totals.Tests, "test"))
		for _, test := range found.Tests {
			c.say("- %s", testWithID(test))
		}
		return nil
	}
	brief, err := c.query.TestBrief(ctx, scope, found.Tests[0].ID, shown)
	if err != nil {
		return err
	}
	c.say("Test %s ran in %s %s.", testWithID(found.Tests[0]), count(brief.AllJobs, "job"), window(scope))
	if brief.AllJobs == 0 {
		c.say("Try more days.")
		return nil
	}
	if file := brief.Jobs[0].File; file != "" {
		c.say("File: %s", file)
	}
	if owners := brief.Jobs[0].Owned.Owners; len(owners) > 0 {
		c.say("Owners: %s", quoteAll(owners, shown))
	}
	c.say("Results end with the newest: . passed, F failed, R failed and passed, x failed but not counted against it.")
	for i, job := range brief.Jobs {
		c.say("- %s in %s: failed %d of %s that count. %s", job.State, jobName(job), job.CountedFailures(), count(job.CountedRuns(), "run"), strip(brief.Strips[job.TestRef]))
		if i == 0 {
			c.sayOnset(job)
		}
	}
	if brief.AllJobs > shown {
		c.say("The worst %d are shown. Narrow by job for another.", shown)
	}
	for _, cause := range brief.Causes {
		c.say("Cause %d %s: %s.", cause.ID, cause.Title, c.counts(cause))
	}
	return nil
}

// findTests finds at least one.
func (c *call) findTests(ctx context.Context, text string) (query.Found, error) {
	const listed = 10
	if id, bad := strconv.ParseInt(text, 10, 32); bad == nil {
		if found, err := c.query.FindTest(ctx, c.project, id); err != nil || len(found.Tests) > 0 {
			return found, err
		}
	}
	found, err := c.query.FindRecent(ctx, c.project, text, listed)
	if err == nil && len(found.Tests) == 0 {
		err = mistakef("No test of CI has %s in its name. Try a shorter part, such as the function's name alone, or give an error to find_error.", text)
	}
	return found, err
}

func strip(cells []historydb.Cell) prose {
	const latest = 40
	return prose(lists.Map(cells[max(0, len(cells)-latest):], func(cell historydb.Cell) byte {
		switch {
		case !cell.Failed:
			return byte(query.Passed)
		case cell.Flaked:
			return byte(query.Flaked)
		case !cell.Counted:
			return byte(query.NotCounted)
		}
		return byte(query.Failed)
	}))
}
