package mcp

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/lists"
)

var findError = tool{name: "find_error", title: "Is this error known?", answer: (*call).findError,
	description: "Says whether CI has seen an error before: the causes that match it, how closely, whether they keep tests flaky or broken, and their issues. " +
		"Use it on a failure from a local run or a log, before debugging it.",
	params: []param{{name: "text", kind: "string", required: true, doc: "The error message, stack trace or part of a log, as it was printed."}}}

var closeness = map[pasted.Grade]prose{
	pasted.Whole:   "the same text",
	pasted.Part:    "has this text in it",
	pasted.Holding: "its error is in this text",
	pasted.Similar: "only similar",
	pasted.InWord:  "has this only inside a longer word",
}

func (c *call) findError(ctx context.Context) error {
	const shown, guesses = 5, 3
	scope, err := c.scope(ctx)
	if err != nil {
		return err
	}
	found, err := c.query.FindRecent(ctx, c.project, c.args["text"], shown)
	if err != nil {
		return err
	}
	matches := slices.DeleteFunc(slices.Clone(found.Clusters), func(match query.FoundCluster) bool { return match.Grade < pasted.Holding })
	isKnown := len(matches) > 0
	switch {
	case isKnown:
		c.say("Known: CI has seen it. The closest causes come first, counted %s.", window(scope))
	case len(found.Clusters) > 0:
		matches = first(found.Clusters, guesses)
		c.say("Not known in these words. The nearest causes may be other faults, so compare their examples. They are counted %s.", window(scope))
	default:
		c.say("Not known: no stored failure is like it. If the text is only a summary, try the error's own lines.")
	}
	for _, match := range matches {
		lately, err := c.query.Clusters(ctx, scope, query.ClusterFilter{ClusterID: match.ID, Limit: 1})
		if err != nil {
			return err
		}
		c.say("- Cause %d (%s): %s", match.ID, closeness[match.Grade], match.Title)
		if len(lately) > 0 {
			c.say("  It hits %s; %s.", lately[0].Test, c.counts(lately[0]))
		} else if match.LastSeen != nil {
			c.say("  Not seen since %s.", *match.LastSeen)
		}
	}
	if !found.Since.IsZero() {
		c.say("Failures before %s were not searched, as the project has too many.", found.Since)
	}
	if len(found.Issues) > 0 {
		c.say("Issues that mention it: %s", issueNames(found.Issues))
	}
	if len(found.Tests) > 0 {
		c.say("Tests that it names, for test_history: %s%s", join(lists.Map(first(found.Tests, 3), testWithID)), andMore(found.Totals.Tests-3))
	}
	if len(found.Runs)+len(found.Pulls) > 0 {
		c.say("It names a run or a pull request, which why_red explains.")
	}
	if isKnown {
		c.say("A match does not show that a change is innocent: why_red judges that. get_cause tells more of a cause.")
	}
	return nil
}
