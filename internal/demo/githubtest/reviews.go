package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// Commented is the state of a review that neither approves nor objects.
const Commented ci.ReviewState = "commented"

// ReviewRules are those of all of a repository's branches.
type ReviewRules struct {
	// Approvals is how many are required. With none, GitHub gives no decision.
	Approvals int
	// DismissStale has a push dismiss the approvals.
	DismissStale bool
	// PrivateMembers may write, though the standing that comes with their reviews does not show it.
	PrivateMembers []string
}

// SetReviewRules updates no pull request.
func (s *Server) SetReviewRules(repoName string, rules ReviewRules) {
	s.in(repoName, func(r *repo) { r.rules = rules })
}

// editPull changes a pull request that AddIssue made, now.
func (s *Server) editPull(r *repo, number int, edit func(*PullRequest)) PullRequest {
	pull := r.pullOf(r.issues[number])
	pull.Requested, pull.reviews = slices.Clone(pull.Requested), slices.Clone(pull.reviews)
	edit(&pull)
	r.issues[number].Updated = s.now()
	r.pulls = append(slices.DeleteFunc(r.pulls, func(p PullRequest) bool { return p.Number == number }), pull)
	return r.pullOf(r.issues[number])
}

// RequestReview asks a person for a review, or a team that is named ORG/TEAM.
func (s *Server) RequestReview(repoName string, number int, reviewer string) {
	s.in(repoName, func(r *repo) {
		s.editPull(r, number, func(p *PullRequest) { p.Requested = withLabels(p.Requested, []string{reviewer}) })
		s.hook(r, "review_requested", r.issues[number], nil)
	})
}

// SetDraft turns a pull request into a draft, or marks it as ready.
func (s *Server) SetDraft(repoName string, number int, draft bool) {
	s.in(repoName, func(r *repo) {
		s.editPull(r, number, func(p *PullRequest) { p.Draft = draft })
		s.hook(r, map[bool]string{true: "converted_to_draft", false: "ready_for_review"}[draft], r.issues[number], nil)
	})
}

// Push gives a pull request a new head.
func (s *Server) Push(repoName string, number int) {
	s.in(repoName, func(r *repo) {
		pull := s.editPull(r, number, func(p *PullRequest) { p.Commit = commitOf(s.newID()) })
		s.hook(r, "synchronize", r.issues[number], nil)
		for _, review := range pull.reviews {
			if r.rules.DismissStale && review.State == ci.ReviewApproved {
				s.dismissReview(r, number, review.ID)
			}
		}
	})
}

// Review submits one for the head, which answers any request to its author, and returns its id.
func (s *Server) Review(repoName string, number int, login string, state ci.ReviewState) (id int64) {
	s.in(repoName, func(r *repo) {
		id = s.newID()
		pull := s.editPull(r, number, func(p *PullRequest) {
			p.reviews = append(p.reviews, ci.Review{ID: id, Author: login, State: state, Commit: p.Commit, Submitted: s.now()})
			p.Requested = slices.DeleteFunc(p.Requested, sameName(login))
		})
		s.hookReview(r, "submitted", pull, pull.reviews[len(pull.reviews)-1])
	})
	return id
}

// DismissReview changes the state of that review, as GitHub does.
func (s *Server) DismissReview(repoName string, number int, id int64) {
	s.in(repoName, func(r *repo) { s.dismissReview(r, number, id) })
}

func (s *Server) dismissReview(r *repo, number int, id int64) {
	at := slices.IndexFunc(r.pullOf(r.issues[number]).reviews, func(review ci.Review) bool { return review.ID == id })
	pull := s.editPull(r, number, func(p *PullRequest) { p.reviews[at].State = ci.ReviewDismissed })
	s.hookReview(r, "dismissed", pull, pull.reviews[at])
}

// hookReview has the state in small letters, and a pull request without its count of comments.
func (s *Server) hookReview(r *repo, action string, pull PullRequest, review ci.Review) {
	short := r.wholePullJSON(pull)
	delete(short, "comments")
	s.deliver("pull_request_review", object{"action": action, "repository": r.repoJSON(), "pull_request": short, "review": merged(r.reviewJSON(review), object{"state": review.State})})
}

func (r *repo) reviewJSON(review ci.Review) object {
	author := AccountOf(review.Author)
	return object{"id": review.ID, "node_id": fmt.Sprint("N", review.ID), "user": accountJSON(author), "body": "", "state": strings.ToUpper(string(review.State)),
		"commit_id": review.Commit, "submitted_at": review.Submitted, "author_association": r.association(author), "html_url": WebURL, "pull_request_url": WebURL,
		"_links": with(object{}, object{"href": WebURL}, "html pull_request")}
}

func requestedJSON(requested []string) object {
	people, teams := []object{}, []object{}
	for _, name := range requested {
		if _, slug, isTeam := strings.Cut(name, "/"); isTeam {
			team := object{"id": idOf(name), "name": slug, "slug": slug, "description": nil, "permission": "push", "parent": nil, "type": "organization"}
			teams = append(teams, linked(team, WebURL, "html members repositories"))
		} else {
			people = append(people, accountJSON(AccountOf(name)))
		}
	}
	return object{"requested_reviewers": people, "requested_teams": teams}
}

func (s *Server) listReviews(c call) {
	if issue := c.repo.pullIssue(int(c.number("pull"))); issue != nil {
		sendNumberedPage(s, c, c.repo.pullOf(issue).reviews, c.repo.reviewJSON)
	} else {
		refuse(c.w, http.StatusNotFound, "Not Found")
	}
}

// rulingJSON is GraphQL's account of a pull request's reviews.
func (r *repo) rulingJSON(issue *ci.Issue) object {
	var writers []string
	latest, counts := map[string]ci.ReviewState{}, map[ci.ReviewState]int{}
	for _, review := range r.pullOf(issue).reviews {
		if review.State != Commented && (r.hasAccess(review.Author) || slices.Contains(r.rules.PrivateMembers, review.Author)) {
			latest[review.Author], writers = review.State, withLabels(writers, []string{review.Author})
		}
	}
	for _, state := range latest {
		counts[state]++
	}
	var decision ci.ReviewState
	switch {
	case r.rules.Approvals == 0:
	case counts[ci.ChangesRequested] > 0:
		decision = ci.ChangesRequested
	case counts[ci.ReviewApproved] >= r.rules.Approvals:
		decision = ci.ReviewApproved
	default:
		decision = ci.ReviewRequired
	}
	writers = slices.DeleteFunc(writers, func(login string) bool { return latest[login] == ci.ReviewDismissed })
	return object{"number": issue.Number, "reviewDecision": orNull(strings.ToUpper(string(decision))), "latestOpinionatedReviews": object{
		"nodes": renderAll(writers, func(login string) object {
			return object{"author": object{"login": strings.TrimSuffix(login, "[bot]")}}
		})}}
}
