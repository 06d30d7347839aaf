package e2e

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

type unobserved struct{}

func (unobserved) Note(string, string)               {}
func (unobserved) Unreadable(string, string)         {}
func (unobserved) Progress(string, string, int, int) {}

// passesUntilDone has one process, with all that it keeps in memory, repeat a pass until that succeeds with nothing refused.
// It returns what a server then answers, and what the bot has written.
func passesUntilDone(t *testing.T, builds []simulate.Build, refusing bool) (facts []string, refused int) {
	const mostPasses = 2000
	database := pgtest.URL(t)
	m, refuser := machineWith(t, "FLAKELINE_DATABASE_URL="+database), pgtest.NewRefuser(t, database)
	m.github.AddRepo(repo)
	issue := m.github.AddIssue(repo, ci.Issue{Title: "[Flaky test] TestSync", Body: "sync_test.go:80: the follower lagged by 7 entries after the leader stepped down"})
	pull := m.github.AddIssue(repo, ci.Issue{Title: "Wait for the follower", PullRequest: true, Body: fmt.Sprint("Part of #", issue.Number)})
	m.github.MergePull(repo, pull.Number, "maintainer")
	changelog := filepath.Join(t.TempDir(), "CHANGELOG.md")
	writeFile(t, changelog, "## v1.1.0\n\n- Waited for the follower. (#2)\n")
	st := storetest.Must(schema.Open(t.Context(), refuser.URL))
	defer st.Close()
	runner := &pipeline.Runner{Store: st, Observer: unobserved{}, Now: time.Now,
		GitHub: storetest.Must(github.New(github.Options{BaseURL: m.github.URL, Token: token, Sleep: func(context.Context, time.Duration) error { return nil }}))}
	project := pipeline.Project{Project: storetest.Must(st.EnsureProject(t.Context(), "default")), Repos: []string{repo},
		Sources: []pipeline.Source{{Location: bucketFolder(t, builds)}}, Bot: pipeline.BotSettings{Mode: bot.ModeLive, Repo: repo},
		Files: []pipeline.FileSource{{Location: changelog, Repo: repo, Kind: pipeline.KindOfFile(changelog)}}}
	if refusing {
		refuser.Begin()
	}
	for pass := 0; ; pass++ {
		_, err := runner.Pass(t.Context(), project)
		refusals := refuser.NextRound()
		if refused += refusals; err == nil && refusals == 0 {
			break
		} else if pass == mostPasses {
			t.Fatalf("it never recovered: %v", err)
		}
	}
	s := m.serve()
	defer s.stop()
	facts = append(s.answers(), s.listed(map[string][]string{"changes": {"version", "text", "pulls"}})...)
	for _, issue := range m.github.Issues(repo) {
		facts = append(facts, fmt.Sprint("on GitHub | ", issue.Title, " | ", issue.State, " | ", issue.CommentCount))
	}
	return facts, refused
}

func TestAPassRecoversFromTheFailureOfAnyStatement(t *testing.T) {
	var panics bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&panics)
	builds := troubled(time.Now().Add(-time.Hour).Truncate(time.Second), 2)
	want, _ := passesUntilDone(t, builds, false)
	if !strings.HasPrefix(want[len(want)-1], "on GitHub | Failing test: TestClose") {
		t.Errorf("the bot did not file the breakage: %q", want[len(want)-4:])
	}
	got, refused := passesUntilDone(t, builds, true)
	wantSame(t, "the end states", want, got)
	if refused < 100 || panics.Len() > 0 {
		t.Errorf("%d statements were refused, and it logged:\n%.3000s", refused, &panics)
	}
	t.Log(refused, "statements were refused")
}
