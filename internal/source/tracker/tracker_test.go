package tracker_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/source/tracker"
)

const repo = "o/r"

var past = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// mirror keeps in memory what is saved.
type mirror struct {
	server *githubtest.Server
	client *github.Client
	issues map[int]ci.Issue
	mark   ci.MirrorMark
}

// newMirror has n issues, of which each run of tied were updated in the same second.
func newMirror(t *testing.T, options githubtest.Options, n, tied int) *mirror {
	t.Helper()
	var ticks atomic.Int64
	options.Now = func() time.Time { return past.AddDate(2, 0, 0).Add(time.Duration(ticks.Add(1)) * time.Second) }
	server, err := githubtest.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	server.AddRepo(repo)
	server.AddToken("token", githubtest.Token{Login: "robot"})
	for i := range n {
		server.AddIssue(repo, ci.Issue{Title: "Issue", PullRequest: i%3 == 0, Updated: past.Add(time.Duration(i/tied) * time.Hour)})
	}
	client, err := github.New(github.Options{BaseURL: server.URL, Token: "token", Sleep: func(context.Context, time.Duration) error { return nil }})
	if err != nil {
		t.Fatal(err)
	}
	return &mirror{server: server, client: client, issues: map[int]ci.Issue{}}
}

var errInterrupted = errors.New("interrupted")

// sync is interrupted after saving so many pages, or never for -1.
func (m *mirror) sync(t *testing.T, pages int) {
	t.Helper()
	err := tracker.Issues(t.Context(), m.client, repo, m.mark, func(issues []ci.Issue, mark ci.MirrorMark) error {
		if pages == 0 {
			return errInterrupted
		}
		pages--
		for _, issue := range issues {
			m.issues[issue.Number] = issue
		}
		m.mark = mark
		return nil
	})
	if err != nil && !errors.Is(err, errInterrupted) {
		t.Fatal(err)
	}
}

func (m *mirror) checkWhole(t *testing.T) {
	t.Helper()
	if !m.mark.Complete {
		t.Error("the mirror is not marked complete")
	}
	for _, want := range m.server.Issues(repo) {
		if got := m.issues[want.Number]; got.ID != want.ID || got.Title != want.Title || got.PullRequest != want.PullRequest {
			t.Fatal(cmp.Diff(want, got))
		}
	}
}

func TestNothingIsMissedWhilePeopleEdit(t *testing.T) {
	for _, numbered := range []bool{false, true} {
		for _, tied := range []int{1, 7, 100, 250, 450} {
			t.Run(fmt.Sprintf("numbered=%v,tied=%d", numbered, tied), func(t *testing.T) {
				const issues = 450
				var m *mirror
				var mu sync.Mutex
				random, edits := rand.New(rand.NewPCG(1, uint64(tied))), 12
				m = newMirror(t, githubtest.Options{NumberedPages: numbered, BeforeRequest: func(githubtest.Request) {
					mu.Lock()
					defer mu.Unlock()
					if edits--; edits >= 0 {
						m.server.EditIssue(repo, 1+random.IntN(issues/2), func(issue *ci.Issue) { issue.Title += " edited" })
					}
				}}, issues, tied)
				if m.sync(t, 2); m.mark.Complete {
					t.Error("an interrupted mirror is marked complete")
				}
				m.sync(t, -1)
				if len(m.issues) != issues {
					t.Errorf("%d of %d issues were read", len(m.issues), issues)
				}
				mu.Lock()
				edits = 0
				mu.Unlock()
				m.sync(t, -1)
				m.checkWhole(t)
			})
		}
	}
}

func TestPastTenThousandIssues(t *testing.T) {
	for numbered, requests := range map[bool]int{false: 102, true: 103} {
		m := newMirror(t, githubtest.Options{NumberedPages: numbered, NoRateLimit: true}, 10_150, 1)
		m.sync(t, -1)
		m.checkWhole(t)
		if got := len(m.server.Requests()); got != requests {
			t.Errorf("numbered=%v took %d requests, want %d", numbered, got, requests)
		}
	}
}

func TestAnIdlePassIsOneConditionalRequest(t *testing.T) {
	for _, issues := range []int{0, 250} {
		m := newMirror(t, githubtest.Options{}, issues, 1)
		m.sync(t, -1)
		m.sync(t, -1)
		before := len(m.server.Requests())
		m.sync(t, -1)
		if idle := m.server.Requests()[before:]; len(idle) != 1 || idle[0].Status != http.StatusNotModified {
			t.Errorf("with %d issues an idle pass made %+v", issues, idle)
		}
		m.server.AddIssue(repo, ci.Issue{Title: "Shows up late", Updated: past.Add(249*time.Hour - time.Minute)})
		m.sync(t, -1)
		m.checkWhole(t)
	}
}

func TestAFullPageIsNotVouchedFor(t *testing.T) {
	m := newMirror(t, githubtest.Options{}, github.PageSize, github.PageSize)
	m.sync(t, -1)
	m.sync(t, -1)
	m.server.AddIssue(repo, ci.Issue{Title: "Alone on the second page"})
	m.sync(t, -1)
	m.checkWhole(t)
}

func TestAnIssueDatedInTheFutureHidesNoLaterChange(t *testing.T) {
	for _, storedMark := range []bool{false, true} {
		m, future := newMirror(t, githubtest.Options{}, 5, 1), time.Now().AddDate(10, 0, 0)
		m.server.AddIssue(repo, ci.Issue{Title: "Imported", Updated: future})
		if m.sync(t, -1); storedMark {
			m.mark.Through = future
		}
		m.server.EditIssue(repo, 2, func(issue *ci.Issue) { issue.Title = "Edited" })
		m.sync(t, -1)
		m.checkWhole(t)
	}
}
