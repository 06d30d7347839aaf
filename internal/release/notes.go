package release

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Notes are a draft of a release's notes. Templates and the API get them as they are.
type Notes struct {
	Repo string `json:"repo"`
	From string `json:"from"`
	To   string `json:"to"`
	Date string `json:"date" doc:"The day on which to was released; empty if it was not."`
	// Basis is ByCommits or ByDates.
	Basis    string      `json:"basis" enum:"commits,dates" doc:"What chose the pull requests. Dates can be wrong near the cut of a branch."`
	Groups   []NoteGroup `json:"groups" nullable:"false"`
	Lacking  []Note      `json:"lacking" nullable:"false" doc:"The pull requests with no note. The text of each is its title."`
	LeftOut  int         `json:"left_out" doc:"How many said NONE."`
	Known    []KnownTest `json:"known_tests" nullable:"false"`
	Warnings []string    `json:"warnings" nullable:"false"`
}

// What chose the pull requests of Notes.
const (
	ByCommits = "commits"
	ByDates   = "dates"
)

// NoteGroup has the notes of one kind, by component.
type NoteGroup struct {
	Kind  Kind   `json:"kind"`
	Notes []Note `json:"notes" nullable:"false"`
}

// Note is one pull request's.
type Note struct {
	Component string `json:"component"`
	Text      string `json:"text" doc:"Markdown."`
	Pull      int    `json:"pull"`
	URL       string `json:"url"`
	Author    string `json:"author" doc:"For a backport, that of its original."`
	Original  int    `json:"original" doc:"The pull request that it backports, or 0."`
}

// KnownTest is a test that is broken or flaky on the release's branch.
type KnownTest struct {
	State string   `json:"state" enum:"broken,flaky"`
	Name  string   `json:"name"`
	Jobs  []string `json:"jobs" nullable:"false"`
}

// Shipped is a merged pull request, with those that it backports.
type Shipped struct {
	Pull
	Originals []Pull
}

var (
	actionRequired = regexp.MustCompile(`(?i)\baction required\b`)
	noteComponent  = regexp.MustCompile("^[^:\n]{1,120}:\\**\\s+")
)

// Draft sorts pull requests into the notes.
func (n *Notes) Draft(pulls []Shipped) {
	byKind := map[Kind][]Note{}
	n.Groups, n.Lacking = []NoteGroup{}, []Note{}
	for _, p := range n.withoutReverted(pulls) {
		for _, source := range p.sources() {
			note := Note{Pull: p.Number, URL: p.URL, Author: cmp.Or(source.Author, p.Author), Text: source.Note, Component: source.Area}
			if source.Number != p.Number {
				note.Original = source.Number
			}
			if source.NoteNone {
				n.LeftOut++
				continue
			} else if source.Note == "" {
				note.Text = cmp.Or(source.Title, p.Title)
				n.Lacking = append(n.Lacking, note)
				continue
			}
			for _, text := range splitNote(source.Note) {
				one := note
				one.Text = text
				if component, _ := cutComponent(plainText(text)); component != "" && noteComponent.MatchString(text) && !strings.HasPrefix(text, "[") {
					one.Component, one.Text = component, noteComponent.ReplaceAllString(text, "")
				}
				kind := append(slices.Clone(source.Kinds), kindByVerb(one.Text))[0]
				if actionRequired.MatchString(text) {
					kind = Urgent
				}
				byKind[kind] = append(byKind[kind], one)
			}
		}
	}
	for _, kind := range Kinds() {
		if notes := byKind[kind]; len(notes) > 0 {
			n.Groups = append(n.Groups, NoteGroup{kind, byComponent(notes)})
		}
	}
}

// sources are the pull requests that a note is made from. A backport's own note wins, since it may have
// been adapted to the branch. Its "NONE" does not win, since tools write that by default.
func (p Shipped) sources() []Pull {
	if len(p.Originals) == 0 {
		return []Pull{p.Pull}
	}
	sources := slices.Clone(p.Originals)
	if p.Note != "" && !slices.ContainsFunc(sources[1:], func(o Pull) bool { return o.Note != "" }) {
		sources = sources[:1]
		sources[0].Note, sources[0].NoteNone = p.Note, false
	}
	for i := range sources {
		s := &sources[i]
		if s.NoteNone = s.NoteNone || s.Note == "" && p.NoteNone; len(s.Kinds) == 0 {
			s.Kinds = p.Kinds
		}
	}
	return sources
}

// splitNote makes a note of each item of a list, and of each line where all name their component.
func splitNote(note string) (parts []string) {
	lines := strings.Split(note, "\n")
	isList := bullet.MatchString(lines[0])
	eachNamed := !slices.ContainsFunc(lines, func(line string) bool { return line != "" && (line[0] != '`' || !noteComponent.MatchString(line)) })
	for _, line := range lines {
		if len(parts) == 0 || isList && bullet.MatchString(line) || eachNamed && line != "" {
			parts = append(parts, bullet.ReplaceAllString(line, "$1"))
		} else if strings.TrimSpace(line) != "" {
			parts[len(parts)-1] += "\n" + line
		}
	}
	return parts
}

// byComponent sorts notes, those with no component last.
func byComponent(notes []Note) []Note {
	slices.SortStableFunc(notes, func(a, b Note) int {
		return cmp.Or(lists.CompareBools(a.Component == "", b.Component == ""), cmp.Compare(strings.ToLower(a.Component), strings.ToLower(b.Component)), a.Pull-b.Pull)
	})
	return notes
}

// BranchOf guesses which of a repository's branches a tag is made from. Main is the default one.
func BranchOf(tag, target, main string, known []string) string {
	v := ParseVersion(tag)
	at := slices.IndexFunc(known, func(branch string) bool { return v.Numbered && LineOf(branch) == v.Line() })
	switch {
	case slices.Contains(known, tag):
		return tag
	case at >= 0 && v.Patch > 0:
		return known[at]
	case v.Patch > 0 && slices.Contains(known, target):
		return target
	}
	return main
}

// NewestOn is the newest release that a branch has made, or else the newest that it was cut after. Candidates count
// only if there is no other. Targets has each release's tag, with the branch that it names, if any.
func NewestOn(branch string, targets map[string]string, main string, known []string) (newest string) {
	line := ParseVersion(LineOf(branch))
	for tag, target := range targets {
		v := ParseVersion(tag)
		on := BranchOf(tag, target, main, known) == branch || target == branch && v.Patch == 0
		if line.Numbered {
			on = v.Prefix == "" && (v.Line() == line.Line() || v.Patch == 0 && compareLines(v, line) < 0)
		}
		if v.Numbered && on && (newest == "" || cmp.Or(lists.CompareBools(ParseVersion(newest).IsEarly(), v.IsEarly()), Compare(tag, newest), cmp.Compare(tag, newest)) > 0) {
			newest = tag
		}
	}
	return newest
}
