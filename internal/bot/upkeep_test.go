package bot

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

// story is a tracker in memory, with one cause, whose issue is the first.
type story struct {
	Facts
	t      *testing.T
	policy Policy
	now    time.Time
}

func newStory(t *testing.T, state ci.State) *story {
	s := &story{Facts: usualFacts(), t: t, now: now}
	s.fails(state)
	return s
}

func (s *story) fails(state ci.State) {
	s.now = s.now.Add(time.Hour)
	cause := causeOf(1, state, 9)
	cause.LastSeen, cause.NewestCode = s.now, s.now
	s.Causes, s.Clusters, s.Proofs = []ci.Cause{cause}, map[string][]int64{"01": {1}}, nil
}

func (s *story) passes(of proof.Proof) {
	of.Last = s.now
	s.Causes, s.Proofs, s.now = nil, map[int64]proof.Proof{1: of}, s.now.Add(day)
}

func (s *story) personOpens(umbrella bool) int {
	s.Issues = append(s.Issues, ci.Issue{Number: len(s.Issues) + 1, State: ci.IssueOpen, Author: stranger, Created: s.now})
	s.Links = append(s.Links, Link{ClusterID: 1, Repo: s.Repo.Name, Issue: s.Issues[len(s.Issues)-1], Covers: true, Umbrella: umbrella})
	return len(s.Issues)
}

func (s *story) personCloses(reason string, duplicateOf int) {
	issue := &s.Issues[0]
	issue.State, issue.StateReason, issue.Closed, issue.DuplicateOf = ci.IssueClosed, reason, s.now, duplicateOf
}

// writes makes a pass, and checks each write's action and issue.
func (s *story) writes(want string) {
	s.t.Helper()
	var got []string
	for s.NewestRun = s.now; len(got) < 10; {
		draft, due := Next(s.Facts, s.policy, s.now).First()
		if planned, _ := Plan(s.Facts, s.policy, s.now).First(); !reflect.DeepEqual(draft, planned) {
			s.t.Fatalf("the next write is %+v, and the whole plan's first %+v", draft, planned)
		}
		if !due {
			break
		}
		entry := draft.Entry(fmt.Sprint("K", len(s.Log)), s.now)
		entry.Outcome, entry.Issue = Done, enact(&s.Facts, draft, entry.Key, s.now)
		s.Log, got = append(s.Log, entry), append(got, fmt.Sprint(draft.Action, " ", entry.Issue))
	}
	if strings.Join(got, ", ") != want {
		s.t.Fatalf("it wrote %q, want %q", got, want)
	}
}

func (s *story) holds(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func cleanAfter(failed, runs, clean int) proof.Proof {
	return proof.Of(proof.Evidence{Last: now, Jobs: []proof.Job{{Name: "unit", Failed: failed, Runs: runs, Clean: make([]proof.CleanRun, clean)}}})
}

var ruledOut = cleanAfter(9, 9, 5)

func TestItEditsOnceADayAndOnlyItsOwnWords(t *testing.T) {
	s := newStory(t, ci.Flaky)
	s.writes("file 1")
	s.Issues[0].Body = "Above.\r\n" + strings.ReplaceAll(s.Issues[0].Body, "\n", "\r\n") + "Below."
	s.fails(ci.Flaky)
	s.writes("")
	s.now = s.now.Add(day)
	s.writes("update 1")
	s.holds(s.Issues[0].Body, "Above.\r\nThis failure", "-->\r\nBelow.", words.Minute(s.Causes[0].LastSeen))
	s.now = s.now.Add(2 * day)
	s.writes("")
	s.Issues[0].Body = strings.Replace(s.Issues[0].Body, "### Error", "### Error, as I see it", 1)
	s.fails(ci.Broken)
	s.writes("comment 1")
	s.holds(s.Comments[0].Body, "now **broken**")
}

func TestItClosesOnlyOnEvidence(t *testing.T) {
	s := newStory(t, ci.Flaky)
	s.writes("file 1")
	for _, weak := range []proof.Proof{cleanAfter(9, 9, 0), cleanAfter(90, 90, 4), cleanAfter(10, 100, 44)} {
		s.passes(weak)
		s.writes("update 1")
	}
	s.passes(cleanAfter(10, 100, 60))
	s.writes("comment 1, close 1")
	s.holds(s.Comments[0].Body, "passed in 60 runs", "10 of 100 runs")
	s.holds(s.Issues[0].Body, "50 of 50 clean runs")
	s.Issues[0].State, s.Log = ci.IssueOpen, nil
	s.writes("")
}

func TestAFailureThatReturns(t *testing.T) {
	for successor, want := range map[bool]string{false: "comment 1, reopen 1", true: "file 2"} {
		s := newStory(t, ci.Broken)
		s.policy.Successor = successor
		s.writes("file 1")
		s.personCloses("completed", 0)
		s.fails(ci.Broken)
		s.Causes[0].NewestCode = now
		s.writes("")
		s.fails(ci.Broken)
		if s.writes(want); successor {
			s.holds(s.Issues[1].Body, "#1 was about this failure")
		}
	}
}

func TestPeoplesClosingsStand(t *testing.T) {
	s := newStory(t, ci.Broken)
	s.writes("file 1")
	s.personCloses("not_planned", 0)
	s.now = s.now.Add(30 * day)
	s.fails(ci.Broken)
	s.Causes[0].FirstSeen = s.now
	s.writes("")
	s.holds(Plan(s.Facts, s.policy, s.now).Drafts[0].Held, "Issue #1", "not planned")
	target := s.personOpens(false)
	s.Links = nil
	s.personCloses("duplicate", target)
	s.writes("comment 2")
}

func TestAClosingSilencesOnlyWhatBeganBeforeIt(t *testing.T) {
	for reason, said := range map[string]string{"not_planned": "as not planned on 2024-02-04", "duplicate": "as a duplicate on 2024-02-04"} {
		s := newStory(t, ci.Flaky)
		s.personOpens(false)
		s.personCloses(reason, 0)
		s.Issues[0].Closed = now.Add(-400 * day)
		s.Links[0].Issue, s.Causes[0].FirstSeen, s.Causes[0].Tests[0].FirstBad.Started = s.Issues[0], now, now.Add(-401*day)
		s.Decisions = reviewed(curation.Approved)
		s.writes("")
		s.holds(Plan(s.Facts, s.policy, s.now).Drafts[0].Held, "Issue #1", said)
		s.Causes[0].Tests[0].FirstBad.Started = now
		s.writes("file 2")
		s.holds(s.Issues[1].Body, "#1 was about this failure")
	}
}

func TestMergedClustersLeaveOneIssueAndARejectedOneGetsItsOwn(t *testing.T) {
	s := newStory(t, ci.Broken)
	s.Causes = append(s.Causes, causeOf(2, ci.Broken, 3))
	s.writes("file 1, file 2")
	s.Causes[0].Signatures, s.Causes = append(s.Causes[0].Signatures, "02"), s.Causes[:1]
	s.writes("comment 2, close 2")
	s.holds(s.Comments[0].Body, "Duplicate of #1")
	s.Causes = append(s.Causes, causeOf(3, ci.Broken, 3))
	s.Causes[1].Signatures = []string{"01ff"}
	s.writes("")
	s.Rejected = map[int][]int64{1: {3}}
	s.writes("file 3")
}

func TestAPersonsIssueComesFirst(t *testing.T) {
	s := newStory(t, ci.Flaky)
	s.personOpens(false)
	s.personOpens(false)
	s.policy.Approval = true
	s.writes("")
	s.Decisions = reviewed(curation.Approved)
	s.writes("comment 1")
	s.fails(ci.Flaky)
	s.writes("")
	s.passes(ruledOut)
	s.now = s.now.Add(time.Hour - day)
	s.writes("edit_comment 1")
	s.holds(s.Comments[0].Body, "has stopped", "5 runs")
	s.fails(ci.Broken)
	s.writes("edit_comment 1")
	s.holds(s.Comments[0].Body, "**broken**")

	for silences, want := range map[bool]string{false: "file 2", true: "comment 1"} {
		s = newStory(t, ci.Flaky)
		s.personOpens(true)
		s.policy.UmbrellaSilences = silences
		if s.writes(want); !silences {
			s.holds(s.Issues[1].Body, "#1 is an umbrella")
		}
	}
}
