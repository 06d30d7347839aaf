package triage

import (
	"fmt"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

func TestNamesAndDatesThatAreLeftOut(t *testing.T) {
	undated := func(id int64, c ci.Comment) ci.Comment { c.ID, c.Created = id, time.Time{}; return c }
	asks, answers := said("member", "MEMBER", "Which version?"), said("reporter", "NONE", "The newest.")
	for name, c := range map[string]struct {
		author   string
		comments []ci.Comment
		want     string
	}{
		"all is there":                  {"reporter", []ci.Comment{asks, answers}, "maintainer answered=true timed=true []"},
		"no author, and no comment":     {"", nil, "maintainer answered=false timed=false []"},
		"no author, and someone writes": {"", []ci.Comment{said("someone", "", "Same here.")}, " answered=false timed=false [answered waiting_for triaged]"},
		"no author, and a member asks":  {"", []ci.Comment{asks}, "author answered=true timed=true []"},
		"no author to know the answer":  {"", []ci.Comment{asks, answers}, " answered=true timed=true [waiting_for]"},
		"a reply with no date":          {"reporter", []ci.Comment{undated(-1, asks)}, "author answered=true timed=false []"},
		"no dates to give the order":    {"reporter", []ci.Comment{undated(-2, asks), undated(-1, answers)}, " answered=true timed=false [waiting_for]"},
	} {
		facts := NewReader(Settings{}).Read(Thread{Issue: ci.Issue{Author: ci.Account{Login: c.author}}, Comments: c.comments})
		if got := fmt.Sprintf("%s answered=%t timed=%t %v", facts.Waiting, facts.Answered, !facts.Responded.IsZero(), facts.Unknown); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
