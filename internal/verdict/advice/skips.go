package advice

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/redact"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Skip is a pattern that makes a tool leave out the tests that qualify.
type Skip struct {
	// Tool is "go test" or "ginkgo".
	Tool string
	// Package is set for go test, since other packages may have tests of the same names.
	Package string
	Pattern string
	// Argument is the flag with the pattern, quoted for a POSIX shell.
	Argument string
}

var (
	goTest = regexp.MustCompile(`^(?:Test|Example|Fuzz)[\pL\d_]*(?:/\S*)?$`)
	// Version 2's JUnit marks a spec with [It]. Version 1 marks nothing, but Kubernetes' tags give it away.
	ginkgoSpec = regexp.MustCompile(`(?:^|[ .])\[It\] |\[(?:sig-[a-z-]+|k8s\.io)\] `)
	specStart  = regexp.MustCompile(`^(?:[^[]*[ .])?\[It\] `)
	lastTag    = regexp.MustCompile(` \[[^][]*\]$`)
)

func skipsOf(entries []Entry) (skips []Skip) {
	byPackage := map[string][]string{}
	var specs []string
	for _, entry := range entries {
		switch {
		case goTest.MatchString(entry.Name) && !isClass(entry.Suite):
			byPackage[entry.Suite] = append(byPackage[entry.Suite], entry.Name)
		case ginkgoSpec.MatchString(entry.Name):
			specs = append(specs, SpecPattern(entry.Suite, entry.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPackage)) {
		pattern := goPattern(byPackage[name])
		skips = append(skips, Skip{"go test", name, pattern, "-skip=" + words.ShellQuoted(pattern)})
	}
	if slices.Sort(specs); len(specs) > 0 {
		pattern := strings.Join(slices.Compact(specs), "|")
		skips = append(skips, Skip{"ginkgo", "", pattern, "--skip=" + words.ShellQuoted(pattern)})
	}
	return skips
}

// isClass spots a suite of .NET, whose methods are often named like Go's tests.
func isClass(suite string) bool {
	return !strings.Contains(suite, "/") && suite != strings.ToLower(suite) && strings.Contains(suite, ".")
}

// goPattern matches several tests. go test stops at the first alternative that matches
// even in part, so a test must come before its own subtests, as it does when sorted.
func goPattern(names []string) string {
	slices.Sort(names)
	for i, name := range names {
		names[i] = GoTestPattern(name)
	}
	return strings.Join(names, "|")
}

// GoTestPattern matches one test or subtest.
func GoTestPattern(name string) string {
	return "^" + strings.ReplaceAll(redact.QuoteName(name), "/", "$/^") + "$"
}

// SpecPattern matches what Ginkgo does: the suite's description, a space and the spec's text. A
// report puts the spec's labels after its text, where they look like a tag that is part of it.
func SpecPattern(suite, name string) string {
	text := name
	if strings.Contains(name, "[It] ") {
		text = specStart.ReplaceAllString(name, "")
	}
	tag := lastTag.FindString(text[max(0, strings.LastIndex(text, " [")):])
	pattern := " " + spaced(strings.TrimSuffix(text, tag))
	// Ginkgo's own reports have the description as the suite, where a converter may put the package. A shard's number changes from run to run.
	if strings.HasPrefix(name, "[It] ") && suite != "" && !strings.Contains(suite, "/") && ci.TestKey(suite, "") == suite {
		pattern = "^" + spaced(suite+" "+strings.TrimSuffix(text, tag))
	}
	if tag != "" {
		pattern += "(?:" + spaced(tag) + ")?"
	}
	return pattern + `\s*$`
}

// spaced quotes text, and allows for reports that even out its spaces.
func spaced(text string) string {
	var pattern []byte
	afterSpace := false
	for _, b := range []byte(redact.QuoteName(text)) {
		isSpace := strings.IndexByte(" \t\n\f\r", b) >= 0
		if !isSpace {
			pattern = append(pattern, b)
		} else if !afterSpace {
			pattern = append(pattern, `\s+`...)
		}
		afterSpace = isSpace
	}
	return string(pattern)
}
