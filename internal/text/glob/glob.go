// Package glob matches the names of jobs, workflows, artifacts, branches and tests. Paths are matched by doublestar.
package glob

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

// Pattern is a compiled glob.
type Pattern = glob.Pattern

var wildcards = strings.NewReplacer(`\*`, `*`, `\?`, `?`)

// Compile reads a glob over a whole name. Only * and ? are special, since tests' names are full of brackets and braces.
func Compile(pattern string) *Pattern {
	return glob.MustCompile(wildcards.Replace(glob.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD"))))
}

// HasWildcard tells a glob from a plain name.
func HasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?") }

// Filter chooses what a source reads. In its globs, brackets may also stand for a class such as [a-z0-9].
type Filter struct {
	// Include is empty for all. Exclude wins over it.
	Include, Exclude []string
}

// Check names a malformed class. kind is what the filter chooses, such as "job".
func (f Filter) Check(kind string) error {
	for _, pattern := range slices.Concat(f.Include, f.Exclude) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%s pattern %q: %w", kind, pattern, err)
		}
	}
	return nil
}

// Allows reports whether something that goes by these names is to be read.
func (f Filter) Allows(names ...string) bool {
	matches := func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			// gobwas/glob has no class of several ranges. Slashes are hidden so that * crosses them.
			matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
			return matched || strings.ContainsAny(pattern, `[\`) && Compile(pattern).Match(name)
		})
	}
	return (len(f.Include) == 0 || slices.ContainsFunc(f.Include, matches)) && !slices.ContainsFunc(f.Exclude, matches)
}
