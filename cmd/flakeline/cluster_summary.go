package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/cluster"
)

// How much of a cluster is shown to people, so that twenty fit a few screens.
const shownTests, shownPatternLines = 3, 5

// summaryOutput prints the largest clusters for people.
type summaryOutput struct {
	out      io.Writer
	top      int
	index    *cluster.Index
	byLeader map[cluster.Hash]*clusterSummary
	clusters []*clusterSummary
	failures int
}

type clusterSummary struct {
	clusterTitle
	leader   cluster.Hash
	pattern  string
	generic  bool
	failures int
	tests    map[string]int
}

func (o *summaryOutput) add(f *failure) error {
	if f.passed {
		return nil
	}
	leader := o.index.Place(*f.signature).Leader
	c := o.byLeader[leader]
	if c == nil {
		s := f.signature
		c = &clusterSummary{leader: leader, clusterTitle: titleOf(s), pattern: s.Pattern, generic: s.Generic, tests: map[string]int{}}
		o.byLeader[leader], o.clusters = c, append(o.clusters, c)
	}
	o.failures++
	c.failures++
	c.tests[f.test]++
	c.note(f.test)
	return nil
}

func (o *summaryOutput) finish() error {
	if o.failures == 0 {
		fmt.Fprintln(o.out, "No failures.")
		return nil
	}
	fmt.Fprintf(o.out, "%s in %s\n", countOf(o.failures, "failure"), countOf(len(o.clusters), "cluster"))
	slices.SortStableFunc(o.clusters, func(a, b *clusterSummary) int { return b.failures - a.failures })
	rest := o.failures
	for i, c := range o.clusters {
		if i == o.top && o.top > 0 {
			fmt.Fprintf(o.out, "\n... and %s with %s; --top 0 prints all.\n", countOf(len(o.clusters)-i, "more cluster"), countOf(rest, "failure"))
			break
		}
		c.print(o.out)
		rest -= c.failures
	}
	return nil
}

func (c *clusterSummary) print(out io.Writer) {
	note := ""
	if c.generic {
		note = ", generic text"
	}
	fmt.Fprintf(out, "\n%s\n  %s in %s%s (cluster %.8s)\n", c.title, countOf(c.failures, "failure"), countOf(len(c.tests), "test"), note, c.leader)
	tests := slices.SortedFunc(maps.Keys(c.tests), func(a, b string) int { return cmp.Or(c.tests[b]-c.tests[a], cmp.Compare(a, b)) })
	for _, test := range tests[:min(len(tests), shownTests)] {
		fmt.Fprintf(out, "  %6d  %.160s\n", c.tests[test], withoutControls(cmp.Or(test, "(no name)")))
	}
	if len(tests) > shownTests {
		fmt.Fprintf(out, "          and %s\n", countOf(len(tests)-shownTests, "more test"))
	}
	if c.pattern == "" || c.pattern == c.shared {
		return
	}
	lines := strings.Split(c.pattern, "\n")
	if len(lines) > shownPatternLines {
		lines = append(lines[:shownPatternLines], "...")
	}
	for _, line := range lines {
		fmt.Fprintf(out, "  | %.160s\n", withoutControls(line))
	}
}

// withoutControls keeps a test's name from steering the terminal.
func withoutControls(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
