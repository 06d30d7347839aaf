package githubtest

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
)

// change edits an issue now, with the events and the delivery that follow.
func (s *Server) change(r *repo, issue *ci.Issue, login string, edit func(*ci.Issue)) {
	before := r.view(issue)
	edit(issue)
	issue.Updated = s.now()
	r.settle(issue)
	r.recordChanges(before, *issue, ci.Event{Actor: AccountOf(login), Created: issue.Updated})
	action := "edited"
	if n := len(r.events); n > 0 && r.events[n-1].Number == issue.Number && r.events[n-1].Created.Equal(issue.Updated) {
		action = r.events[n-1].Kind
	}
	s.hook(r, action, issue, nil)
}

// recordChanges adds an event like the given one for each difference.
func (r *repo) recordChanges(before, after ci.Issue, like ci.Event) {
	like.Number, like.Actor = after.Number, cmp.Or(like.Actor, AccountOf("ghost"))
	add := func(kind string, subjects, except []string) {
		for _, subject := range subjects {
			if subject != "" && !slices.Contains(except, subject) {
				event := like
				event.Kind, event.Subject = kind, subject
				r.record(event)
			}
		}
	}
	add("unlabeled", before.Labels, after.Labels)
	add("labeled", after.Labels, before.Labels)
	add("unassigned", before.Assignees, after.Assignees)
	add("assigned", after.Assignees, before.Assignees)
	add("demilestoned", []string{before.Milestone}, []string{after.Milestone})
	add("milestoned", []string{after.Milestone}, []string{before.Milestone})
	if before.State == after.State {
		return
	}
	if like.Kind = "reopened"; after.State == ci.IssueClosed {
		like.Kind, like.Created = "closed", after.Closed
	}
	r.record(like)
}

// record keeps the events in order of time.
func (r *repo) record(event ci.Event) {
	r.lastEvent++
	event.ID = r.id<<20 + r.lastEvent
	at := len(r.events)
	for at > 0 && r.events[at-1].Created.After(event.Created) {
		at--
	}
	r.events = slices.Insert(r.events, at, event)
}

func (r *repo) eventsOn(number int) []ci.Event {
	return slices.DeleteFunc(slices.Clone(r.events), func(e ci.Event) bool { return e.Number != number })
}

// Events returns a repository's events, oldest first.
func (s *Server) Events(repoName string) (events []ci.Event) {
	s.in(repoName, func(r *repo) { events = slices.Clone(r.events) })
	return events
}

func (s *Server) listEvents(c call) {
	events := slices.Clone(c.repo.events)
	slices.Reverse(events)
	sendNumberedPage(s, c, events[:min(len(events), s.options.ListCap)], func(e ci.Event) object {
		return merged(c.repo.eventJSON(e), object{"issue": c.repo.issueJSON(c.repo.issues[e.Number])})
	})
}

func (s *Server) listIssueEvents(c call) {
	sendNumberedPage(s, c, c.repo.eventsOn(c.issue.Number), c.repo.eventJSON)
}
