package triage

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Clues are what a thread says of a failure. They are stored as JSON.
type Clues struct {
	Jobs  []string `json:"jobs,omitempty"`
	Tests []string `json:"tests,omitempty"`
	// Phrases may be the names of tests that are written in prose, or of jobs: the title, and what is quoted.
	Phrases []string  `json:"phrases,omitempty"`
	Builds  []Build   `json:"builds,omitempty"`
	Pastes  []Paste   `json:"pastes,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Reports means that it speaks of a failure, and does not merely mention a test.
	Reports bool `json:"reports,omitempty"`
	// Gathers means that its title calls it an umbrella.
	Gathers bool `json:"gathers,omitempty"`
}

// Paste is an error in an issue. Test is empty unless the output names it.
type Paste struct {
	Test string `json:"test,omitempty"`
	Text string `json:"text"`
	// Prose marks a sentence that may only describe the error, so that a difference proves nothing.
	Prose bool `json:"prose,omitempty"`
}

const maxPastes, longestPaste, maxPhrases = 20, 8000, 20

var (
	speaksOfFailure = regexp.MustCompile(`(?i)\bfail|\bflak[eyi]|\bbroke|\bred\b|\btim(?:ed|es|ing) ?out|\btimeout|\bpanic|\bcrash|\bintermittent|\bhang|\bdata race|\bunstable`)
	// "Raise the timeout of TestX" and "Cover the failure paths" report nothing, unless they go on to say so.
	asksForChange = regexp.MustCompile(`(?i)^(?:\[[^\]]*\] *|[\w/-]+: +)*(?:add|allow|bump|clean|consider|cover|decrease|delete|document|drop|extend|improve|increase|lower|make|migrate|move|raise|reduce|refactor|remove|rename|replace|rewrite|shorten|simplify|speed|split|support|update|use)\b`)
	saysItFails   = regexp.MustCompile(`(?i)\bfail(?:s|ed|ing)\b|\bflak[eyi]|\bbroke|\btim(?:ed|es|ing) out|\bpanic(?:s|ked)|\bcrashe[sd]|\bintermittent|\bhangs`)
	umbrellaTitle = regexp.MustCompile(`(?i)\bumbrella\b|\btracking issue\b|\btracker\b|\[meta\]|\bmeta[ -]issue\b`)
	errorWords    = []string{"fail", "error", "panic", "exception", "timed out", "timeout", "expected", "assert", "fatal", "refused", "denied",
		"want", "cannot", "could not", "couldn't", "unable to", "not found", "no such", "exceeded", "data race", "sigsegv", "_test.go:"}
)

func looksLikeError(text string) bool { return hasAny(strings.ToLower(text), errorWords...) }

// hasAny is many times quicker than a regular expression with alternatives, so it stands before those that see much text.
func hasAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Code without any word of an error is mostly a manifest or a listing, unless it is as short as a message.
const longestPlainCode = 400

// mayBeMessage is false of a name, an address or a number alone.
func mayBeMessage(text string) bool { return len(strings.Fields(text)) >= 3 }

// IsOurs reports whether a text carries the marker of Flakeline's bot. Its words are no new evidence.
func IsOurs(text string) bool { return strings.Contains(text, "<!-- flakeline:") }

func cluesOf(issue ci.Issue, form *Form, comments []ci.Comment) Clues {
	thread := threadReader{failure: speaksOfFailure}
	if asksForChange.MatchString(issue.Title) {
		thread.failure = saysItFails
	}
	clues := Clues{Phrases: []string{clip(issue.Title, longestName)}, Tests: testsIn(issue.Title),
		Gathers: hasAny(strings.ToLower(issue.Title), "umbrella", "track", "meta") && umbrellaTitle.MatchString(issue.Title),
		Reports: form != nil || thread.failure.MatchString(issue.Title) || slices.ContainsFunc(issue.Labels, speaksOfFailure.MatchString)}
	if form != nil {
		clues.Jobs, clues.Tests, clues.Since = slices.Clone(form.Jobs), lists.AppendNew(slices.Clone(form.Tests), clues.Tests...), sinceDay(form.Since, issue.Created)
		thread.reason = form.Reason
	}
	clues.read(issue.Body, true, thread)
	for _, comment := range comments {
		if !IsOurs(comment.Body) && !isBot(comment.Author) {
			clues.read(comment.Body, false, thread)
		}
	}
	clues.Jobs, clues.Tests = clues.Jobs[:min(len(clues.Jobs), maxNames)], clues.Tests[:min(len(clues.Tests), maxNames)]
	clues.Builds, clues.Pastes = clues.Builds[:min(len(clues.Builds), maxNames)], clues.Pastes[:min(len(clues.Pastes), maxPastes)]
	return clues
}

// IsEmpty reports whether nothing could tie the issue to a failure.
func (c Clues) IsEmpty() bool {
	return !c.Reports && len(c.Tests)+len(c.Builds)+len(c.Pastes) == 0 && !slices.ContainsFunc(c.Phrases, looksLikeError)
}

// threadReader is what an issue's title and form say of how to read the rest.
type threadReader struct {
	failure *regexp.Regexp
	reason  string
}

func (c *Clues) read(markdown string, isBody bool, thread threadReader) {
	lines := Lines(markdown)
	text := joinLines(lines)
	linked := readLinks(text)
	c.Jobs, c.Builds = lists.AppendNew(c.Jobs, linked.Jobs...), lists.AppendNew(c.Builds, linked.Builds...)
	tests := slices.Concat(linked.Tests, testsIn(text))
	c.Tests = lists.AppendNew(c.Tests, tests...)
	c.Reports = c.Reports || (isBody || len(tests) > 0) && len(tests)+len(linked.Jobs)+len(linked.Builds) > 0 && thread.failure.MatchString(text)
	for _, pattern := range linked.Errors {
		c.Pastes = lists.AppendNew(c.Pastes, Paste{Text: pattern, Prose: true})
	}
	for _, block := range blocksOf(lines) {
		text := joinLines(block)
		if block[0].IsProse() {
			c.Phrases = lists.AppendNew(c.Phrases, quotedPhrases(text, maxPhrases-len(c.Phrases))...)
		}
		switch isCode := block[0].Code && mayBeMessage(text); {
		case len(c.Pastes) >= maxPastes:
		case looksLikeError(text) || isCode && strings.Contains(thread.reason, strings.TrimSpace(block[0].Text)):
			c.Pastes = lists.AppendNew(c.Pastes, pastesOf(text, block[0].IsProse())...)
		case isCode && len(text) <= longestPlainCode:
			c.Pastes = lists.AppendNew(c.Pastes, Paste{Text: text, Prose: true})
		}
	}
}

// quotedPhrases returns the first few texts that stand in quotes or backticks within a line.
func quotedPhrases(text string, most int) (phrases []string) {
	const longest = 300
	for len(phrases) < most {
		at := strings.IndexFunc(text, func(r rune) bool { return r == '`' || r == '"' || r == '“' })
		if at < 0 {
			break
		}
		opening, size := utf8.DecodeRuneInString(text[at:])
		closing, shortest := string(opening), 12
		switch opening {
		case '`':
			shortest = 4
		case '“':
			closing = "”"
		}
		text = text[at+size:]
		phrase, _, closed := strings.Cut(text[:min(len(text), (longest+1)*utf8.UTFMax)], closing)
		if length := utf8.RuneCountInString(phrase); closed && length >= shortest && length <= longest && !strings.Contains(phrase, "\n") {
			phrases, text = append(phrases, phrase), text[len(phrase)+len(closing):]
		}
	}
	return phrases
}

// blocksOf groups lines into blocks of code, quotes and paragraphs, and leaves out headings.
func blocksOf(lines []Line) (blocks [][]Line) {
	start := 0
	for i := 0; i <= len(lines); i++ {
		divides := i == len(lines) || lines[i].Fence || lines[i].IsProse() && (strings.TrimSpace(lines[i].Text) == "" || strings.HasPrefix(lines[i].Text, "#"))
		if !divides && lines[i].Code == lines[start].Code && lines[i].Quote == lines[start].Quote {
			continue
		}
		if i > start {
			blocks = append(blocks, lines[start:i])
		}
		if start = i; divides {
			start++
		}
	}
	return blocks
}

var (
	pytestSummary = regexp.MustCompile(`(?m)\bFAILED (\S+::\S+) - (.+)$`)
	fileAndLine   = regexp.MustCompile(`\.\w{1,4}:\d`)
	errorClass    = regexp.MustCompile(`\w(?:Error|Exception)\b`)
	wrappedError  = regexp.MustCompile(`\w: [^:\n]+: \w`)
	longCodeSpan  = regexp.MustCompile("`[^`]+ [^`]+ [^`]+`")
)

// isMachineText spots output that was pasted without a fence, which is still unlike a sentence.
func isMachineText(text string) bool {
	if hasAny(text, "--- FAIL", "[FAIL", "panic:") || longCodeSpan.MatchString(text) {
		return true
	}
	for line := range strings.Lines(text) {
		if strings.Contains(line, ":") && fileAndLine.MatchString(line) || hasAny(line, "Error", "Exception") && errorClass.MatchString(line) ||
			strings.Count(line, ": ") >= 2 && wrappedError.MatchString(line) {
			return true
		}
	}
	return false
}

func isConsoleOutput(text string) bool {
	return hasAny(text, "FAIL", "=== RUN", "_test.go:", "Traceback") && consoleOutput.MatchString(text)
}

// pastesOf splits a test runner's output into its failures, and takes anything else whole.
func pastesOf(text string, isProse bool) (pastes []Paste) {
	if isProse && !isMachineText(text) {
		return nil
	}
	if strings.Contains(text, "FAIL") {
		file, _ := report.Read(strings.NewReader(text + "\n")) // What precedes a cut is enough.
		for _, attempt := range file.Attempts {
			if attempt.Status == ci.Failed && strings.TrimSpace(attempt.Text) != "" {
				pastes = append(pastes, Paste{Test: strings.Clone(attempt.Test), Text: clip(attempt.Text, longestPaste)})
			}
		}
	}
	if len(pastes) == 0 {
		for _, match := range pytestSummary.FindAllStringSubmatch(text, maxPastes) {
			pastes = append(pastes, Paste{Test: match[1], Text: clip(match[2], longestPaste)})
		}
	}
	if len(pastes) == 0 {
		// A long log ends with its error as often as it begins with it.
		if len(text) > longestPaste {
			text = clip(text, longestPaste/2) + "\n" + strings.ToValidUTF8(text[len(text)-longestPaste/2:], "")
		}
		pastes = []Paste{{Text: text, Prose: isProse && !isConsoleOutput(text)}}
	}
	return pastes
}
