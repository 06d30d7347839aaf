package triage

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
)

func said(login, association, body string) ci.Comment {
	return ci.Comment{Author: ci.Account{Login: login}, Association: association, Body: body, Created: noon.Add(time.Hour)}
}

func TestCommandsCountOutsideCodeAndQuotes(t *testing.T) {
	thread := Thread{Issue: ci.Issue{Author: ci.Account{Login: "reporter"},
		Body: "/kind bug flake\n/SIG Node\n```\n/area fenced\n```\n> /area quoted\n<!--\n/kind template\n-->\nuse /priority inline\n\n    /area indented\n/lifecycle stale\n/assign"},
		Comments: []ci.Comment{said("member", "MEMBER", "/remove-kind bug\r\n/lifecycle frozen\r\n/assign @a, @b\r\n/unassign @reporter\r\n/triage accepted")}}
	facts := NewReader(Settings{}).Read(thread)
	if diff := cmp.Diff([][]string{{"kind/flake", "sig/node", "lifecycle/frozen", "triage/accepted"}, {"a", "b"}, {"sig-node"}}, [][]string{facts.Labels, facts.Assignees, facts.Owners}); diff != "" {
		t.Error(diff)
	}
	thread.Labels, thread.LabelsKnown, thread.AssigneesKnown = []string{"needs-triage"}, true, true
	if facts := NewReader(Settings{}).Read(thread); len(facts.Labels) != 1 || len(facts.Assignees) > 0 || facts.Triaged {
		t.Errorf("commands outweigh the real labels: %+v", facts)
	}
}

func TestWhoseTurn(t *testing.T) {
	asks, answers := said("member", "MEMBER", "Which version is this?"), said("reporter", "NONE", "The newest.")
	for name, c := range map[string]struct {
		comments []ci.Comment
		labels   []string
		want     string
	}{
		"nobody has replied":        {want: ForMaintainer},
		"only a bot has":            {comments: []ci.Comment{said("ci-robot", "MEMBER", "Is this triaged?")}, want: ForMaintainer},
		"only a passer-by has":      {comments: []ci.Comment{said("other", "NONE", "Any news?")}, want: ForMaintainer},
		"a command is no reply":     {comments: []ci.Comment{said("member", "MEMBER", "/sig node")}, want: ForMaintainer},
		"a maintainer asks":         {comments: []ci.Comment{asks}, want: ForAuthor},
		"the author answers":        {comments: []ci.Comment{asks, answers}, labels: []string{"needs-info"}, want: ForMaintainer},
		"a maintainer quotes":       {comments: []ci.Comment{said("member", "MEMBER", "> Is it a bug?\n\nYes.")}},
		"a label asks":              {labels: []string{"triage/needs-information"}, want: ForAuthor},
		"the config names a member": {comments: []ci.Comment{said("Private", "NONE", "Thanks.")}},
	} {
		thread := Thread{Issue: ci.Issue{Author: ci.Account{Login: "reporter"}, Association: "NONE", Labels: c.labels}, LabelsKnown: true, Comments: c.comments}
		if got := NewReader(Settings{Maintainers: []string{"@private"}}).Read(thread).Waiting; got != c.want {
			t.Errorf("%s: waiting for %q, want %q", name, got, c.want)
		}
	}
}

func TestCourse(t *testing.T) {
	ago := func(days int) time.Time { return noon.AddDate(0, 0, -days) }
	flaking := Trace{Last: ago(1), State: ci.Flaky, Onset: ago(20), LastRun: noon}
	for name, c := range map[string]struct {
		traces []Trace
		closed time.Time
		want   Course
	}{
		"no link":                     {},
		"a flake":                     {traces: []Trace{flaking}, want: Happening},
		"after its issue was closed":  {traces: []Trace{flaking}, closed: ago(5), want: Returned},
		"just before the fix arrived": {traces: []Trace{flaking}, closed: ago(1).Add(-time.Hour), want: Happening},
		"a mended breakage":           {traces: []Trace{{Last: ago(1), State: ci.Passing, Mended: true, LastRun: noon}}, want: Stopped},
		"a rare flake, seen lately":   {traces: []Trace{{Last: ago(1), State: ci.Passing, LastRun: noon}}, want: Happening},
		"a test that no longer runs":  {traces: []Trace{{Last: ago(30), State: ci.Broken, Onset: ago(32), LastRun: ago(30)}}, want: Unclear},
		"hidden by a newer breakage":  {traces: []Trace{{Last: ago(5), State: ci.Broken, Onset: ago(4), LastRun: noon}}, want: Unclear},
		"mended in one job of two":    {traces: []Trace{{Last: ago(9), State: ci.Passing, LastRun: noon}, flaking}, want: Happening},
	} {
		if got, _ := CourseOf(c.traces, c.closed, noon); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
