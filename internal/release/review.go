package release

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Vote is the state of /lgtm, /approve or /hold.
type Vote struct {
	Stands bool `json:",omitempty"`
	// By is empty where only a label tells.
	By []string `json:",omitempty"`
}

// The approval notifier's verdicts.
const (
	Approved    = "approved"
	NotApproved = "not_approved"
)

// Review is how far a pull request's review has come.
type Review struct {
	LGTM, Approval, Hold Vote `json:",omitzero"`
	// Verdict is that of the approval notifier, or empty. Awaited are the OWNERS files that it waits for.
	Verdict string   `json:",omitempty"`
	Awaited []string `json:",omitempty"`
	// Stops are the other labels that keep it from merging.
	Stops      []string `json:",omitempty"`
	InProgress bool     `json:",omitempty"`
	// Prow means that the thread shows some of the above in use.
	Prow bool `json:",omitempty"`
}

const holdLabel = "do-not-merge/hold"

var (
	notifier    = regexp.MustCompile(`^\s*\\?\[APPROVALNOTIFIER\\?\] This PR is \W*(NOT )?APPROVED`)
	awaitedFile = regexp.MustCompile(`(?m)^\s*(?:[-*•]\s+)?(?:\*\*)?\[?((?:[\w.@+-]*/)*OWNERS)(?:\]\([^)]*\))?(?:\*\*)?\s*$`)
	lgtmRemoved = regexp.MustCompile(`(?i)^\s*New changes are detected\. LGTM label has been removed`)
	lgtmRefused = regexp.MustCompile(`(?i)^\s*@([\w-]+): (?:changing|adding) LGTM is restricted`)
	inProgress  = regexp.MustCompile(`(?i)^\W*WIP\b`)
)

func (v *Vote) cast(who string) {
	if v.Stands = true; who != "" {
		v.By = lists.AppendNew(v.By, who)
	}
}

func (v *Vote) withdraw(who string) {
	v.By = slices.DeleteFunc(v.By, func(other string) bool { return strings.EqualFold(other, who) })
	v.Stands = len(v.By) > 0
}

// reviewOf replays commands and the removals of labels. A label that is there settles the matter, as
// its command may have been given in a review, which the mirror lacks.
func reviewOf(t Thread) Review {
	r := Review{InProgress: inProgress.MatchString(t.Title)}
	votes := map[string]*Vote{"lgtm": &r.LGTM, "approved": &r.Approval, holdLabel: &r.Hold}
	events := t.Events
	removeUntil := func(until time.Time) {
		for ; len(events) > 0 && (until.IsZero() || events[0].Created.Before(until)); events = events[1:] {
			if vote := votes[events[0].Subject]; vote != nil && events[0].Kind == "unlabeled" {
				*vote = Vote{}
			}
		}
	}
	r.readComment(ci.Comment{Author: t.Author, Body: t.Body}, t.Author)
	for _, comment := range t.Comments {
		if !comment.Created.IsZero() {
			removeUntil(comment.Created)
		}
		r.readComment(comment, t.Author)
	}
	removeUntil(time.Time{})
	// Only the notifier knows whether those who approved own every file.
	r.Approval.Stands = r.Approval.Stands && r.Verdict != NotApproved
	for _, label := range t.Labels {
		if vote := votes[label]; vote != nil {
			vote.Stands, r.Prow = true, true
		} else if strings.HasPrefix(label, "do-not-merge") || slices.Contains([]string{"needs-rebase", "needs-ok-to-test", "cncf-cla: no", "dco-signoff: no"}, label) {
			r.Stops = append(r.Stops, label)
		}
	}
	if r.Approval.Stands {
		r.Awaited = nil
	}
	return r
}

func (r *Review) readComment(c ci.Comment, author ci.Account) {
	byAuthor := c.Author.Is(author)
	if m := notifier.FindStringSubmatch(c.Body); m != nil && !byAuthor {
		if r.Prow, r.Verdict, r.Awaited = true, NotApproved, nil; m[1] == "" {
			r.Verdict, r.Approval.Stands = Approved, true
		}
		for _, file := range awaitedFile.FindAllStringSubmatch(c.Body, -1) {
			r.Awaited = lists.AppendNew(r.Awaited, file[1])
		}
		return
	}
	if m := lgtmRefused.FindStringSubmatch(c.Body); m != nil {
		r.LGTM.withdraw(m[1])
	} else if lgtmRemoved.MatchString(c.Body) {
		r.LGTM = Vote{}
	}
	for _, command := range triage.Commands(c.Body) {
		name, cancel := strings.CutPrefix(command.Name, "remove-")
		cancel = cancel || len(command.Args) > 0 && strings.EqualFold(command.Args[0], "cancel")
		switch {
		case name == "lgtm" && cancel:
			r.LGTM = Vote{}
		case name == "lgtm" && !byAuthor:
			r.LGTM.cast(c.Author.Login)
		case name == "approve" && cancel:
			r.Approval.withdraw(c.Author.Login)
		case name == "approve":
			r.Approval.cast(c.Author.Login)
		case name == "unhold", name == "hold" && cancel:
			r.Hold = Vote{}
		case name == "hold":
			r.Hold.cast(c.Author.Login)
		}
		r.Prow = r.Prow || name == "lgtm" || name == "approve"
	}
}

// Coverage is what Codecov last reported, in percent. Each is nil where it did not say.
type Coverage struct {
	Patch, Project *float64 `json:",omitempty"`
	// Change is that of Project, in points.
	Change *float64 `json:",omitempty"`
}

var (
	codecovReport   = regexp.MustCompile(`(?im)^[#\s]*\[?Codecov(?:\]\([^)]*\))? Report`)
	patchCoverage   = regexp.MustCompile(`(?i)(?:patch|diff) coverage(?: is|:)\W*?(\d+(?:\.\d+)?)\W{0,3}%`)
	allCovered      = regexp.MustCompile(`(?i)All modified (?:and coverable )?lines are covered`)
	projectCoverage = regexp.MustCompile(`(?i)project coverage is\W*?(\d+(?:\.\d+)?)\W{0,3}%`)
	coverageRow     = regexp.MustCompile(`(?m)^[-+ ]*Coverage\s+(?:[\d.]+%|\?)\s+([\d.]+)%(?: +([-+][\d.]+)%)?`)
)

func coverageOf(comments []ci.Comment) (c Coverage) {
	for _, comment := range slices.Backward(comments) {
		if !strings.Contains(strings.ToLower(comment.Author.Login), "codecov") && !codecovReport.MatchString(comment.Body) {
			continue
		}
		figure := func(pattern *regexp.Regexp, group int) *float64 {
			if m := pattern.FindStringSubmatch(comment.Body); m != nil {
				if value, err := strconv.ParseFloat(m[group], 64); err == nil {
					return &value
				}
			}
			return nil
		}
		if c = (Coverage{figure(patchCoverage, 1), figure(projectCoverage, 1), figure(coverageRow, 2)}); c.Project == nil {
			c.Project = figure(coverageRow, 1)
		}
		if c.Patch == nil && allCovered.MatchString(comment.Body) {
			c.Patch = new(100.0)
		}
		if c != (Coverage{}) {
			break
		}
	}
	return c
}
