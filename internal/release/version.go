// Package release reads changelogs and pull requests, joins a fix to its backports, follows it into
// its releases and drafts release notes. docs/releases.md describes the method.
package release

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Method is raised whenever something is read or joined differently, so that all is derived again.
const Method = 2

// Unreleased is the version of what a changelog lists ahead of any release.
const Unreleased = "Unreleased"

// Version is a release's name, taken apart.
type Version struct {
	// Prefix tells apart the products of one repository. It is the whole of a name with no number.
	Prefix              string
	Major, Minor, Patch int
	// Suffix is such as "-rc.1".
	Suffix   string
	Numbered bool
}

var (
	versionName = regexp.MustCompile(`^(.*?)v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?([-.+a-z][\w.+-]*)?$`)
	digitRun    = regexp.MustCompile(`\d+`)
)

// ParseVersion takes any name.
func ParseVersion(name string) Version {
	name = strings.ToLower(strings.TrimSpace(name))
	m := versionName.FindStringSubmatch(name)
	if m == nil {
		return Version{Prefix: name}
	}
	return Version{m[1], number(m[2]), number(m[3]), number(m[4]), m[5], true}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // Patterns bound the digits, and none count as 0.
	return n
}

// Key is the same for every spelling of a version, such as v1.2 and 1.2.0.
func Key(name string) string {
	v := ParseVersion(name)
	if !v.Numbered {
		return v.Prefix
	}
	return fmt.Sprintf("%s%d.%d.%d%s", v.Prefix, v.Major, v.Minor, v.Patch, v.Suffix)
}

// Line is such as "1.2": the releases that one branch makes. It is empty without a number.
func (v Version) Line() string {
	if !v.Numbered {
		return ""
	}
	return fmt.Sprintf("%s%d.%d", v.Prefix, v.Major, v.Minor)
}

// IsEarly reports whether it is an alpha, a beta or a candidate.
func (v Version) IsEarly() bool {
	return v.Suffix != "" && v.Suffix[0] != '+' && strings.Trim(v.Suffix, ".0123456789") != ""
}

// Compare orders names from the oldest to the newest. Those with no number come first, but Unreleased last.
func Compare(a, b string) int {
	x, y := ParseVersion(a), ParseVersion(b)
	padded := func(suffix string) string {
		return digitRun.ReplaceAllStringFunc(suffix, func(digits string) string { return fmt.Sprintf("%012s", digits) })
	}
	return cmp.Or(lists.CompareBools(a == Unreleased, b == Unreleased), lists.CompareBools(x.Numbered, y.Numbered), cmp.Compare(y.Prefix, x.Prefix),
		compareLines(x, y), x.Patch-y.Patch, lists.CompareBools(y.IsEarly(), x.IsEarly()), cmp.Compare(padded(x.Suffix), padded(y.Suffix)))
}

func compareLines(x, y Version) int { return cmp.Or(x.Major-y.Major, x.Minor-y.Minor) }

var (
	numberedBranch = regexp.MustCompile(`(?i)^(?:(?:releases?(?:-branch)?|rel|stable|maint(?:enance)?|support|branch)[-/_.]?(?:go)?)?v?(\d{1,9}\.(?:\d{1,9}|x))(?:\.[x0])?(?:[-_/](?:stable|branch|maintenance|release))?$`)
	namedBranch    = regexp.MustCompile(`(?i)^(?:releases?|stable|maintenance)[-/][\w.]+$`)
)

// LineOf is the line that a branch such as release-1.2 releases, or empty.
func LineOf(branch string) string {
	if m := numberedBranch.FindStringSubmatch(branch); m != nil {
		return strings.ToLower(m[1])
	}
	if m := numberedBranch.FindStringSubmatch(mainline.ReleaseVersion(branch)); m != nil {
		return m[1]
	}
	return ""
}

// IsReleaseBranch goes by the name alone.
func IsReleaseBranch(branch string) bool {
	return LineOf(branch) != "" || namedBranch.MatchString(branch) || mainline.ReleaseVersion(branch) != ""
}

// sameBranch also takes "1.2" for release-1.2, as people write it.
func sameBranch(a, b string) bool { return a == b || LineOf(a) != "" && LineOf(a) == LineOf(b) }
