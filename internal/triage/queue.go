package triage

import (
	"cmp"
	"slices"
	"time"
)

// Settings are what the config file says of triage. They are stored as JSON.
type Settings struct {
	Forms []Headings `json:"forms,omitempty"`
	// Maintainers count as such beside the members and collaborators that GitHub names.
	Maintainers []string      `json:"maintainers,omitempty"`
	StaleAfter  time.Duration `json:"stale_after,omitempty"`
	Queues      []Queue       `json:"queues,omitempty"`
}

// Queue is a named choice of issues. Its zero conditions hold for all.
type Queue struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	About string `json:"about,omitempty"`
	// Hidden switches a default queue off.
	Hidden bool `json:"hidden,omitempty"`
	// Closed chooses the closed issues in place of the others.
	Closed bool   `json:"closed,omitempty"`
	Repo   string `json:"repo,omitempty"`
	// Each of Labels must match a label, and none of WithoutLabels may. A * stands for any text.
	Labels        []string `json:"labels,omitempty"`
	WithoutLabels []string `json:"without_labels,omitempty"`
	Untriaged     bool     `json:"untriaged,omitempty"`
	Unowned       bool     `json:"unowned,omitempty"`
	Unassigned    bool     `json:"unassigned,omitempty"`
	Duplicate     bool     `json:"duplicate,omitempty"`
	WaitingFor    string   `json:"waiting_for,omitempty"`
	// Failure is a Course, or NotHappening.
	Failure   Course        `json:"failure,omitempty"`
	IdleFor   time.Duration `json:"idle_for,omitempty"`
	OlderThan time.Duration `json:"older_than,omitempty"`
}

// WhyUnknown says why it cannot be told of some issues whether they belong in the queue.
func (q Queue) WhyUnknown() string {
	switch {
	case q.Duplicate:
		return "They have not been compared with earlier issues yet. Each pass compares some more, the newest first."
	case q.Untriaged, q.WaitingFor != "":
		return "Their comments, or who wrote those, are not stored. Mirror the repository, or export its issues with their comments."
	case q.Unowned, q.Unassigned:
		return "Their export leaves out labels or assignees. Mirror the repository, or export those too."
	}
	return "Their export leaves out when they were opened or last changed. Mirror the repository, or export those dates too."
}

// NotHappening chooses every issue but those whose failure still happens.
const NotHappening Course = "not_happening"

// Unreported names the one queue that holds clusters and not issues.
const Unreported = "failing-with-no-issue"

// StaleQueue names the queue that the bot may mark and close.
const StaleQueue = "stale"

const defaultStaleAfter = 90 * day

// AllQueues returns the default queues, each replaced by a configured one of its name, and then the other configured ones.
func (s Settings) AllQueues() []Queue {
	queues := []Queue{
		{Name: Unreported, Title: "Failing with no issue", About: "Causes that keep a test broken or flaky, and that no open issue covers."},
		{Name: "failing-again", Title: "Closed but failing again", About: "The failure was seen after the issue was closed, and still happens.", Closed: true, Failure: Returned},
		{Name: "no-longer-failing", Title: "Open but no longer failing", About: "The tests still run, and the failure has stopped.", Failure: Stopped},
		{Name: "needs-triage", Title: "Needs triage", About: "Labelled so, or with no priority, assignee, milestone or maintainer's reply.", Untriaged: true},
		{Name: "no-owner", Title: "No owner", About: "No SIG, team or assignee.", Unowned: true},
		{Name: "waiting-for-maintainer", Title: "Waiting for a maintainer", About: "The author had the last word.", WaitingFor: ForMaintainer},
		{Name: "waiting-for-author", Title: "Waiting for the author", About: "A maintainer has asked for something.", WaitingFor: ForAuthor},
		{Name: "likely-duplicates", Title: "Likely duplicates", About: "An earlier issue seems to say the same.", Duplicate: true},
		{Name: StaleQueue, Title: "Stale", About: "No person has written for a long time, and no failure of it still happens.",
			IdleFor: cmp.Or(s.StaleAfter, defaultStaleAfter), Failure: NotHappening, WithoutLabels: []string{"lifecycle/frozen", "pinned", "keep-open"}},
	}
	for _, queue := range s.Queues {
		queue.Title = cmp.Or(queue.Title, queue.Name)
		if at := slices.IndexFunc(queues, func(q Queue) bool { return q.Name == queue.Name }); at >= 0 {
			queues[at] = queue
		} else {
			queues = append(queues, queue)
		}
	}
	return slices.DeleteFunc(queues, func(q Queue) bool { return q.Hidden })
}
