package triage

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// The kinds of form.
const (
	Flake   = "flake"
	Failing = "failing"
)

// Form is a report of a failing or flaky test, written under a template's headings. It is stored as JSON.
type Form struct {
	Kind string `json:"kind"`
	// Jobs may be TestGrid tabs, as DASHBOARD#TAB where the dashboard is known.
	Jobs   []string `json:"jobs,omitempty"`
	Tests  []string `json:"tests,omitempty"`
	Since  string   `json:"since,omitempty"`
	Reason string   `json:"reason,omitempty"`
	SIGs   []string `json:"sigs,omitempty"`
}

// Headings describe a template. They are compared without case, punctuation and emoji.
type Headings struct {
	// Kind is flake or failing. Without it, the issue's own words decide.
	Kind   string   `json:"kind,omitempty" yaml:"kind"`
	Jobs   []string `json:"jobs,omitempty" yaml:"jobs"`
	Tests  []string `json:"tests,omitempty" yaml:"tests"`
	Since  []string `json:"since,omitempty" yaml:"since"`
	Reason []string `json:"reason,omitempty" yaml:"reason"`
	SIG    []string `json:"sig,omitempty" yaml:"sig"`
}

type field int

const (
	otherField field = iota
	jobsField
	testsField
	sinceField
	reasonField
	sigField
	linksField
)

type heading struct {
	field field
	kind  string
}

// builtInHeadings are Kubernetes' and Karmada's, with the variants that projects which copied them use.
// Each has one ^ before all of its alternatives, or it would be tried at every place of every line.
var builtInHeadings = []struct {
	pattern *regexp.Regexp
	field   field
}{
	{regexp.MustCompile(`^which jobs? (?:s )?(?:are|is) (?:failing|flaking|flaky)$`), jobsField},
	{regexp.MustCompile(`^(?:which tests? (?:s )?(?:are|is) (?:failing|flaking|flaky)|name of (?:the )?(?:failing|flaky) tests?)$`), testsField},
	{regexp.MustCompile(`^(?:since when ha(?:s it|ve they) been (?:failing|flaking|flaky)|history of failing test)$`), sinceField},
	{regexp.MustCompile(`^(?:reason for (?:the )?failure(?: if possible)?|describe the failing test)$`), reasonField},
	{regexp.MustCompile(`^relevant sigs?(?: s)?$`), sigField},
	{regexp.MustCompile(`^(?:testgrid links?$|link to failed ci job)`), linksField},
	{regexp.MustCompile(`^anything else we need to know$`), otherField},
}

// Reader reads issues under a project's settings.
type Reader struct {
	settings Settings
	headings map[string]heading
}

// NewReader prepares settings for many issues.
func NewReader(settings Settings) *Reader {
	r := &Reader{settings: settings, headings: map[string]heading{}}
	for _, form := range settings.Forms {
		for field, texts := range map[field][]string{jobsField: form.Jobs, testsField: form.Tests, sinceField: form.Since, reasonField: form.Reason, sigField: form.SIG} {
			for _, text := range texts {
				r.headings[plainWords(text)] = heading{field, form.Kind}
			}
		}
	}
	return r
}

// plainWords is text in lower case, with one space in place of all that is no letter or digit.
func plainWords(text string) string {
	words, gap := make([]byte, 0, len(text)), false
	for _, r := range text {
		if r = unicode.ToLower(r); !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			gap = len(words) > 0
			continue
		}
		if gap {
			words, gap = append(words, ' '), false
		}
		words = utf8.AppendRune(words, r)
	}
	return string(words)
}

func (r *Reader) known(text string) (heading, bool) {
	const longestHeading = 200
	if text == "" || len(text) > longestHeading {
		return heading{}, false
	}
	words := plainWords(text)
	if found, ok := r.headings[words]; ok {
		return found, true
	}
	for _, builtIn := range builtInHeadings {
		if !builtIn.pattern.MatchString(words) {
			continue
		}
		found := heading{field: builtIn.field}
		if strings.Contains(words, "flak") {
			found.kind = Flake
		} else if strings.HasPrefix(words, "which") {
			found.kind = Failing
		}
		return found, true
	}
	return heading{}, false
}

var (
	atxHeading  = regexp.MustCompile(`^#{1,6}\s`)
	boldHeading = regexp.MustCompile(`^\*\*([^*]+)\*\*[:?]?\s*(.*)$`)
)

// headingOf also returns the answer that follows a bold heading on its line.
func (r *Reader) headingOf(line Line) (found heading, answer string, is bool) {
	text := strings.TrimSpace(line.Text)
	if !line.IsProse() {
		return found, "", false
	}
	if bold := boldHeading.FindStringSubmatch(text); bold != nil {
		found, is = r.known(bold[1])
		return found, bold[2], is
	}
	found, is = r.known(text)
	return found, "", is || atxHeading.MatchString(text)
}

// sections returns the lines under each kind of heading, and the kind of form that the headings state.
func (r *Reader) sections(body string) (sections map[field][]Line, kind string) {
	sections = map[field][]Line{}
	current := otherField
	lines := linesUntil(body, func(line string) bool {
		if !strings.HasPrefix(line, "##") {
			return false
		}
		_, known := r.known(line)
		return known
	})
	for _, line := range lines {
		if found, answer, is := r.headingOf(line); is {
			if current, line.Text = found.field, answer; kind == "" {
				kind = found.kind
			}
		}
		sections[current] = append(sections[current], line)
	}
	return sections, kind
}

var (
	saysFlaky = regexp.MustCompile(`(?i)\bflak[eyi]|\bintermittent`)
	tickedBox = regexp.MustCompile(`(?i)\[x\] flaky`)
)

// Form returns nil for an issue with no heading for jobs or tests.
func (r *Reader) Form(title, body string) *Form {
	sections, kind := r.sections(body)
	return formOf(title, body, sections, kind)
}

func formOf(title, body string, sections map[field][]Line, kind string) *Form {
	if sections[jobsField] == nil && sections[testsField] == nil {
		return nil
	}
	if kind == "" {
		if kind = Failing; saysFlaky.MatchString(title) || tickedBox.MatchString(body) {
			kind = Flake
		}
	}
	form := &Form{Kind: kind, Jobs: listedJobs(sections[jobsField]), Tests: listedTests(sections[testsField]),
		Since: answer(sections[sinceField]), Reason: answer(sections[reasonField]), SIGs: listedSIGs(sections[sigField])}
	if len(form.Jobs) == 0 {
		form.Jobs = readLinks(joinLines(sections[linksField])).Jobs
	}
	return form
}

var noAnswer = regexp.MustCompile(`^(?:no response|n a|na|none|no|unknown|not sure|tbd|todo|(?:see |as )?(?:above|below)(?: jobs?| tests?)?|(?:all|multiple|many|various|several)(?: of them| jobs| tests)?|)$`)

func answer(lines []Line) string {
	const longestAnswer = 4000
	text := joinLines(lines)
	if noAnswer.MatchString(plainWords(text)) {
		return ""
	}
	return clip(text, longestAnswer)
}

var sigName = regexp.MustCompile(`(?i)\bsig[ /-]+([a-z][a-z\d-]*)`)

func listedSIGs(lines []Line) (sigs []string) {
	for _, line := range lines {
		text := strings.TrimSpace(listMarker.ReplaceAllString(line.Text, ""))
		var named []string
		if rest, isCommand := strings.CutPrefix(text, "/sig "); isCommand {
			named = strings.Fields(strings.ReplaceAll(rest, ",", " "))
		} else if matches := sigName.FindAllStringSubmatch(text, -1); matches != nil {
			for _, match := range matches {
				named = append(named, match[1])
			}
		} else if !noAnswer.MatchString(plainWords(text)) {
			named = strings.Split(text, ",")
		}
		for _, sig := range named {
			if sig = strings.ToLower(strings.TrimSpace(sig)); labelValue.MatchString(sig) && sig != "sig" {
				sigs = lists.AppendNew(sigs, sig)
			}
		}
	}
	return sigs
}

// clip also drops what JSON in Postgres cannot hold.
func clip(text string, bytes int) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text[:min(len(text), bytes)], ""), "\x00", "")
}
