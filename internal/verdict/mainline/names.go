package mainline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/glob"
)

// The first of these that a repository has is its default branch, unless something says otherwise.
var usualNames = []string{"main", "master", "trunk", "mainline", "default", "develop", "devel"}

func isBranch(name string) bool { return name != "" && !strings.HasPrefix(name, ci.TagPrefix) }

func (s Set) lists(branch string) bool {
	return isBranch(branch) && slices.ContainsFunc(s.Patterns, func(pattern string) bool { return glob.Compile(pattern).Match(branch) })
}

// Likely reports whether a branch's name alone suggests a mainline, for a client that cannot ask.
func Likely(branch, repo string) bool {
	return slices.Contains(usualNames, branch) || shapeOf(branch, repo) != noRelease
}

// CheckPattern says why a glob could match no branch.
func CheckPattern(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("a name is empty")
	case strings.HasPrefix(pattern, "refs/heads/"):
		return fmt.Errorf("write %q without refs/heads/", pattern)
	case strings.ContainsAny(pattern, " \t\n~^:[\\"):
		return fmt.Errorf("%q has a character that no branch can have; the only wildcards are * and ?", pattern)
	}
	return nil
}
