package triage

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// No real report names more, and each name costs a search.
const maxNames, longestName = 100, 1000

var (
	markdownLink = regexp.MustCompile(`\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\((https?://[^\s)]*)\)`)
	codeSpan     = regexp.MustCompile("`+([^`]+)`+")
	dashboard    = regexp.MustCompile(`(?i)(?:blocking|informing)$`)
	jobToken     = regexp.MustCompile(`^[A-Za-z\d][\w.*/#-]*$`)
	dashedName   = regexp.MustCompile(`[A-Za-z][\w.]*(?:[-#][\w.]+){2,}`)
	// A name of several words, as GitHub Actions allows, has none of these.
	sentenceWord = regexp.MustCompile(`(?i)(?:^|\s)(?:the|all|in|of|is|are|it|this|these|some|any|most|every|jobs?|multiple|affect\w*|fail\w*|flak\w*|see|seems?|e\.g\.|example|i|we)(?:$|[\s:,.])`)
	remark       = regexp.MustCompile(`\s+\([^()]*(?:https?://|\s\S+\s)[^()]*\)$`)
)

// listedJobs reads the answer to "which jobs": names, links and the dashboards that group them.
func listedJobs(lines []Line) (jobs []string) {
	for _, line := range lines {
		text := strings.TrimSpace(listMarker.ReplaceAllString(line.Text, ""))
		if line.Fence || noAnswer.MatchString(plainWords(text)) {
			continue
		}
		linked := readLinks(text).Jobs
		words := webAddress.ReplaceAllString(markdownLink.ReplaceAllStringFunc(text, labelUnlessUnderstood), "")
		if words == text && strings.HasSuffix(text, ":") {
			continue
		}
		named := namedJobs(strings.Trim(words, " :-*()"), len(linked) == 0)
		if len(named) == len(linked) && len(named) == 1 && tabOf(linked[0]) != named[0] {
			// The link is the tab of the job that the line names.
			linked = nil
		}
		for _, job := range slices.Concat(linked, named) {
			if len(jobs) < maxNames && !slices.ContainsFunc(jobs, func(known string) bool { return tabOf(known) == tabOf(job) }) {
				jobs = append(jobs, job)
			}
		}
	}
	return jobs
}

// labelUnlessUnderstood keeps a link's label where its address names no job or dashboard.
func labelUnlessUnderstood(link string) string {
	parts := markdownLink.FindStringSubmatch(link)
	if len(readLinks(parts[2]).Jobs) > 0 || strings.Contains(parts[2], "testgrid") {
		return ""
	}
	return parts[1]
}

func namedJobs(text string, mayHaveSpaces bool) (jobs []string) {
	const maxWords = 8
	parts := []string{text}
	if spans := codeSpans(text); spans != nil {
		parts = spans
	} else if sentenceWord.MatchString(text) || len(strings.Fields(text)) > maxWords && !strings.Contains(text, ",") {
		parts = dashedName.FindAllString(text, -1)
	} else if !strings.Contains(text, "(") {
		parts = strings.Split(strings.ReplaceAll(text, " and ", ","), ",")
	} else if strings.Count(text, "(") > strings.Count(text, ")") {
		parts[0] += ")"
	}
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if group, job, grouped := strings.Cut(part, ": "); grouped && dashboard.MatchString(group) {
			part = job
		}
		if first, _, spaced := strings.Cut(part, " "); spaced && dashedName.FindString(first) == first && first != "" {
			part = first
		}
		if part == "" || len(part) > longestName || strings.HasSuffix(part, "...") || dashboard.MatchString(part) {
			continue
		}
		if part = strings.TrimSuffix(part, "."); jobToken.MatchString(part) && (mayHaveSpaces || dashedName.MatchString(part)) || mayHaveSpaces && strings.Contains(part, " ") {
			jobs = append(jobs, part)
		}
	}
	return jobs
}

// tabOf is a job's name without its dashboard.
func tabOf(job string) string {
	if _, tab, found := strings.Cut(job, "#"); found && tab != "" && !strings.Contains(job[:len(job)-len(tab)], " ") {
		return tab
	}
	return job
}

func codeSpans(text string) (spans []string) {
	for _, match := range codeSpan.FindAllStringSubmatch(text, -1) {
		spans = append(spans, strings.TrimSpace(match[1]))
	}
	return spans
}

var (
	consoleOutput = regexp.MustCompile(`--- FAIL|=== RUN|\[FAIL(?:ED)?\]|^FAILED |_test\.go:\d|Traceback`)
	opensSentence = regexp.MustCompile(`(?i)^(?:it|its|i|we|this|these|there|they|in|at|seems?|looks|see|all|some|most|multiple|various|several|no|not|any|different|mostly|e\.g\.|for example)\b[ ,']`)
	specName      = regexp.MustCompile(`^(?:[\w .-]{0,60}[:.] ?)?\[[\w.: -]+\]`)
)

// listedTests reads the answer to "which tests", keeping each name as it was written.
func listedTests(lines []Line) (tests []string) {
	if whole := joinLines(lines); slices.ContainsFunc(lines, func(l Line) bool { return consoleOutput.MatchString(l.Text) }) {
		return testsIn(whole)
	}
	for _, line := range lines {
		text := strings.TrimSpace(listMarker.ReplaceAllString(line.Text, ""))
		if line.Fence {
			continue
		}
		text = remark.ReplaceAllStringFunc(markdownLink.ReplaceAllString(text, "$1"), func(aside string) string {
			if specName.MatchString(text) && !strings.Contains(aside, "://") {
				return aside
			}
			return ""
		})
		if text = strings.TrimSpace(webAddress.ReplaceAllString(text, "")); strings.HasPrefix(text, "**") {
			text = strings.Trim(text, "*")
		}
		if !noAnswer.MatchString(plainWords(text)) && len(text) <= longestName && len(tests) < maxNames {
			tests = lists.AppendNew(tests, namedTests(text)...)
		}
	}
	return tests
}

func namedTests(text string) []string {
	if specName.MatchString(text) {
		return []string{text}
	}
	if spans := codeSpans(text); spans != nil {
		return slices.DeleteFunc(spans, func(span string) bool { return span == "" })
	}
	found := testsIn(text)
	switch {
	case opensSentence.MatchString(text) || strings.HasSuffix(text, ":"):
		return found
	case len(found) > 1 && strings.ContainsAny(text, ", "):
		return found
	case len(found) == 1 && sentenceWord.MatchString(text):
		return found
	}
	return []string{text}
}

var (
	// Go's tests and subtests, pytest's node ids and functions, and JUnit's Class.method.
	testIdentifier = regexp.MustCompile(`[\w./-]+\.py(?:::\w+)+(?:\[[^\]\s]*\])?|\b[A-Z]\w*(?:Test|Tests|IT)[.#][a-z]\w+|\b(?:Test|Fuzz|Example)[A-Z\d_]\w*(?:/[^\s'"` + "`" + `]+)?|\btest_\w+(?:\.py\b|\[[^\]\s]*\])?`)
	specInText     = regexp.MustCompile(`\[FAIL\] ([^\n` + "`" + `]+)|(\[(?:It|sig-[\w-]+)\] [^\n` + "`" + `]+)`)
	harmlessOutput = regexp.MustCompile(`--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT|NAME)|\b(?:PASSED|SKIPPED|XFAIL)\b|^\s*ok\s`)
)

// testsIn finds the names of tests in free text, but not on lines of output that say that they passed.
func testsIn(text string) (tests []string) {
	for line := range strings.Lines(text) {
		mayNameTest := hasAny(line, "est", "Fuzz", "Example", "::", "] ") && hasAny(line, "Test", "test_", "Fuzz", "Example", ".py::", "IT", "[FAIL]", "[It]", "[sig-")
		if len(tests) >= maxNames || !mayNameTest || harmlessOutput.MatchString(line) {
			continue
		}
		line = webAddress.ReplaceAllString(clip(line, 2*longestName), "")
		if spec := specInText.FindStringSubmatch(line); spec != nil {
			tests = lists.AppendNew(tests, strings.TrimSpace(spec[1]+spec[2]))
			continue
		}
		for _, name := range testIdentifier.FindAllString(line, maxNames) {
			if name = strings.TrimRight(name, ".,:;"); strings.Count(name, ")") > strings.Count(name, "(") {
				name = strings.TrimRight(name, ")")
			}
			tests = lists.AppendNew(tests, name)
		}
	}
	return tests
}
