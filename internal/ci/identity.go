package ci

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// TestKeyVersion is raised whenever TestFamily gives another answer for some name.
const TestKeyVersion = 4

// JobLevelTest names the stand-in that carries a job's failures outside any test, as TestGrid does.
// Its suite is the job's name.
const JobLevelTest = "Overall"

var (
	// Brackets also hold parameters, as in test_open[utf8] and [Driver: nfs], which tell tests
	// apart. So only the forms that Ginkgo suites use as labels count as tags.
	tag = regexp.MustCompile(`^(?:(?:sig|wg)-[\w-]+|k8s\.io|It|Serial|Slow|Flaky|Disruptive|Conformance|NodeConformance|` +
		`LinuxOnly|Alpha|Beta|Early|Late|QUARANTINE|Privileged|Ordered|slow|serial|flaky|flake|quarantine|Quarantine|DisabledForLargeClusters|` +
		`(?:Feature|FeatureGate|NodeFeature|NodeAlphaFeature|NodeSpecialFeature|OCPFeatureGate|Suite|Skipped|Excluded|` +
		`Environment|Privileged|MinimumKubeletVersion|Timeout|Jira|apigroup|crit|level|vendor|label):.*)$`)
	// Addresses of objects, in a parameter's default text in Python, Go and Java, and UUIDs.
	volatile = regexp.MustCompile(`\b0x[0-9a-f]{9,16}\b|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	javaHash = regexp.MustCompile(`([A-Z][\w$;]*)@[0-9a-f]{6,8}\b`)
	shard    = regexp.MustCompile(`(?i)[ _-]*[(\[]?\bshard[ _:#-]*\d+(?:\s*(?:/|of)\s*\d+)?[)\]]?`)
)

// TestKey is a test's suite and name without tags, shard numbers, addresses and its Go module.
// Package identity tells apart the tests that share one.
func TestKey(suite, name string) string {
	isSpec := strings.Contains(name, "[It] ")
	if name = withoutTags(name); isSpec {
		name = withoutLabels(name)
	}
	// Patterns are slow, and few names have an address.
	if strings.Contains(name, "0x") || strings.Count(name, "-") >= 4 {
		name = volatile.ReplaceAllString(name, "*")
	}
	if strings.Contains(name, "@") {
		name = javaHash.ReplaceAllString(name, "$1@*")
	}
	suite = WithoutShard(suite)
	// Some .NET runners put the class before the name, and others do not.
	if rest, ok := strings.CutPrefix(name, suite); ok && suite != "" && len(rest) > 1 && rest[0] == '.' {
		name = rest[1:]
	}
	if isGoTest(name) {
		suite = withinModule(suite)
	}
	return strings.TrimSpace(suite + " " + name)
}

// Tags are the labels in a test's name that are no part of its key.
func Tags(name string) []string {
	tags, key := []string{}, TestKey("", name)
	for _, part := range strings.Split(name, "[")[1:] {
		inside, _, closed := strings.Cut(part, "]")
		if !closed || inside == "It" || isParameter(name, name[:strings.Index(name, "["+inside)]) || strings.Contains(key, "["+inside+"]") {
			continue
		}
		for label := range strings.SplitSeq(inside, ", ") {
			if !slices.Contains(tags, label) && !volatile.MatchString(label) && !javaHash.MatchString(label) {
				tags = append(tags, label)
			}
		}
	}
	return tags
}

func isGoTest(name string) bool {
	return strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "Example") || strings.HasPrefix(name, "Fuzz") || strings.HasPrefix(name, "Benchmark")
}

// goModule is the likely module at the start of an import path: a repository on a forge, or one name under another host.
var goModule = regexp.MustCompile(`^(?:(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|golang\.org)/[\w.-]+|[a-z\d-]+(?:\.[a-z\d-]+)+)/[\w.-]+(?:/v\d+)?(?:/|$)`)

// withinModule is a Go package as gotestsum prints it. Kubernetes tests dozens of modules
// in one job, whose packages would then collide, so those keep their path.
func withinModule(pkg string) string {
	if !strings.Contains(pkg, "/") || strings.HasPrefix(pkg, "k8s.io/") {
		return pkg
	}
	return cmp.Or(pkg[len(goModule.FindString(pkg)):], ".")
}

// GoModule is the module that TestKey leaves out of a Go test's package, or empty.
func GoModule(suite, name string) string {
	if !isGoTest(name) || withinModule(suite) == suite {
		return ""
	}
	return strings.TrimSuffix(goModule.FindString(suite), "/")
}

// WithoutShard drops a shard's number from the name of a suite.
func WithoutShard(suite string) string {
	return strings.Join(strings.Fields(shard.ReplaceAllString(suite, "")), " ")
}

// withoutTags also evens out spaces. A name that is nothing but tags stays whole.
func withoutTags(name string) string {
	var kept strings.Builder
	rest := name
	for {
		before, after, opened := strings.Cut(rest, "[")
		inside, after, closed := strings.Cut(after, "]")
		if !opened || !closed {
			kept.WriteString(rest)
			break
		}
		kept.WriteString(before)
		switch others, onlyTags := besideTags(inside, kept.String(), after == ""); {
		case isParameter(name, before):
			kept.WriteString("[" + inside + "]")
		case !onlyTags:
			kept.WriteString("[" + others + "]")
		case before != "" || !strings.HasPrefix(after, "["):
			kept.WriteByte(' ')
		}
		rest = after
	}
	plain := strings.Join(strings.Fields(strings.ReplaceAll(kept.String(), "][", "] [")), " ")
	if plain == "" {
		return strings.TrimSpace(name)
	}
	return plain
}

// besideTags drops the tags from one pair of brackets, which may hold the list that Ginkgo appends to a labelled spec: "sig-node, Slow".
// That list also repeats the labels which Kubernetes writes into the text.
func besideTags(inside, earlier string, isLast bool) (others string, onlyTags bool) {
	labels := slices.DeleteFunc(strings.Split(inside, ", "), func(label string) bool {
		return tag.MatchString(label) || isLast && strings.Contains(earlier, "["+label+"] ")
	})
	return strings.Join(labels, ", "), len(labels) == 0
}

// withoutLabels drops the lists that end a Ginkgo spec's name. Its JUnit report does not show which
// of them are labels and which are text, so all go that could be labels. Specs that differ in nothing
// else are kept apart once a report has both.
func withoutLabels(name string) string {
	for strings.HasSuffix(name, "]") {
		start := strings.LastIndex(name, " [")
		if start < 0 || !couldBeLabels(name[start+len(" ["):len(name)-1]) {
			break
		}
		name = name[:start]
	}
	return name
}

// couldBeLabels is false of what Ginkgo forbids in a label, and of parameters such as "4", "n=4" and "Driver: nfs".
func couldBeLabels(list string) bool {
	return strings.ContainsFunc(list, unicode.IsLetter) && !strings.ContainsAny(list, "[]&|!()/=") && !strings.Contains(list, ": ")
}

// isParameter spots a function's name with its arguments attached, as in test_mode[Slow].
func isParameter(name, beforeBracket string) bool {
	return beforeBracket != "" && strings.HasPrefix(name, beforeBracket) && !strings.Contains(beforeBracket, " ")
}
