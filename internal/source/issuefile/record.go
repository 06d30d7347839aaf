package issuefile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
)

// decoder gives the rows of one file their meaning.
type decoder struct {
	repo  string
	order func() dateOrder
	// titled reports whether the file has titles. Only in one without may a row lack its own.
	titled func() bool
	// problem is the first of the row at hand.
	problem error
}

func (d *decoder) fail(problem error) { d.problem = cmp.Or(d.problem, problem) }

func (d *decoder) record(f fields) (ci.IssueRecord, error) {
	at, err := placeOf(f, d.repo)
	if err != nil {
		return ci.IssueRecord{}, err
	}
	d.problem = nil
	r := ci.IssueRecord{Repo: at.repo, Issue: ci.Issue{Number: at.number}}
	switch {
	case f.isEvent():
		r.ThreadOnly, r.Events = true, []ci.Event{d.event(f, at.number)}
	case f.isComment():
		r.ThreadOnly, r.Comments = true, []ci.Comment{d.comment(f, at.number)}
	default:
		r.Pull = d.pull(f, at.number)
		r.PullRequest = at.pullRequest || f.isSet(pullKeys...) || r.Pull != nil
		d.issue(f, &r)
	}
	return r, d.problem
}

func (d *decoder) issue(f fields, r *ci.IssueRecord) {
	r.ID, r.Title, r.Body = f.id(idKeys...), strings.TrimSpace(f.text(titleKeys...)), f.text(bodyKeys...)
	if r.Title == "" && (!f.recognised() || d.titled()) {
		d.fail(errors.New("it has no title"))
	}
	r.State, r.StateReason = d.state(f), strings.ReplaceAll(strings.ToLower(f.word(stateReasonKeys...)), " ", "_")
	r.Author = account(f, authorKeys, authorIDKeys)
	r.Labels, r.Assignees, r.Milestone = f.names(labelKeys...), f.names(assigneeKeys...), f.word(milestoneKeys...)
	r.NoBody, r.NoMilestone = r.Body == "" && f.has(bodyKeys...), r.Milestone == "" && f.has(milestoneKeys...)
	r.Created, r.Updated = d.time(f, createdKeys...), d.time(f, updatedKeys...)
	// In gh's shape, closed is true or false.
	if flag := strings.ToLower(f.word(closedKeys...)); flag != "true" && flag != "false" {
		r.Closed = d.time(f, closedKeys...)
	}
	if r.State == "" && !r.Closed.IsZero() {
		r.State = ci.IssueClosed
	}
	r.Association, r.DuplicateOf = association(f), int(min(f.id("duplicateof"), math.MaxInt32))
	r.URL = pageOf(f, "htmlurl", "issuehtmlurl", "url", "link", "issueurl")
	r.Comments = each(f.objects("comments", "commentsnodes"), func(comment fields) ci.Comment { return d.comment(comment, r.Number) })
	switch count, stated := f.count(commentCountKeys...); {
	case count > len(r.Comments):
		r.CommentCount = count
	case stated && r.Comments == nil:
		r.Comments = []ci.Comment{}
	}
	for _, event := range f.objects("events") {
		r.Events = append(r.Events, d.event(event, r.Number))
	}
}

func (d *decoder) pull(f fields, number int) *ci.PullRequest {
	pull := ci.PullRequest{Number: number, Draft: f.isSet("draft", "isdraft"), Base: f.word("baseref", "baserefname"),
		Merged: d.time(f, "mergedat", "pullrequestmergedat"), MergeCommit: f.word("mergecommitsha", "mergecommitoid")}
	if pull.Base == "" && pull.Merged.IsZero() {
		return nil
	}
	return &pull
}

func (d *decoder) state(f fields) ci.IssueState {
	word := f.word(stateKeys...)
	if word == "" {
		return map[string]ci.IssueState{"true": ci.IssueClosed, "false": ci.IssueOpen}[strings.ToLower(f.word("closed"))]
	}
	switch strings.ToLower(word) {
	case "open", "opened", "reopened":
		return ci.IssueOpen
	case "closed", "merged", "resolved", "done":
		return ci.IssueClosed
	}
	if f.has("state", "issuestate") { // A status may be a column of a board.
		d.fail(fmt.Errorf("the state %s is neither open nor closed", quoted(word)))
	}
	return ""
}

func (d *decoder) comment(f fields, number int) ci.Comment {
	c := ci.Comment{Number: number, Author: account(f, authorKeys, authorIDKeys), Association: association(f),
		Body: f.text(commentBodyKeys...), Created: d.time(f, createdKeys...), Updated: d.time(f, updatedKeys...), URL: pageOf(f, "htmlurl", "url")}
	_, anchor, _ := strings.Cut(c.URL, "#issuecomment-")
	addressedID, _ := wholeNumber(anchor)
	c.ID = cmp.Or(f.id("commentid", "databaseid", "id"), addressedID, standInID(number, c.Author.Login, c.Created.Unix(), c.Body))
	return c
}

func (d *decoder) event(f fields, number int) ci.Event {
	e := ci.Event{Number: number, Kind: strings.ToLower(f.word("event")), Actor: account(f, []string{"actorlogin", "actor"}, []string{"actorid"}),
		Subject: f.word("labelname", "assigneelogin", "milestonetitle", "label", "assignee", "milestone", "subject"),
		Commit:  f.word("commitid"), Created: d.time(f, "createdat", "created", "submittedat")}
	if e.Created.IsZero() {
		d.fail(errors.New("an event has no created_at"))
	}
	e.ID = cmp.Or(f.id("eventid", "id"), standInID(number, e.Kind, e.Created.Unix(), e.Subject))
	return e
}

// standInID is the same each time that a row without an id is read, and never one of GitHub's.
func standInID(parts ...any) int64 { return -1 - int64(xxh3.HashString(fmt.Sprintln(parts...))>>1) }

// association tells GitHub's NONE, which is for anyone from outside, from Python's None.
func association(f fields) string {
	keys := []string{"authorassociation", "issueauthorassociation"}
	if strings.TrimSpace(f.text(keys...)) == "NONE" {
		return "NONE"
	}
	return strings.ToUpper(f.word(keys...))
}

func account(f fields, loginKeys, idKeys []string) ci.Account {
	login := f.word(loginKeys...)
	if names := splitNames(login); strings.HasPrefix(login, "{'") && len(names) > 0 {
		login = names[0]
	}
	if app, isApp := strings.CutPrefix(login, "app/"); isApp { // as gh writes it
		login = app + "[bot]"
	}
	return ci.Account{ID: f.id(idKeys...), Login: strings.TrimPrefix(login, "@")}
}

func (d *decoder) time(f fields, keys ...string) time.Time {
	text := f.word(keys...)
	if text == "" {
		return time.Time{}
	}
	t, err := parseTime(text, d.order)
	d.fail(err)
	return t
}
