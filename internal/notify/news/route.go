package news

import (
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/text/glob"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Channel is a way to send. The values are stored.
type Channel string

// The channels.
const (
	Slack   Channel = "slack"
	Webhook Channel = "webhook"
	Email   Channel = "email"
)

// BotRoute is the name of the route to a live bot's Slack webhook. Unlike the others, it also hears of what was so before it began.
const BotRoute = "bot"

// Route says what news goes somewhere. It is stored and shown, so it has no address.
type Route struct {
	Name    string  `json:"name"`
	Channel Channel `json:"channel"`
	// A test must fit each of these that is not empty. Owners and Jobs are globs.
	Owners []string `json:"owners,omitempty"`
	Jobs   []string `json:"jobs,omitempty"`
	Sets   []string `json:"sets,omitempty"`
	// Kinds is empty for the default ones.
	Kinds []Kind `json:"kinds,omitempty"`
	// StaleAfter is how old an archive may be for its sets to be told of. The default is Lasts.
	StaleAfter time.Duration `json:"stale_after,omitempty"`
}

// Takes reports whether the route wants a kind of news. By default, sources go to the routes for a whole project,
// and sets to those that name some.
func (r Route) Takes(kind Kind) bool {
	switch {
	case len(r.Kinds) > 0:
		return slices.Contains(r.Kinds, kind)
	case kind == KindSource:
		return len(r.Owners)+len(r.Jobs)+len(r.Sets) == 0
	case kind == KindSet:
		return len(r.Sets) > 0
	}
	return true
}

// Taken lists the kinds that it Takes.
func (r Route) Taken() []Kind {
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind Kind) bool { return !r.Takes(kind) })
}

// Choice tells which tests a route is for.
type Choice struct {
	owners, jobs []*glob.Pattern
	// inSets is nil if the route names no set.
	inSets map[int32]bool
}

// Choice takes the histories of each set.
func (r Route) Choice(setJobs map[string][]int32) Choice {
	compile := func(pattern string) *glob.Pattern { return glob.Compile(strings.ToLower(pattern)) }
	c := Choice{owners: lists.Map(r.Owners, compile), jobs: lists.Map(r.Jobs, compile)}
	if len(r.Sets) > 0 {
		c.inSets = map[int32]bool{}
	}
	for _, set := range r.Sets {
		for _, history := range setJobs[set] {
			c.inSets[history] = true
		}
	}
	return c
}

// HasJob reports whether the route is for a job on one branch.
func (c Choice) HasJob(history int32, name string) bool {
	return fits(c.jobs, name) && (c.inSets == nil || c.inSets[history])
}

func (c Choice) hasOwner(owners ...string) bool {
	if len(owners) == 0 {
		return fits(c.owners, unowned)
	}
	return fits(c.owners, owners...)
}

// unowned stands for the owner of tests that have none, as in the dashboard's filter.
const unowned = "none"

func fits(patterns []*glob.Pattern, names ...string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p *glob.Pattern) bool {
		return slices.ContainsFunc(names, func(name string) bool { return p.Match(strings.ToLower(name)) })
	})
}
