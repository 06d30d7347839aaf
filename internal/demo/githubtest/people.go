package githubtest

import (
	"cmp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// The methods here do what a person would, now, and leave the same events.

// SetAssociation gives a login its standing in a repository, such as MEMBER. The default is NONE.
func (s *Server) SetAssociation(repoName, login, association string) {
	s.in(repoName, func(r *repo) { r.associations[login] = association })
}

func (r *repo) association(account ci.Account) string {
	return cmp.Or(r.associations[account.Login], "NONE")
}

// EditIssue is EditIssueAs by "maintainer".
func (s *Server) EditIssue(repoName string, number int, edit func(*ci.Issue)) {
	s.EditIssueAs(repoName, number, "maintainer", edit)
}

// EditIssueAs changes any of an issue's fields.
func (s *Server) EditIssueAs(repoName string, number int, login string, edit func(*ci.Issue)) {
	s.in(repoName, func(r *repo) { s.change(r, r.issues[number], login, edit) })
}

// Label adds labels to an issue.
func (s *Server) Label(repoName string, number int, login string, labels ...string) {
	s.EditIssueAs(repoName, number, login, func(issue *ci.Issue) { issue.Labels = withLabels(issue.Labels, labels) })
}

// Unlabel removes a label from an issue.
func (s *Server) Unlabel(repoName string, number int, login, label string) {
	s.EditIssueAs(repoName, number, login, func(issue *ci.Issue) { issue.Labels = slices.DeleteFunc(issue.Labels, sameName(label)) })
}

// CloseIssue closes an issue as completed or not_planned.
func (s *Server) CloseIssue(repoName string, number int, login, reason string) {
	s.EditIssueAs(repoName, number, login, func(issue *ci.Issue) { issue.State, issue.StateReason = ci.IssueClosed, reason })
}

// CloseAsDuplicate closes an issue in favour of another. Only GraphQL tells which.
func (s *Server) CloseAsDuplicate(repoName string, number int, login string, of int) {
	s.EditIssueAs(repoName, number, login, func(issue *ci.Issue) {
		issue.State, issue.StateReason, issue.DuplicateOf = ci.IssueClosed, "duplicate", of
	})
}

// Reopen reopens an issue.
func (s *Server) Reopen(repoName string, number int, login string) {
	s.EditIssueAs(repoName, number, login, func(issue *ci.Issue) { issue.State, issue.StateReason = ci.IssueOpen, "reopened" })
}

// DeleteIssue removes an issue with its comments and events, leaving no trace in lists.
func (s *Server) DeleteIssue(repoName string, number int) {
	s.in(repoName, func(r *repo) {
		s.hook(r, "deleted", r.issues[number], nil)
		r.remove(number)
	})
}

func (r *repo) remove(number int) {
	delete(r.issues, number)
	r.comments = slices.DeleteFunc(r.comments, func(c *Comment) bool { return c.Issue == number })
	r.events = slices.DeleteFunc(r.events, func(e ci.Event) bool { return e.Number == number })
}

// TransferIssue moves an issue to another repository, and returns it as it is there. Its comments
// and events keep their times. Its old address redirects.
func (s *Server) TransferIssue(repoName string, number int, login, toRepo string) (arrived ci.Issue) {
	s.in(repoName, func(r *repo) {
		to, issue := s.mustRepo(toRepo), *r.issues[number]
		s.hook(r, "transferred", &issue, nil)
		to.lastNumber++
		issue.ID, issue.Number, issue.Updated, issue.DuplicateOf = s.newID(), to.lastNumber, s.now(), 0
		to.issues[issue.Number] = &issue
		to.settle(&issue)
		for _, c := range r.commentsOn(number) {
			c.ID, c.Issue = s.newID(), issue.Number
			to.comments = append(to.comments, &c)
		}
		for _, e := range r.eventsOn(number) {
			e.Number = issue.Number
			to.record(e)
		}
		to.record(ci.Event{Number: issue.Number, Kind: "transferred", Actor: AccountOf(login), Created: issue.Updated})
		r.remove(number)
		r.transfers[number] = transfer{to, issue.Number}
		arrived = to.view(&issue)
	})
	return arrived
}

// AddComment comments on an issue.
func (s *Server) AddComment(repoName string, number int, login, body string) (added Comment) {
	s.in(repoName, func(r *repo) { added = *s.comment(r, r.issues[number], login, body) })
	return added
}

func (s *Server) comment(r *repo, issue *ci.Issue, login, body string) *Comment {
	issue.Updated = s.now()
	issue.CommentCount++
	c := &Comment{ID: s.newID(), Issue: issue.Number, Author: AccountOf(login), Body: body, Created: issue.Updated, Updated: issue.Updated}
	r.comments = append(r.comments, c)
	s.hook(r, "created", issue, c)
	return c
}

// EditComment replaces a comment's text.
func (s *Server) EditComment(repoName string, id int64, body string) {
	s.in(repoName, func(r *repo) { s.editComment(r, r.comment(id), body) })
}

func (s *Server) editComment(r *repo, c *Comment, body string) {
	c.Body, c.Updated = body, s.now()
	s.hook(r, "edited", r.issues[c.Issue], c)
}

// DeleteComment does not update the issue, as GitHub does not promise to.
func (s *Server) DeleteComment(repoName string, id int64) {
	s.in(repoName, func(r *repo) {
		deleted := r.comment(id)
		r.issues[deleted.Issue].CommentCount--
		r.comments = slices.DeleteFunc(r.comments, func(c *Comment) bool { return c == deleted })
		s.hook(r, "deleted", r.issues[deleted.Issue], deleted)
	})
}

// RenameLabel changes the label on every issue, and updates none of them.
func (s *Server) RenameLabel(repoName, name, newName string) {
	s.in(repoName, func(r *repo) {
		rename := func(labels []string) {
			if i := slices.IndexFunc(labels, sameName(name)); i >= 0 {
				labels[i] = newName
			}
		}
		rename(r.labels)
		for _, issue := range r.issues {
			rename(issue.Labels)
		}
	})
}

// SetMilestone adds a milestone, or replaces the one that has its title.
func (s *Server) SetMilestone(repoName string, m ci.Milestone) {
	s.in(repoName, func(r *repo) {
		m.Number, m.State = r.milestone(m.Title).Number, cmp.Or(m.State, ci.IssueOpen)
		r.milestones[m.Number-1] = m
	})
}

// PublishRelease adds a release, or replaces the one that has its tag. A new tag is put on the
// Target, which is main if empty. Published is now if zero.
func (s *Server) PublishRelease(repoName string, release ci.Release) ci.Release {
	s.in(repoName, func(r *repo) {
		release.Target, release.Published = cmp.Or(release.Target, "main"), cmp.Or(release.Published, s.now()).UTC().Truncate(time.Second)
		release.URL = r.releaseURL(release)
		r.putRelease(release)
		if _, tagged := r.tags[release.Tag]; !tagged {
			r.tags[release.Tag] = r.placeOf(release.Target)
		}
	})
	return release
}

// DraftRelease adds a release that only a token with push access sees.
func (s *Server) DraftRelease(repoName, tag string) {
	s.in(repoName, func(r *repo) { r.putRelease(ci.Release{Tag: tag, Target: "main"}) })
}

func (r *repo) putRelease(release ci.Release) {
	if i := slices.IndexFunc(r.releases, func(old ci.Release) bool { return old.Tag == release.Tag }); i >= 0 {
		r.releases[i] = release
	} else {
		r.releases = slices.Insert(r.releases, 0, release)
	}
}

// DeleteRelease leaves the tag.
func (s *Server) DeleteRelease(repoName, tag string) {
	s.in(repoName, func(r *repo) {
		r.releases = slices.DeleteFunc(r.releases, func(old ci.Release) bool { return old.Tag == tag })
	})
}

func (r *repo) releaseURL(release ci.Release) string {
	return r.webURL() + "/releases/tag/" + release.Tag
}
