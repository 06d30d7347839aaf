package release

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Thread is a pull request with its comments and its events, each oldest first.
type Thread struct {
	ci.Issue
	// Repo is OWNER/REPO.
	Repo     string
	Comments []ci.Comment
	Events   []ci.Event
}

// IssueRef names an issue. Its Repo is empty for one of the pull request's own repository.
type IssueRef struct {
	Repo   string
	Number int
}

// PullFacts are all that is read from a Thread. They are stored as JSON.
type PullFacts struct {
	// Kinds are the weightiest first.
	Kinds []Kind `json:",omitempty"`
	// Area is the component that its title or labels name.
	Area string `json:",omitempty"`
	// Note is its release note, in Markdown. NoteNone means that it says it needs none.
	Note     string     `json:",omitempty"`
	NoteNone bool       `json:",omitempty"`
	Fixes    []IssueRef `json:",omitempty"`
	Review   Review     `json:",omitzero"`
	Coverage Coverage   `json:",omitzero"`
	Requests []Request  `json:",omitempty"`
	// PickOf and PickedCommits are what it says that it was picked from.
	PickOf        []int    `json:",omitempty"`
	PickedCommits []string `json:",omitempty"`
	// Reverts and RevertedCommits are what it says that it undoes.
	Reverts         []int    `json:",omitempty"`
	RevertedCommits []string `json:",omitempty"`
	// Target is the release branch that it names as its own, which serves where its base is not known.
	Target string `json:",omitempty"`
}

// ReadPull reads a pull request's thread.
func ReadPull(t Thread) PullFacts {
	lines := triage.Lines(t.Body)
	prose := proseOf(lines)
	facts := PullFacts{Fixes: fixedIssues(prose, t.Repo), Review: reviewOf(t), Coverage: coverageOf(t.Comments), Requests: requestsOf(t),
		PickOf: pickedPulls(t.Title, prose), PickedCommits: PickedCommits(t.Body), Target: targetOf(t.Title, prose)}
	facts.Kinds, facts.Area = kindsOf(t, prose)
	facts.Reverts, facts.RevertedCommits = revertedBy(t.Title, prose, t.Repo)
	facts.Note, facts.NoteNone = noteOf(lines)
	if facts.Note == "" && !facts.NoteNone {
		facts.NoteNone = slices.Contains(t.Labels, "release-note-none") || slices.ContainsFunc(t.Comments, func(c ci.Comment) bool {
			return slices.ContainsFunc(triage.Commands(c.Body), func(c triage.Command) bool { return c.Name == "release-note-none" })
		})
	}
	return facts
}

func proseOf(lines []triage.Line) string {
	var prose strings.Builder
	for _, line := range lines {
		if line.IsProse() {
			prose.WriteString(line.Text)
		}
		prose.WriteByte('\n')
	}
	return prose.String()
}

// A rendered page has the command on the line of its question.
var kindAnswer = regexp.MustCompile(`(?i)type of PR is this\W*?((?:/kind [\w-]+ *)+)`)

// kindsOf believes labels, then commands, then the title.
func kindsOf(t Thread, prose string) (found []Kind, area string) {
	var wishes triage.Wishes
	if m := kindAnswer.FindStringSubmatch(prose); m != nil {
		wishes.Apply(strings.ReplaceAll(m[1], "/kind", "\n/kind"), "")
	}
	wishes.Apply(t.Body, t.Author.Login)
	for _, comment := range t.Comments {
		wishes.Apply(comment.Body, comment.Author.Login)
	}
	titled, scope, _ := cutType(withoutPickMarks(t.Title))
	for _, labels := range [][]string{t.Labels, wishes.Labels} {
		var named []Kind
		for _, label := range labels {
			family, value, grouped := strings.Cut(strings.Replace(strings.ToLower(label), ":", "/", 1), "/")
			switch {
			case family == "area" || family == "component":
				area = cmp.Or(area, strings.TrimSpace(value))
			case family == "kind" || family == "type":
				named = lists.AppendNew(named, cmp.Or(kindNamed(value), Other))
			case !grouped && kindNamed(label) != "":
				named = lists.AppendNew(named, kindNamed(label))
			}
		}
		if len(found) == 0 {
			found = named
		}
	}
	if titled == Urgent || len(found) == 0 && titled != "" {
		found = lists.AppendNew(found, titled)
	}
	slices.SortFunc(found, func(a, b Kind) int { return a.rank() - b.rank() })
	return found, cmp.Or(scope, area)
}

var (
	noteFence    = regexp.MustCompile("(?i)^\\s*(?:```+|~~~+)\\s*release[- _]?notes?(?:\\s+(.*))?$")
	noteInline   = regexp.MustCompile("(?i)```release-note\\s+(.+?)\\s*```")
	noteQuestion = regexp.MustCompile(`(?i)^[\s#*_]*(?:does this PR introduce (?:a|any) user[- ]facing changes?\??|release[ -]notes?(?:[*_]*:|[*_]*\s*$))[\s*_:?]*(.*)$`)
	nextQuestion = regexp.MustCompile(`^\s*(?:#{1,6}\s|\*\*[^*]+\*\*:?\s*$|/[a-z-]+(?:\s|$)|-{3,}\s*$|Additional documentation)`)
	noNote       = regexp.MustCompile(`(?i)^\W*(?:none|no|n/?a|nope|no user[- ]facing changes?)\W*$`)
	onlyYes      = regexp.MustCompile(`(?i)^yes(?:[.,:!]\s*|$)`)
)

// noteOf prefers release-note blocks to the answer under the template's question.
func noteOf(lines []triage.Line) (note string, none bool) {
	var blocks, answer []string
	inBlock, inAnswer := false, false
	for _, line := range lines {
		question, inline := noteQuestion.FindStringSubmatch(line.Text), noteInline.FindStringSubmatch(line.Text)
		switch {
		case line.Fence:
			opening := noteFence.FindStringSubmatch(line.Text)
			if inBlock = opening != nil; inBlock {
				blocks = append(blocks, opening[1])
			}
		case inBlock:
			blocks = append(blocks, line.Text)
		case inline != nil && line.IsProse():
			blocks = append(blocks, inline[1])
		case question != nil && line.IsProse():
			inAnswer, answer = true, []string{question[1]}
		case line.IsProse() && nextQuestion.MatchString(line.Text):
			inAnswer = false
		case inAnswer && !line.Quote:
			answer = append(answer, line.Text)
		}
	}
	joined := func(lines []string) string {
		return strings.TrimSpace(comment.ReplaceAllString(strings.Join(lines, "\n"), ""))
	}
	if note = cmp.Or(joined(blocks), onlyYes.ReplaceAllString(joined(answer), "")); noNote.MatchString(note) {
		return "", true
	}
	return note, false
}

var (
	issueName = `(?:([\w.-]+/[\w.-]+)?#|` + githubPath + `/issues/)(\d{1,9})\b`
	closing   = regexp.MustCompile(`(?i)(\bnot\s+|n't\s+|\bpart(?:ially|ly)\s+)?\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_]*:?[*_]*\s+((?:\[?` + issueName + `(?:[, ]|and)*)+)`)
	anyIssue  = regexp.MustCompile(issueName)
)

func fixedIssues(prose, repo string) (issues []IssueRef) {
	for _, m := range closing.FindAllStringSubmatch(prose, -1) {
		for _, named := range anyIssue.FindAllStringSubmatch(m[2], -1) {
			issue := IssueRef{named[1] + named[2], number(named[3])}
			if strings.EqualFold(issue.Repo, repo) {
				issue.Repo = ""
			}
			if m[1] == "" && issue.Number > 0 {
				issues = lists.AppendNew(issues, issue)
			}
		}
	}
	return issues
}
