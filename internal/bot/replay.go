package bot

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Replay is what a policy would have done.
type Replay struct {
	From, To time.Time
	Issues   []Rehearsed
	// Writes counts each action.
	Writes               map[Action]int
	MostOpen, MostInADay int
	// Covered are those of Failures whose cluster had an open issue at the end of their day.
	Failures, Covered int
	// Naive is the rule "file on any unmatched failure", which opens an issue for every cluster, and closes none.
	Naive struct{ Filed, MostInADay int }
}

// Rehearsed is an issue that the policy would have filed.
type Rehearsed struct {
	Draft
	State        ci.State
	Onset, Filed time.Time
	// Closed is zero if it is open at the end.
	Closed   time.Time
	Reopened int
}

// Delay is the median time from onset to issue, of those of a state or, with none, of all. It is 0 without any.
func (r Replay) Delay(state ci.State) time.Duration {
	var delays []time.Duration
	for _, issue := range r.Issues {
		if state == "" || issue.State == state {
			delays = append(delays, issue.Filed.Sub(issue.Onset))
		}
	}
	if slices.Sort(delays); delays == nil {
		return 0
	}
	return (delays[(len(delays)-1)/2] + delays[len(delays)/2]) / 2
}

// Rehearsal runs a policy on a tracker that exists only in memory, and that no person touches.
type Rehearsal struct {
	Replay
	// Facts are for the caller to bring up to each day, apart from those of the tracker.
	Facts  Facts
	Policy Policy
	seen   map[int64]bool
}

// NewRehearsal takes every draft as approved.
func NewRehearsal(project, publicURL string, policy Policy, from, to time.Time) *Rehearsal {
	policy.Approval = false
	return &Rehearsal{Replay: Replay{From: from, To: to, Writes: map[Action]int{}}, Policy: policy, seen: map[int64]bool{},
		Facts: Facts{Project: project, PublicURL: publicURL, Repo: ci.Repo{Name: "replay/replay"}, MirrorComplete: true, Self: ci.Account{Login: "replay"}}}
}

// LinksAt keeps the links of the issues that existed at a time, and opens those that were closed later.
func LinksAt(links []Link, at time.Time) (then []Link) {
	for _, link := range links {
		if link.Issue.Closed.After(at) {
			link.Issue.State, link.Issue.StateReason, link.Issue.Closed, link.Issue.DuplicateOf = ci.IssueOpen, "", time.Time{}, 0
		}
		if !link.Issue.Created.After(at) {
			then = append(then, link)
		}
	}
	return then
}

// Pass makes the writes that the facts call for. Failures are those of each cluster since the last pass.
func (r *Rehearsal) Pass(now time.Time, failures map[int64]int) {
	filed, naive := len(r.Issues), r.Naive.Filed
	agenda := newAgenda(r.Facts, now)
	for {
		draft, due := agenda.planner(r.Facts, r.Policy, now).next().First()
		if !due {
			break
		}
		r.write(draft, now)
	}
	p := agenda.planner(r.Facts, r.Policy, now)
	for cluster, count := range failures {
		if r.Failures += count; p.openIssueOf(cluster) != "" {
			r.Covered += count
		}
		r.seen[cluster] = true
	}
	r.Naive.Filed = len(r.seen)
	r.MostInADay, r.Naive.MostInADay = max(r.MostInADay, len(r.Issues)-filed), max(r.Naive.MostInADay, r.Naive.Filed-naive)
}

func (r *Rehearsal) write(draft Draft, now time.Time) {
	entry := draft.Entry(fmt.Sprint("K", len(r.Facts.Log), "x", r.Writes[Update]), now)
	if entry.Outcome, entry.Issue = Done, enact(&r.Facts, draft, entry.Key, now); draft.Action != Update {
		r.Facts.Log = append(r.Facts.Log, entry)
	}
	switch r.Writes[draft.Action]++; draft.Action {
	case File:
		state := ci.Flaky
		if draft.mark.broken {
			state = ci.Broken
		}
		r.Issues = append(r.Issues, Rehearsed{Draft: draft, State: state, Onset: draft.onset, Filed: now})
	case Close:
		r.Issues[entry.Issue-1].Closed = now
	case Reopen:
		r.Issues[entry.Issue-1].Closed = time.Time{}
		r.Issues[entry.Issue-1].Reopened++
	}
	r.MostOpen = max(r.MostOpen, r.Writes[File]+r.Writes[Reopen]-r.Writes[Close])
}

// enact does to a tracker, whose issues and comments are numbered from 1, what GitHub would. It returns the issue's number.
func enact(tracker *Facts, d Draft, key string, now time.Time) int {
	if d.Action == File {
		number := len(tracker.Issues) + 1
		tracker.Issues = append(tracker.Issues, ci.Issue{ID: int64(number), Number: number, Title: d.Title, Body: d.MarkedBody(key), Labels: d.Labels,
			State: ci.IssueOpen, Author: tracker.Self, Created: now})
		return number
	}
	issue := &tracker.Issues[d.Issue-1]
	if d.EditsBody() {
		issue.Body = d.MarkedBody(key)
	}
	switch d.Action {
	case Close:
		issue.State, issue.StateReason, issue.Closed, issue.DuplicateOf = ci.IssueClosed, d.StateReason, now, int(d.DuplicateOfID)
	case Reopen:
		issue.State, issue.StateReason, issue.Closed = ci.IssueOpen, "reopened", time.Time{}
	case Comment:
		tracker.Comments = append(tracker.Comments, ci.Comment{ID: int64(len(tracker.Comments) + 1), Number: d.Issue, Author: tracker.Self, Body: d.MarkedBody(key), Created: now})
	case EditComment:
		tracker.Comments[d.CommentID-1].Body = d.MarkedBody(key)
	case Label:
		issue.Labels = slices.Concat(issue.Labels, d.Labels)
	case Unlabel:
		issue.Labels = slices.DeleteFunc(slices.Clone(issue.Labels), func(label string) bool { return label == d.Labels[0] })
	}
	return d.Issue
}
