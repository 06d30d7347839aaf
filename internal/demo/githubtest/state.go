package githubtest

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

type repo struct {
	id          int64
	name        string
	formerNames []string
	issues      map[int]*ci.Issue
	lastNumber  int
	comments    []*Comment
	labels      []string
	commits     []Commit
	runs        []*WorkflowRun
	pulls       []PullRequest
	// api is the root of the API.
	api string
	// events are oldest first, and releases newest first.
	events     []ci.Event
	lastEvent  int64
	milestones []ci.Milestone
	releases   []ci.Release
	// tags are places among the commits.
	tags         map[string]int
	associations map[string]string
	transfers    map[int]transfer
	private      bool
	// roles are the collaborators', by login.
	roles map[string]string
	rules ReviewRules
}

// transfer is where an issue went.
type transfer struct {
	to     *repo
	number int
}

// in runs work on a repository, under the lock.
func (s *Server) in(repoName string, work func(*repo)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work(s.mustRepo(repoName))
}

// Comment is a comment on an issue.
type Comment struct {
	ID               int64
	Issue            int
	Author           ci.Account
	Body             string
	Created, Updated time.Time
}

// idOf gives a name the same id on every server, so that a restarted demo meets the repository it knows.
func idOf(name string) int64 {
	hash := fnv.New32a()
	hash.Write([]byte(strings.ToLower(name)))
	return int64(hash.Sum32()) + 1
}

// AccountOf returns the account that has a login.
func AccountOf(login string) ci.Account {
	if login == "" {
		return ci.Account{}
	}
	return ci.Account{ID: idOf(login), Login: login}
}

// AddRepo creates an empty repository, OWNER/REPO. It may take the former name of another.
func (s *Server) AddRepo(name string) ci.Repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &repo{id: idOf(name), name: name, issues: map[int]*ci.Issue{}, api: s.URL,
		tags: map[string]int{}, associations: map[string]string{}, transfers: map[int]transfer{}}
	if s.repoByID(r.id) != nil {
		r.id = s.newID()
	}
	s.repos = append(s.repos, r)
	return ci.Repo{ID: r.id, Name: name, URL: r.webURL(), DefaultBranch: "main"}
}

// RenameRepo leaves a redirect under the old name.
func (s *Server) RenameRepo(name, newName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.mustRepo(name)
	r.name, r.formerNames = newName, append(r.formerNames, r.name)
}

// AddIssue stores an issue or a pull request with no check of its size. It fills in whichever
// of its ids, number, state and times are zero, and returns the result.
func (s *Server) AddIssue(repoName string, issue ci.Issue) ci.Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.mustRepo(repoName)
	return r.view(s.add(r, issue))
}

func (s *Server) add(r *repo, issue ci.Issue) *ci.Issue {
	issue.ID = cmp.Or(issue.ID, s.newID())
	issue.Number = cmp.Or(issue.Number, r.lastNumber+1)
	issue.State = cmp.Or(issue.State, ci.IssueOpen)
	issue.Author.ID = cmp.Or(issue.Author.ID, AccountOf(issue.Author.Login).ID)
	issue.Created = cmp.Or(issue.Created, issue.Updated, s.now()).UTC().Truncate(time.Second)
	issue.Updated = cmp.Or(issue.Updated, issue.Closed, issue.Created).UTC().Truncate(time.Second)
	r.lastNumber = max(r.lastNumber, issue.Number)
	r.issues[issue.Number] = &issue
	issue.Labels, issue.Assignees, issue.CommentCount = slices.Clone(issue.Labels), slices.Clone(issue.Assignees), 0
	r.settle(&issue)
	r.recordChanges(ci.Issue{State: ci.IssueOpen}, issue, ci.Event{Actor: issue.Author, Created: issue.Created})
	s.hook(r, "opened", &issue, nil)
	return &issue
}

// settle sets what follows from an issue's other fields.
func (r *repo) settle(issue *ci.Issue) {
	if issue.State == ci.IssueClosed {
		issue.Closed = cmp.Or(issue.Closed, issue.Updated).UTC().Truncate(time.Second)
	} else {
		issue.Closed, issue.DuplicateOf = time.Time{}, 0
	}
	r.labels = withLabels(r.labels, issue.Labels)
	if issue.Milestone != "" {
		r.milestone(issue.Milestone)
	}
}

func withLabels(labels, more []string) []string {
	for _, label := range more {
		if !slices.ContainsFunc(labels, sameName(label)) {
			labels = append(labels, label)
		}
	}
	return labels
}

func sameName(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}

// Issues returns a repository's issues and pull requests by number.
func (s *Server) Issues(repoName string) (issues []ci.Issue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.mustRepo(repoName)
	for _, issue := range r.issues {
		issues = append(issues, r.view(issue))
	}
	slices.SortFunc(issues, func(a, b ci.Issue) int { return a.Number - b.Number })
	return issues
}

func (r *repo) comment(id int64) *Comment {
	if i := slices.IndexFunc(r.comments, func(c *Comment) bool { return c.ID == id }); i >= 0 {
		return r.comments[i]
	}
	return nil
}

// Comments returns an issue's comments, oldest first.
func (s *Server) Comments(repoName string, number int) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mustRepo(repoName).commentsOn(number)
}

func (r *repo) commentsOn(number int) (comments []Comment) {
	for _, c := range r.comments {
		if c.Issue == number {
			comments = append(comments, *c)
		}
	}
	return comments
}

// view is a copy of an issue for the outside.
func (r *repo) view(issue *ci.Issue) ci.Issue {
	view := *issue
	view.Labels, view.Assignees = slices.Clone(issue.Labels), slices.Clone(issue.Assignees)
	view.Association = cmp.Or(issue.Association, r.association(issue.Author))
	kind := "issues"
	if issue.PullRequest {
		kind = "pull"
	}
	view.URL = fmt.Sprintf("%s/%s/%d", r.webURL(), kind, issue.Number)
	return view
}

func (r *repo) webURL() string { return WebURL + "/" + r.name }

func (s *Server) findRepo(matches func(*repo) bool) *repo {
	if i := slices.IndexFunc(s.repos, matches); i >= 0 {
		return s.repos[i]
	}
	return nil
}

func (s *Server) repoByID(id int64) *repo {
	return s.findRepo(func(r *repo) bool { return r.id == id })
}

func (s *Server) repoByName(name string) *repo {
	return s.findRepo(func(r *repo) bool { return strings.EqualFold(r.name, name) })
}

func (s *Server) mustRepo(name string) *repo {
	r := s.repoByName(name)
	if r == nil {
		panic("githubtest: no repository " + name)
	}
	return r
}
