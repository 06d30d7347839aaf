package triage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
)

// Strength is how sure a link is.
type Strength string

const (
	Strong Strength = "strong"
	Likely Strength = "likely"
	// Related is a failure near to the issue's, and not that failure.
	Related Strength = "related"
)

var strengths = []Strength{Strong, Likely, Related}

// Link ties an issue to a cluster.
type Link struct {
	Cluster  int64
	Strength Strength
	Reason   string
	// score orders the links of one strength.
	score float64
}

// Links are all that an issue is tied to, strongest first.
type Links struct {
	Clusters []Link
	Tests    []int32
	Jobs     []string
	// Umbrella means that it lists many unrelated failures.
	Umbrella bool
}

// Case is an issue on its way to being linked. The caller fills in Placed and BuildFailures.
type Case struct {
	// Signatures are those of its pasted errors. Placed has the cluster that each would join, or 0.
	Signatures []cluster.Signature
	Placed     []int64
	// BuildFailures are the failures of the builds that it links to.
	BuildFailures []BuildFailure

	clues  Clues
	issue  ci.Issue
	tests  []namedTest
	jobs   []string
	pastes []readPaste
	links  map[int64]Link
}

// BuildFailure is a failure in a build that an issue links to.
type BuildFailure struct {
	Job, Build string
	Cluster    int64
	Test       int32
}

type readPaste struct {
	Paste
	// words are all of the text's, and message those of its signature.
	words, message []string
	// tests are those that it may come from.
	tests []int32
}

// Trying a paste as the failure of every test in a long list would find chance matches.
const maxTestsOfPaste = 8

// Begin finds the tests and jobs that an issue names, and signs its errors. Of the issue it needs the state and times.
func (l *Linker) Begin(issue ci.Issue, clues Clues) *Case {
	c := &Case{clues: clues, issue: issue, jobs: l.namedJobs(clues), links: map[int64]Link{}}
	if len(l.generic) == 0 {
		return c // There is no cluster to link it to.
	}
	context := plainWords(strings.Join(slices.Concat(clues.Tests, clues.Phrases), " "))
	for _, mention := range clues.Tests {
		c.name(l.tests.find(mention, context))
	}
	var messages []string
	for _, phrase := range clues.Phrases {
		named := l.tests.find(phrase, context)
		if c.name(named); len(named) == 0 && mayBeMessage(phrase) {
			messages = append(messages, phrase)
		}
	}
	for _, paste := range clues.Pastes {
		own := c.tests
		if paste.Test != "" {
			own = l.tests.find(paste.Test, context)
			c.name(own)
		}
		keys, read := []string{}, readPaste{Paste: paste, words: wordsOf(paste.Text)}
		for _, test := range own {
			read.tests = append(read.tests, test.id)
			if known := l.tests.tests[test.id]; len(keys) < maxTestsOfPaste {
				keys = append(keys, ci.TestFamily(known.Suite, known.Name))
			}
		}
		if len(keys) == 0 {
			keys = []string{paste.Test}
		}
		for _, key := range keys {
			c.Signatures = append(c.Signatures, cluster.Sign(key, paste.Text))
		}
		read.message = wordsOf(c.Signatures[len(c.Signatures)-1].Pattern)
		c.pastes = append(c.pastes, read)
	}
	// The title, or something quoted, may be the error itself. Only clustering is strict enough to tell.
	for _, message := range messages {
		c.Signatures = append(c.Signatures, cluster.Sign("", message))
	}
	return c
}

func (c *Case) name(tests []namedTest) {
	for _, test := range tests {
		if at := slices.IndexFunc(c.tests, func(t namedTest) bool { return t.id == test.id }); at >= 0 {
			c.tests[at].exact = c.tests[at].exact || test.exact
		} else if len(c.tests) < maxNames {
			c.tests = append(c.tests, test)
		}
	}
}

func (c *Case) names(test int32) bool {
	return slices.ContainsFunc(c.tests, func(t namedTest) bool { return t.id == test })
}

// addLink keeps the best link to each cluster.
func (c *Case) addLink(cluster int64, strength Strength, score float64, reason string, args ...any) {
	link := Link{cluster, strength, fmt.Sprintf(reason, args...), score}
	if known, has := c.links[cluster]; !has || strongerFirst(link, known) < 0 {
		c.links[cluster] = link
	}
}

func strongerFirst(a, b Link) int {
	return cmp.Or(cmp.Compare(slices.Index(strengths, a.Strength), slices.Index(strengths, b.Strength)), cmp.Compare(b.score, a.score), cmp.Compare(a.Cluster, b.Cluster))
}

func (c *Case) covers(cluster int64) bool {
	link, has := c.links[cluster]
	return has && link.Strength != Related
}

func (c *Case) coversAny() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.links)), c.covers)
}

// Finish weighs the evidence, from the most telling to the least.
func (l *Linker) Finish(c *Case) Links {
	const maxRelated = 10
	l.linkErrors(c)
	l.linkBuilds(c)
	l.linkTests(c)
	if !c.coversAny() && c.clues.Reports && len(c.tests) == 0 {
		l.linkJobs(c)
	}
	links := Links{Clusters: slices.SortedFunc(maps.Values(c.links), strongerFirst), Jobs: c.jobs}
	if first := slices.IndexFunc(links.Clusters, func(link Link) bool { return link.Strength == Related }); first >= 0 {
		links.Clusters = links.Clusters[:min(len(links.Clusters), first+maxRelated)]
	}
	for _, test := range c.tests {
		links.Tests = append(links.Tests, test.id)
	}
	links.Umbrella = l.isUmbrella(c)
	return links
}

// isUmbrella counts the failures that neither share a test nor began together.
func (l *Linker) isUmbrella(c *Case) bool {
	const many = 4
	var tests []int32
	var onsets []time.Time
	unrelated := 0
	for _, id := range slices.Sorted(maps.Keys(c.links)) {
		hits := l.byCluster[id]
		if !c.covers(id) || len(hits) == 0 {
			continue
		}
		onset := slices.MinFunc(hits, func(a, b *Hit) int { return a.First.Compare(b.First) }).First
		together := onset.Sub(l.catalog.Began) > day && slices.ContainsFunc(onsets, func(other time.Time) bool { return onset.Sub(other).Abs() < time.Hour })
		if !together && !slices.ContainsFunc(hits, func(h *Hit) bool { return c.names(h.Test) && slices.Contains(tests, h.Test) }) {
			unrelated++
		}
		for _, hit := range hits {
			tests = append(tests, hit.Test)
		}
		onsets = append(onsets, onset)
	}
	return unrelated >= many || c.clues.Gathers && (unrelated > 1 || len(c.clues.Tests) > 1)
}
