package pipeline_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
)

const appLogin = "github-actions[bot]"

func TestBotSurvivesFaultyWrites(t *testing.T) {
	for name, c := range map[string]struct {
		login string
		fault githubtest.Fault
		log   string
	}{
		"5xx after the effect": {"robot", githubtest.Fault{Status: 502, AfterEffect: true}, "done done done done"},
		"5xx before it":        {"robot", githubtest.Fault{Status: 500, Skip: 1}, "done lost done done done"},
		"an app's lost reply":  {appLogin, githubtest.Fault{AfterEffect: true}, "done done done done"},
		"secondary limit":      {"robot", githubtest.Fault{Status: 403, Message: githubtest.SecondaryLimit}, "done done done done"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newBotWorld(t, c.login)
			c.fault.Method = "POST"
			w.hub.Inject(c.fault)
			w.wantPass(4, 0, "", "")
			w.wantOneIssueEach()
			w.wantLog(c.log)
		})
	}
}

func TestBotLeavesAnOutageToTheNextPass(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.hub.Inject(githubtest.Fault{Method: "POST", Status: 503, Times: githubtest.Always})
	if _, err := w.run(); err == nil {
		t.Error("an outage went unreported")
	}
	w.wantLog("lost lost lost sending held held held held")
	w.hub.ClearFaults()
	w.wantPass(4, 0, "", "")
	w.wantOneIssueEach()
}

func TestAnInvalidDraftDoesNotBlockTheRest(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.hub.Inject(githubtest.Fault{Method: "POST", Status: 422})
	w.wantPass(3, 1, "invalid", "422")
	w.wantPass(0, 1, "invalid", "")
	w.advance(25 * time.Hour)
	w.wantPass(1, 0, "", "")
}

func TestBotWaitsForAWriteThatIsStillOnItsWay(t *testing.T) {
	w := newBotWorld(t, "robot")
	arrive := sync.OnceFunc(w.crashWhileFiling())
	w.onPause = func(time.Duration) { arrive() }
	w.wantPass(3, 0, "", "")
	w.wantOneIssueEach()
}

func TestBotStoppedInMidWrite(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.hub.Inject(githubtest.Fault{Method: "POST", AfterEffect: true, Hang: true})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		for len(w.hub.Writes()) == 0 && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		stop()
	}()
	if _, err := w.tend(ctx, w.settings); !errors.Is(err, context.Canceled) {
		t.Fatalf("the pass ended in %v", err)
	}
	w.wantLog("sending")
	w.wantPass(3, 0, "", "")
	w.wantOneIssueEach()
}

func TestBotAfterLosingItsDatabase(t *testing.T) {
	for _, login := range []string{"robot", appLogin} {
		t.Run(login, func(t *testing.T) {
			w := newBotWorld(t, login)
			w.wantPass(4, 0, "", "")
			w.hub.EditIssue(trackerRepo, 2, func(issue *ci.Issue) { issue.State = ci.IssueClosed })
			w.newDatabase()
			if login == appLogin {
				w.wantPass(0, 4, "cannot tell", "")
				w.settings.Policy.Account = login
			} else {
				w.hub.Inject(githubtest.Fault{PathSuffix: "/user", Status: 500, Times: githubtest.Always})
				w.wantPass(0, 4, "cannot tell", "whose token")
				w.hub.ClearFaults()
				w.hub.Inject(githubtest.Fault{PathSuffix: "/user", Status: 403})
				w.wantPass(0, 4, "cannot tell", "")
			}
			w.wantPass(0, 1, "Issue #2", "")
			w.wantOneIssueEach()
			w.wantLog("held held held held done done done done held")
		})
	}
}
