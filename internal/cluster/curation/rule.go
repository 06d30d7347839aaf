// Package curation has people's decisions about clusters, such as rules, merges and splits. It keeps them and the clusters' ids valid
// when the algorithm changes. It reads and writes nothing.
package curation

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/glob"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// Condition selects failures. Its parts must all hold, and an empty one always does.
type Condition struct {
	// Text is a regular expression, found anywhere in the failure's text.
	Text string
	// Test and Job are globs over the whole name, in which only * and ? are special.
	Test, Job string
}

// Rule claims the failures that meet its condition.
type Rule struct {
	Name string
	Condition
	// Cluster is the one to claim them for. With 0 the rule has its own, called Title or else Name.
	Cluster int64
	Title   string
	// Issue is OWNER/REPO#NUMBER, or empty. The bot files nothing for a cluster that has one.
	Issue string
	// Infrastructure keeps the failures from counting against their tests.
	Infrastructure bool
}

// FieldError is a fault in one field of a rule or an edit.
type FieldError struct{ Field, Problem string }

func (e *FieldError) Error() string { return e.Field + ": " + e.Problem }

// As long as GitHub lets an issue's title be.
const longestTitle = 256

var ruleName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// Check returns a *FieldError for the rule's first fault.
func (r Rule) Check() error {
	if !ruleName.MatchString(r.Name) {
		return &FieldError{"name", fmt.Sprintf("%q is no name for a rule: use up to 63 letters, digits, dots, dashes and underscores", r.Name)}
	}
	if _, err := r.Compile(); err != nil {
		return err
	}
	if r.Cluster != 0 && r.Title != "" {
		return &FieldError{"title", "only a rule with a cluster of its own has a title; rename the cluster instead"}
	}
	if _, number := r.IssueParts(); r.Issue != "" && number == 0 {
		return &FieldError{"issue", fmt.Sprintf("%q is not OWNER/REPO#NUMBER", r.Issue)}
	}
	return CheckTitle(r.Title)
}

// CheckTitle returns a *FieldError unless title is one line of a sensible length.
func CheckTitle(title string) error {
	if utf8.RuneCountInString(title) > longestTitle || strings.ContainsFunc(title, unicode.IsControl) {
		return &FieldError{"title", fmt.Sprintf("must be one line of at most %d characters", longestTitle)}
	}
	return nil
}

// IssueParts splits Issue. The number is 0 if it is empty or malformed.
func (r Rule) IssueParts() (repo string, number int) {
	repo, digits, _ := strings.Cut(r.Issue, "#")
	parsed, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || !ci.IsRepoName(repo) {
		return "", 0
	}
	return repo, int(parsed)
}

// Matcher is a compiled Condition.
type Matcher struct {
	text      *regexp.Regexp
	test, job *glob.Pattern
}

// Compile returns a *FieldError for a condition that is malformed, or that every failure would meet.
func (c Condition) Compile() (Matcher, error) {
	if c == (Condition{}) {
		return Matcher{}, &FieldError{"text", "give at least one of text, test and job"}
	}
	for field, pattern := range map[string]string{"text": c.Text, "test": c.Test, "job": c.Job} {
		if !utf8.ValidString(pattern) || strings.ContainsRune(pattern, 0) {
			return Matcher{}, &FieldError{field, "holds bytes that are not text"}
		}
	}
	m := Matcher{test: glob.Compile(cmp.Or(c.Test, "*")), job: glob.Compile(cmp.Or(c.Job, "*"))}
	if c.Text == "" {
		return m, nil
	}
	// Multi-line mode, since people use ^ and $ for the start and end of one line of a failure.
	_, err := regexp.Compile(c.Text)
	if err == nil {
		m.text, err = regexp.Compile("(?m)" + c.Text)
	}
	if err != nil {
		return m, &FieldError{"text", err.Error()}
	}
	return m, nil
}

// Failure is what a condition looks at.
type Failure struct {
	Job, Suite, Test, Text string
}

// Matches reports whether a failure meets the condition. The test may be named with or without its suite.
func (m Matcher) Matches(f Failure) bool {
	return m.MatchesJob(f.Job) && m.MatchesTest(f.Suite, f.Test) && m.MatchesText(f.Text)
}

// MatchesJob is the job's part of Matches.
func (m Matcher) MatchesJob(job string) bool { return m.job == nil || m.job.Match(job) }

// MatchesTest is the test's part of Matches.
func (m Matcher) MatchesTest(suite, name string) bool {
	return m.test == nil || m.test.Match(name) || m.test.Match(suite+"."+name) || m.test.Match(suite+" "+name)
}

// MatchesText is the text's part of Matches. A secret that was taken out also counts as a word, for password=\w+.
func (m Matcher) MatchesText(text string) bool {
	return m.text == nil || m.text.MatchString(text) || redact.Marked(text) && m.text.MatchString(redact.Unbracketed(text))
}

// MatchesBytes is MatchesText for a text in a buffer, which it seldom has to copy.
func (m Matcher) MatchesBytes(text []byte) bool {
	return m.text == nil || m.text.Match(text) || redact.MarkedBytes(text) && m.text.MatchString(redact.Unbracketed(string(text)))
}

// ReadsText reports whether a failure's text can decide the match.
func (m Matcher) ReadsText() bool { return m.text != nil }
