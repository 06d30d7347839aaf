package pipeline_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
)

var mirrorSchedules = flag.Int("mirror-schedules", 5, "how many seeds TestMirrorUnderSeededFaults tries")

const otherRepo = "o/other"

// turmoil changes the tracker and breaks requests while the mirror reads.
type turmoil struct {
	*mirrorWorld
	mu     sync.Mutex
	random *rand.Rand
	name   string
	// kill ends the pass that is under way. It is nil between passes, and once all is calm.
	kill func()
}

func (u *turmoil) beforeRequest(githubtest.Request) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.kill == nil {
		return
	}
	u.advance(time.Duration(u.random.IntN(3)) * time.Second)
	if u.random.IntN(2) == 0 {
		u.act()
	}
	switch u.random.IntN(40) {
	case 0:
		u.hub.Inject(githubtest.Fault{Status: http.StatusBadGateway, Times: 1 + u.random.IntN(5)})
	case 1:
		u.hub.Inject(githubtest.Fault{CutShort: true})
	case 2:
		u.hub.Inject(githubtest.Fault{AfterEffect: true})
	case 3:
		u.hub.Inject(githubtest.Fault{Status: http.StatusForbidden, Message: githubtest.SecondaryLimit})
	case 4:
		u.hub.Inject(githubtest.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Duration(u.random.IntN(200)) * time.Second})
	case 5:
		u.hub.SetQuota("token", u.random.IntN(4), u.now().Add(10*time.Minute))
	case 6:
		u.kill()
	}
}

func (u *turmoil) act() {
	hub, issues := u.hub, u.hub.Issues(u.name)
	issue, word := issues[u.random.IntN(len(issues))], fmt.Sprint("w", u.random.Int())
	comments := hub.Comments(u.name, issue.Number)
	switch action := u.random.IntN(16); {
	case action == 0:
		hub.AddIssue(u.name, ci.Issue{Title: word, PullRequest: issue.PullRequest, Labels: []string{word}})
	case action == 1:
		hub.EditIssue(u.name, issue.Number, func(i *ci.Issue) { i.Body, i.Assignees, i.Milestone = word, []string{word}, "v2" })
	case action == 2:
		hub.Label(u.name, issue.Number, "ann", word)
	case action == 3 && len(comments) > 0:
		hub.EditComment(u.name, comments[0].ID, word)
	case action == 4 && len(comments) > 0:
		hub.DeleteComment(u.name, comments[0].ID)
	case action == 5:
		hub.PublishRelease(u.name, ci.Release{Tag: word[:2], Body: word})
	case action == 6:
		hub.RenameLabel(u.name, issue.Labels[0], word)
	case action == 7 && u.name == trackerRepo:
		u.name = "o/renamed"
		hub.RenameRepo(trackerRepo, u.name)
	case action == 8:
		arriving := hub.AddIssue(otherRepo, ci.Issue{Title: word, Labels: []string{"old"}, Created: botEpoch.Add(-time.Hour)})
		hub.AddComment(otherRepo, arriving.Number, "bo", word)
		hub.TransferIssue(otherRepo, arriving.Number, "ann", u.name)
	case issue.PullRequest && issue.State == ci.IssueOpen && action >= 12:
		hub.Review(u.name, issue.Number, "ann", []ci.ReviewState{ci.ReviewApproved, ci.ChangesRequested}[action%2])
		hub.RequestReview(u.name, issue.Number, word)
	case issue.PullRequest && issue.State == ci.IssueOpen:
		hub.MergePull(u.name, issue.Number, "ann")
	case issue.PullRequest || action <= 10:
		hub.AddComment(u.name, issue.Number, "bo", word)
	case action == 11:
		hub.DeleteIssue(u.name, issue.Number)
	case action == 12:
		hub.TransferIssue(u.name, issue.Number, "ann", otherRepo)
	case issue.State == ci.IssueClosed:
		hub.Reopen(u.name, issue.Number, "bo")
	case action == 13:
		hub.CloseAsDuplicate(u.name, issue.Number, "ann", issues[0].Number)
	default:
		hub.CloseIssue(u.name, issue.Number, "ann", "not_planned")
	}
}

func (u *turmoil) setKill(kill func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.kill = kill
}

func TestMirrorUnderSeededFaults(t *testing.T) {
	for seed := range *mirrorSchedules {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			u := &turmoil{random: rand.New(rand.NewPCG(uint64(seed), 6)), name: trackerRepo}
			options := githubtest.Options{BeforeRequest: u.beforeRequest, NumberedPages: seed%2 == 1}
			if seed%4 >= 2 {
				options.ListCap, options.Prefix = 300, "/api/v3"
			}
			u.mirrorWorld = newMirrorWorld(t, options, "token")
			u.hub.AddRepo(otherRepo)
			u.fill(120)
			for round := range 14 {
				ctx, kill := context.WithCancel(t.Context())
				u.setKill(kill)
				_, _ = u.runner.ReadRepo(ctx, u.project, trackerRepo, pipeline.Schedule{}) // Any pass may fail.
				u.setKill(nil)
				kill()
				if u.advance(20 * time.Minute); round == 8 {
					u.advance(24 * time.Hour)
				}
			}
			u.hub.ClearFaults()
			u.pass()
			// What changes without a trace is found by the next day's full comparison.
			u.advance(24 * time.Hour)
			u.pass()
			u.checkAll(u.name)
			u.checkReviews(u.name)
		})
	}
}
