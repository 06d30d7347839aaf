package group

import (
	"regexp"
	"slices"
	"strings"
)

var (
	timeOut = regexp.MustCompile(`(?i)timed?[ -]?out|deadline`)
	class   = regexp.MustCompile(`\.[A-Z][\w$]*$`)
)

// SetGeneric notes that a cluster's text names no cause. It takes the cluster's title, and its test's suite and name.
func (c *Cluster) SetGeneric(title, suite, test string) {
	c.generic, c.timedOut, c.family = true, timeOut.MatchString(title), class.ReplaceAllString(suite, "")
	// Jest and Mocha repeat the test's name in its suite, after the outermost describe.
	if first, _, several := strings.Cut(suite, " "); several && strings.HasSuffix(suite, test) {
		c.family = first
	}
}

func isGeneric(p *pattern) bool { return p.generic }

func isTimeOut(p *pattern) bool { return p.timedOut }

// isBare reports whether a cluster has neither a text nor a beginning to go by.
func (c *Cluster) isBare() bool {
	return c.generic && !slices.ContainsFunc(c.Onsets, func(o Onset) bool { return o.Seen })
}

// Two tests of a family may well be broken for good, each for its own reason.
const leastOfBareFamily = 3

// findBareFamilies groups tests that were never seen to pass, so that there is no beginning to compare. It goes by
// their sharing a suite or package and every failing run, and only where no text could tell their causes apart.
func (f *finder) findBareFamilies() {
	for _, p := range f.patterns {
		if !p.grouped && p.lasting && p.isBare() && len(p.ids) >= leastOfBareFamily {
			f.add([]*pattern{p})
		}
	}
}
