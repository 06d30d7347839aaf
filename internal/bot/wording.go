package bot

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/text/words"
)

// These keep an issue to a screen or two. In bytes, they also add up to less than
// GitHub's limits of 256 characters for a title and 65,536 for a body.
const (
	longestTitle     = 200
	longestTitleName = 110
	longestName      = 300
	longestJob       = 150
	longestBuild     = 60
	longestError     = 4000
	maxTests         = 10
	maxBuilds        = 5
)

// Ginkgo's tags, such as [Suite:parallel], would crowd the error out of a title. Pytest's parameters follow no space.
var trailingTags = regexp.MustCompile(`([^\]\s])(?: +(?:\[[^\[\]]*\])+)+$`)

func title(cause ci.Cause) string {
	kind := "Flaky"
	worst, name := cause.Tests[0], cause.Tests[0].Name
	if cause.State == ci.Broken || cause.State == ci.Unknown || failsEveryRun(cause) {
		kind = "Failing"
	}
	noun := "test"
	if worst.JobLevel {
		noun, name = "job", worst.Job
	} else if worst.IsStep() {
		noun, name = "CI step", ci.StepName(name)
	}
	subject := plain(trailingTags.ReplaceAllString(name, "$1"), longestTitleName)
	if others := len(distinct(cause.Tests, testName)) - 1; others > 0 {
		noun, subject = noun+"s", fmt.Sprintf("%s and %d more", subject, others)
	}
	text := fmt.Sprintf("%s %s: %s", kind, noun, subject)
	if what := plain(withoutName(cause), longestTitle); what != "" {
		text += ": " + what
	}
	return words.Clip(text, longestTitle)
}

// failsEveryRun reports whether the first test fails each time that it runs, though it may then pass too.
func failsEveryRun(cause ci.Cause) bool {
	if len(cause.Tests) == 0 {
		return false
	}
	runs, failed, first := 0, 0, testName(cause.Tests[0])
	for _, test := range cause.Tests {
		if testName(test) == first {
			runs, failed = runs+test.WindowRuns, failed+test.WindowFailures
		}
	}
	return runs >= frequentRuns && failed >= runs
}

// withoutName drops the test's name, with which the title of a cluster of one test begins.
func withoutName(cause ci.Cause) string {
	for _, test := range cause.Tests {
		if rest, found := cluster.WithoutTest(cause.Title, ci.TestFamily(test.Suite, test.Name)); found {
			return rest
		}
	}
	return cause.Title
}

// testItem names a test once, with a line for each job in which it fails.
func testItem(jobs []ci.AffectedTest, how string) string {
	item := "- " + shownName(jobs[0])
	if test := jobs[0]; !test.JobLevel && test.Suite != "" && !strings.Contains(test.Name, test.Suite) {
		item += " (" + code(test.Suite, longestJob) + ")"
	}
	if origin := jobs[0].Origin; origin != "" {
		item += " in " + code(origin, longestJob)
	}
	earliest := slices.MinFunc(jobs, func(a, b ci.AffectedTest) int { return a.FirstBad.Started.Compare(b.FirstBad.Started) })
	for _, test := range jobs {
		// Only a flake's very first failure says anything of its origin.
		if item += "\n  - " + jobLine(test, how); test.FirstBad.Build != "" && (test.State == ci.Broken || placeOf(test) == placeOf(earliest)) {
			item += " " + onsetOf(test)
		}
	}
	return item + "\n"
}

func jobLine(test ci.AffectedTest, how string) string {
	line := "In " + code(test.Job, longestJob)
	if test.Branch != "" {
		line += " on " + code(test.Branch, longestBuild)
	}
	if test.State != ci.Unknown {
		line += ", " + string(cmp.Or(test.State, ci.Flaky))
	}
	if !test.FirstBad.Started.IsZero() {
		line += " since " + words.Minute(test.FirstBad.Started)
	}
	runs := max(test.Runs, test.FailedRuns, 1)
	during := "in the last 14 days"
	if from := test.CountedFrom; !from.IsZero() && from.Equal(test.FirstBad.Started) {
		during = "since then"
	} else if !from.IsZero() {
		during = "since " + words.Minute(from)
	}
	line += fmt.Sprintf(": failed %s in %d of its %s %s (%s)", how, test.FailedRuns, words.Count(runs, "run"), during, words.Percent(test.FailedRuns, runs))
	if test.RetriedRuns > 0 {
		line += fmt.Sprint(", and also passed in ", test.RetriedRuns)
	}
	return line + "."
}

func onsetOf(test ci.AffectedTest) string {
	// A flake can be older than its first failure, so the build before that is not called good.
	first, last := "First failed in ", ", after a pass in "
	if test.State == ci.Broken {
		first, last = "First bad build ", ", last good build "
	}
	if test.LastGood.Build == "" {
		return first + buildLink(test.FirstBad) + "."
	}
	return strings.TrimSpace(first + buildLink(test.FirstBad) + last + buildLink(test.LastGood) + ". " + commitRange(test.LastGood, test.FirstBad))
}

// spread counts the tests and jobs that a cause hits.
func spread(cause ci.Cause) string {
	jobs := words.Count(len(distinct(cause.Tests, func(t ci.AffectedTest) string { return t.Job })), "job")
	tests := slices.DeleteFunc(slices.Clone(cause.Tests), func(t ci.AffectedTest) bool { return t.JobLevel })
	if len(tests) == 0 {
		return jobs
	}
	all := len(distinct(tests, testName))
	steps := all - len(distinct(slices.DeleteFunc(tests, ci.AffectedTest.IsStep), testName))
	switch steps {
	case 0:
		return words.Count(all, "test") + " in " + jobs
	case all:
		return words.Count(all, "CI step") + " in " + jobs
	}
	return words.Count(all-steps, "test") + " and " + words.Count(steps, "CI step") + " in " + jobs
}

func stateWord(cause ci.Cause) string {
	if len(distinct(cause.Tests, func(t ci.AffectedTest) string { return string(t.State) })) > 1 {
		return "broken or flaky"
	}
	return string(cmp.Or(cause.Tests[0].State, cause.State))
}

func testName(test ci.AffectedTest) string {
	if test.JobLevel {
		return test.Job
	}
	return test.Suite + "\n" + test.Name + "\n" + test.Origin
}

func distinct(tests []ci.AffectedTest, by func(ci.AffectedTest) string) map[string]bool {
	set := map[string]bool{}
	for _, test := range tests {
		set[by(test)] = true
	}
	return set
}

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }
