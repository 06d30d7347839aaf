package release

import (
	"cmp"
	"fmt"
	"html"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Entry is one change in a release.
type Entry struct {
	Kind Kind
	// Section is the heading that it stands under, as written.
	Section, Component string
	// Text is without Markdown, its component and its credits.
	Text string
	// Pulls made the change. Mentions are other pull requests that its text links to.
	Pulls, Mentions []int
	Authors         []string
}

const (
	githubPath = `https?://[\w.-]*github[\w.-]*/([\w.-]+/[\w.-]+)`
	login      = `@+([A-Za-z\d][\w-]*)(?:\[bot\])?`
	// A credit's parts are numbers, logins and commits.
	creditPart = `(?:#\d{1,9}\b|` + login + `|#?[0-9a-f]{7,40}\b)`
	creditGap  = `(?:[\s,，;&/–—-]|\b(?i:and|by|in|via|thanks(?: to)?|PRs?)\b:?)*`
)

var (
	markdownLink = regexp.MustCompile(`!?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\s?\(\s*(<?(?:https?://|[#./\w])(?:[^\s()]|\([^\s()]*\))*)(?:\s+"[^"]*")?\s*\)`)
	numberedURL  = regexp.MustCompile(`<?` + githubPath + `/(pulls?|issues)/+#?(\d{1,9})\b(?:/[a-z]*)?(?:#[\w-]+)?>?`)
	numberLabel  = regexp.MustCompile(`^(?:PR\s*)?(?:[\w.-]+/[\w.-]+)?#*\s*(\d{1,9})$`)
	bracketed    = regexp.MustCompile(`\[(#\d{1,9}|@[\w-]+)\](?:\[[^\]]*\]|\([^()@]*\))?`)
	reference    = regexp.MustCompile(`(?i)(\b(?:fix(?:es|ed)?|close[sd]?|resolve[sd]?|issues?):?\s+)?(?:\B|\bPR)#(\d{1,9})\b`)
	mention      = regexp.MustCompile(login)
	markup       = regexp.MustCompile("(?i)\\*\\*|`|</?(?:a|b|i|p|br|em|strong|code|details|summary|sub|sup|img|ul|li)(?:\\s[^<>]*)?/?>|\\\\([_*#<>\\[\\]])")

	creditGroup = regexp.MustCompile(`\s*[(（]\s*(?:(?i:[a-z ]*contributors?):)?` + creditGap + `(?:` + creditPart + creditGap + `)+(?:,\s*([A-Za-z][\w-]*)\s*)?[)）]`)
	creditTail  = regexp.MustCompile(`(?:\s*\(|[.!]\s*|\s+by\s+|\s+-\s+|^)(?:` + creditPart + creditGap + `)+[\s.)]*$`)
	lastNumbers = regexp.MustCompile(`(?:\s+#\d{1,9},?)+[\s.]*$`)
	sigTail     = regexp.MustCompile(`\s*\[SIG ([^\]]+)\]\s*$`)

	componentName = `[\w./-]+(?: [\w./-]+){0,2}`
	componentHead = regexp.MustCompile(`^(` + componentName + `(?:(?:\s*[/,、&]\s*|,? and )` + componentName + `)*)\s?(?::\s+|：\s*|:([A-Z]))`)
	componentTag  = regexp.MustCompile(`^\[([A-Za-z][\w ./-]{0,40})\]:?\s+`)
)

// entryReader reads entries, and remembers the links that contradict themselves.
type entryReader struct {
	// repos are those whose links are the changelog's own. Without any, all are.
	repos  []string
	doubts []string
}

// isOwn compares repositories by name and ignores the owner, since a link may lead through a fork or a former owner.
func (r *entryReader) isOwn(repo string) bool {
	return len(r.repos) == 0 || slices.ContainsFunc(r.repos, func(own string) bool { return strings.EqualFold(path.Base(own), path.Base(repo)) })
}

// plain turns a link to a pull request into #N, and any other link into its label. It also returns those numbers.
func (r *entryReader) plain(markdown string) (text string, linked []int) {
	numbered := func(m []string) string {
		if !r.isOwn(m[1]) {
			return m[1] + "#" + m[3]
		}
		if m[2] != "issues" {
			linked = append(linked, number(m[3]))
		}
		return "#" + m[3]
	}
	text = replace(markdownLink, markdown, func(link []string) string {
		target, label := numberedURL.FindStringSubmatch(link[2]), strings.Trim(link[1], "`* ")
		if target == nil {
			return link[1]
		}
		named, written := numberLabel.FindStringSubmatch(label), numbered(target)
		switch {
		case named == nil && (target[2] == "issues" || numberedURL.MatchString(label)):
			return label
		case named == nil:
			return label + " " + written
		case named[1] != target[3] && written[0] == '#':
			// The label and the address disagree, and either may be the typo, so both are kept.
			r.doubts = lists.AppendNew(r.doubts, fmt.Sprintf("#%s links to %s", named[1], target[3]))
			return written + ", #" + named[1]
		}
		return written
	})
	text = replace(numberedURL, bracketed.ReplaceAllString(text, "$1 "), func(m []string) string {
		if m[2] == "issues" {
			return "issue " + numbered(m)
		}
		return numbered(m)
	})
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(text, "$1"))), " "), linked
}

func plainText(markdown string) string {
	text, _ := new(entryReader).plain(markdown)
	return text
}

func replace(pattern *regexp.Regexp, text string, with func(match []string) string) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string { return with(pattern.FindStringSubmatch(match)) })
}

// numbersIn lists the references in plain text, but for those that it calls issues.
func numbersIn(text string) (numbers []int) {
	for _, m := range reference.FindAllStringSubmatch(text, -1) {
		if n := number(m[2]); m[1] == "" && n > 0 {
			numbers = lists.AppendNew(numbers, n)
		}
	}
	return numbers
}

// readCredits reads a text and its credits.
func (r *entryReader) readCredits(markdown string) (e Entry) {
	text, linked := r.plain(markdown)
	if m := sigTail.FindStringSubmatch(text); m != nil {
		text, e.Component = strings.TrimSuffix(text, m[0]), "SIG "+m[1]
	}
	credit := func(match []string) string {
		if !strings.ContainsAny(match[0], "#@") {
			return match[0]
		}
		e.Pulls = lists.AppendNew(e.Pulls, numbersIn(match[0])...)
		for _, m := range mention.FindAllStringSubmatch(match[0], -1) {
			e.Authors = lists.AppendNew(e.Authors, m[1])
		}
		if len(match) > 2 && match[2] != "" {
			e.Authors = lists.AppendNew(e.Authors, match[2])
		}
		return match[0][:len(match[0])-len(strings.TrimLeft(match[0], ".!"))]
	}
	text = replace(creditTail, replace(creditGroup, text, credit), credit)
	if len(e.Pulls) == 0 {
		e.Pulls = lists.AppendNew(numbersIn(text), linked...)
		if tail := lastNumbers.FindString(text); tail != "" && len(numbersIn(text)) == len(numbersIn(tail)) {
			text = strings.TrimSuffix(text, tail)
		}
	}
	for _, n := range linked {
		if !slices.Contains(e.Pulls, n) {
			e.Mentions = lists.AppendNew(e.Mentions, n)
		}
	}
	if strings.Count(text, ")") > strings.Count(text, "(") {
		text = strings.TrimSuffix(text, ")")
	}
	e.Text = strings.TrimSpace(text)
	return e
}

// read is credited, with the type and the component that the text begins with. Its kind may be empty.
func (r *entryReader) read(markdown string) Entry {
	e := r.readCredits(markdown)
	var component string
	if e.Kind, component, e.Text = cutType(e.Text); component == "" {
		component, e.Text = cutComponent(e.Text)
	}
	e.Component = cmp.Or(component, e.Component)
	return e
}

// Words that make the start of a sentence, and not a name, of what stands before a colon.
var sentenceStart = regexp.MustCompile(`(?i)^(?:note|warning|todo|the|this|for|action required|(?:fix|add|updat|remov|introduc|bump|support|us|allow)(?:e|es|s|ed)?)(?: |$)`)

func cutComponent(text string) (component, rest string) {
	if m := componentTag.FindStringSubmatch(text); m != nil && !IsReleaseBranch(m[1]) {
		return m[1], text[len(m[0]):]
	}
	if m := componentHead.FindStringSubmatch(text); m != nil && !sentenceStart.MatchString(m[1]) && !strings.HasPrefix(text[len(m[0]):], "•") {
		return m[1], m[2] + text[len(m[0]):]
	}
	return "", text
}
