package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var (
	addLabel  = bot.Request{Action: bot.Label, Name: "Kind/Bug "}
	assignAnn = bot.Request{Action: bot.Assign, Name: "@ANN"}
	closeAsIs = bot.Request{Action: bot.Close, Original: 1}
)

// newTriageWorld has a live bot that files nothing by itself. Issue 2 repeats issue 1, and 3 is a pull request.
func newTriageWorld(t *testing.T, login string) *botWorld {
	w := newBotWorld(t, login)
	w.settings.Policy.Approval = true
	w.hub.SetAssociation(trackerRepo, "ann", "MEMBER")
	const body = "The pear orchard exporter drops the harvest ledger when the basket overflows."
	w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Exporter drops the harvest ledger", Body: body, Author: ci.Account{Login: "bo"}, Labels: []string{"kind/bug"}})
	w.advance(time.Minute)
	w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Exporter drops the harvest ledger", Body: body, Author: ci.Account{Login: "cy"}})
	w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Prune", PullRequest: true})
	storetest.Must(w.run())
	return w
}

func (w *botWorld) issue(number int) issuedb.Issue {
	return storetest.Must(issuedb.IssueByNumber(w.t.Context(), w.st, w.project.ID, trackerRepo, number))
}

func (w *botWorld) ask(number int, request bot.Request) (changed bool, err error) {
	return w.runner.ChangeIssue(auth.As(w.t.Context(), "dee"), w.project, w.issue(number), request)
}

func (w *botWorld) wantChange(number int, request bot.Request, want bool) {
	w.t.Helper()
	if changed, err := w.ask(number, request); changed != want || err != nil {
		w.t.Fatalf("%+v changed: %v, %v; want %v", request, changed, err, want)
	}
}

func wantRefusal(t *testing.T, err error, status int, part string) {
	t.Helper()
	if refusal, is := errors.AsType[*pipeline.RequestError](err); !is || refusal.Status != status || !strings.Contains(refusal.Why, part) {
		t.Errorf("got %#v, want %d with %q", err, status, part)
	}
}

// wantRows compares what a query of one column gives for the project.
func (w *botWorld) wantRows(sql string, want ...string) {
	w.t.Helper()
	got := storetest.Must(store.Column[string](w.t.Context(), w.st, sql, w.project.ID))
	if diff := cmp.Diff(strings.Join(want, "\n"), strings.Join(got, "\n")); diff != "" {
		w.t.Error(diff)
	}
}

const (
	askedWrites = `SELECT concat_ws(' ', asked_by, action, outcome) FROM bot_log WHERE project_id = $1 AND asked_by <> '' ORDER BY id`
	auditTrail  = `SELECT concat_ws(' ', actor, action, issue_number, nullif(cardinality(clusters), 0)) FROM audit WHERE project_id = $1 AND actor = 'dee' ORDER BY id`
)

func (w *botWorld) wantInQueue(queue string, number int, want bool) {
	w.t.Helper()
	found := storetest.Must(w.runner.Query().SearchIssues(w.t.Context(), w.project.ID, query.IssueSearch{Queue: queue}, w.now()))
	if got := slices.ContainsFunc(found.Issues, func(i query.DescribedIssue) bool { return i.Number == number }); got != want {
		w.t.Errorf("#%d is in %s: %v", number, queue, got)
	}
}

func TestATriagersChangesAreMadeOnceAndShowAtOnce(t *testing.T) {
	w := newTriageWorld(t, "robot")
	w.wantInQueue("needs-triage", 2, true)
	for _, request := range []bot.Request{addLabel, assignAnn, closeAsIs} {
		var clicks sync.WaitGroup
		for range 3 {
			clicks.Go(func() {
				if _, err := w.ask(2, request); err != nil {
					t.Error(err)
				}
			})
		}
		if clicks.Wait(); request == assignAnn {
			w.wantInQueue("needs-triage", 2, false)
			w.wantInQueue("waiting-for-maintainer", 2, true)
		}
	}
	for _, issue := range []ci.Issue{w.hub.Issues(trackerRepo)[1], w.issue(2).Issue} {
		if got := fmt.Sprint(issue.Labels, issue.Assignees, " ", issue.State, " ", issue.StateReason, " ", issue.DuplicateOf); got != "[kind/bug] [ann] closed duplicate 1" {
			t.Errorf("the issue is %s", got)
		}
	}
	w.hub.Unlabel(trackerRepo, 2, "ann", "kind/bug")
	w.wantChange(2, addLabel, true)
	// It is a person's choice, and so is learnt from.
	repo := storetest.Must(issuedb.Repos(t.Context(), w.st, w.project.ID))[0]
	if examples := storetest.Must(issuedb.LabelExamples(t.Context(), w.st, []int32{repo.ID}, 10)); len(examples) != 2 {
		t.Errorf("the examples are %+v", examples)
	}
	if writes := w.hub.Writes(); len(writes) != 4 {
		t.Errorf("the writes were %+v", writes)
	}
	w.wantRows(askedWrites, "dee label done", "dee assign done", "dee close done", "dee label done")
	w.wantRows(auditTrail, "dee label 2", "dee assign 2", "dee close_duplicate 2", "dee label 2")
}

func TestATriagerIsToldTheTrueOutcome(t *testing.T) {
	w := newTriageWorld(t, "robot")
	for part, request := range map[string]bot.Request{
		"has no label":     {Action: bot.Label, Name: "kind/bugs"},
		`label "../x"`:     {Action: bot.Label, Name: "../x"},
		"1 to 50":          {Action: bot.Label, Name: " "},
		"one GitHub login": {Action: bot.Assign, Name: "ann, bo"},
		"of itself":        {Action: bot.Close, Original: 2},
		"pull request":     {Action: bot.Close, Original: 3},
		"no issue #99":     {Action: bot.Close, Original: 99},
	} {
		_, err := w.ask(2, request)
		wantRefusal(t, err, http.StatusUnprocessableEntity, part)
	}
	if writes := w.hub.Writes(); len(writes) != 0 {
		t.Fatalf("the writes were %+v", writes)
	}
	_, err := w.ask(2, bot.Request{Action: bot.Assign, Name: "stranger"})
	wantRefusal(t, err, http.StatusUnprocessableEntity, "did not assign stranger")
	w.hub.Inject(githubtest.Fault{Method: "POST", Status: 401})
	_, err = w.ask(2, addLabel)
	wantRefusal(t, err, http.StatusBadGateway, "wrong or has expired")
	w.hub.Inject(githubtest.Fault{Method: "POST", Status: 429, RetryAfter: time.Minute})
	_, err = w.ask(2, addLabel)
	wantRefusal(t, err, http.StatusBadGateway, "rate limit")
	w.hub.Inject(githubtest.Fault{Method: "POST", Status: 502})
	_, err = w.ask(2, addLabel)
	wantRefusal(t, err, http.StatusBadGateway, "no clear answer")
	w.hub.Inject(githubtest.Fault{Method: "PATCH", AfterEffect: true})
	w.wantChange(2, closeAsIs, true)
	w.wantRows(askedWrites, "dee assign invalid", "dee label refused", "dee label refused", "dee label lost", "dee close done")

	_, err = w.ask(1, bot.Request{Action: bot.Close, Original: 2})
	wantRefusal(t, err, http.StatusUnprocessableEntity, "itself closed as a duplicate")
	w.hub.Reopen(trackerRepo, 2, "ann")
	w.hub.CloseIssue(trackerRepo, 2, "ann", "completed")
	_, err = w.ask(2, closeAsIs)
	wantRefusal(t, err, http.StatusUnprocessableEntity, "another reason")
	w.hub.RenameRepo(trackerRepo, "o/renamed")
	w.hub.AddRepo(trackerRepo)
	w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Unrelated"})
	_, err = w.ask(1, assignAnn)
	wantRefusal(t, err, http.StatusUnprocessableEntity, "another issue")
}

func TestIssuesAreNotClosedInACircle(t *testing.T) {
	w := newTriageWorld(t, "robot")
	w.hub.AddIssue(trackerRepo, ci.Issue{Title: "The ledger is gone"})
	storetest.Must(w.run())
	var clicks sync.WaitGroup
	for number, original := range map[int]int{1: 2, 2: 4, 4: 1} {
		clicks.Go(func() {
			if _, err := w.ask(number, bot.Request{Action: bot.Close, Original: original}); err != nil {
				wantRefusal(t, err, http.StatusUnprocessableEntity, "leads back")
			}
		})
	}
	if clicks.Wait(); len(w.hub.Writes()) != 2 {
		t.Errorf("the writes were %+v", w.hub.Writes())
	}
}

func TestAPassSettlesTheRequestOfAKilledServer(t *testing.T) {
	w := newTriageWorld(t, "robot")
	repo := storetest.Must(issuedb.Repos(t.Context(), w.st, w.project.ID))[0]
	for _, request := range []bot.Request{{Action: bot.Label, Name: "kind/bug"}, {Action: bot.Assign, Name: "ann"}} {
		w.must(botdb.BeginWrite(t.Context(), w.st, w.project.ID, repo.ID, request.Entry(w.issue(2).Issue, "dee", request.Name, w.now())))
	}
	w.hub.Label(trackerRepo, 2, "robot", "kind/bug")
	w.advance(time.Minute)
	w.settings.Policy.Approval = false
	w.wantPass(4, 0, "", "")
	w.wantRows(askedWrites, "dee label done", "dee assign lost")
}

func TestARepositoryThatIsOnlyReadIsNotWrittenTo(t *testing.T) {
	w := newTriageWorld(t, "robot")
	cluster := w.clusterOf(0)
	wantBarred := func(part string) {
		t.Helper()
		_, err := w.ask(2, addLabel)
		wantRefusal(t, err, http.StatusConflict, part)
	}
	w.useToken("")
	wantBarred("no GitHub token")
	w.useToken("token")
	w.hub.AddRepo(otherRepo)
	w.settings.Repo = otherRepo
	storetest.Must(w.run())
	wantBarred("only read")

	// A server that was started to plan does not write, however the bot last ran.
	ctx, stop := context.WithCancel(t.Context())
	w.must(w.st.WithLock(ctx, fmt.Sprint("bot ", w.project.ID), func() error {
		w.must(botdb.SetSetup(ctx, w.st, w.project.ID, botdb.Setup{Mode: bot.ModeLive, Repo: trackerRepo}))
		queue := storetest.Must(pipeline.StartQueue(ctx, w.runner, []pipeline.Project{{Project: w.project}}, time.Hour, slog.New(slog.DiscardHandler)))
		wantBarred("not live")
		_, err := w.runner.FileNow(ctx, w.project, cluster)
		wantRefusal(t, err, http.StatusConflict, "not live")
		stop()
		t.Cleanup(queue.Wait)
		return nil
	}))
	if writes := w.hub.Writes(); len(writes) != 0 {
		t.Errorf("the writes were %+v", writes)
	}
}

func TestATriagerDoesNotWaitForAPass(t *testing.T) {
	w := newTriageWorld(t, "robot")
	repo := storetest.Must(issuedb.Repos(t.Context(), w.st, w.project.ID))[0]
	work := func() error {
		w.wantChange(2, assignAnn, true)
		w.wantInQueue("needs-triage", 2, false)
		w.wantFiled(w.clusterOf(0), true)
		return nil
	}
	for _, lock := range []string{fmt.Sprint("bot ", w.project.ID), fmt.Sprint("bot writes ", repo.GitHub.ID), fmt.Sprint("triage ", w.project.ID), fmt.Sprintf("mirror %d %s", w.project.ID, trackerRepo)} {
		inner := work
		work = func() error { return w.st.WithLock(t.Context(), lock, inner) }
	}
	w.must(botdb.BeginWrite(t.Context(), w.st, w.project.ID, repo.ID, bot.Entry{At: w.now(), Action: bot.Comment, Key: "slow", Issue: 1}))
	w.must(work())
}

func TestADismissedDuplicateStaysDismissed(t *testing.T) {
	w := newTriageWorld(t, "robot")
	ctx, dismissal := auth.As(t.Context(), "dee"), issuedb.Dismissal{Original: 1}
	wantSuggested := func(want bool) {
		t.Helper()
		q := w.runner.Query()
		w.wantInQueue("likely-duplicates", 2, want)
		earlier, later := storetest.Must(q.Duplicates(ctx, w.project, w.issue(2), 5)), storetest.Must(q.LaterDuplicates(ctx, w.project, w.issue(1)))
		detail := storetest.Must(q.IssueDetail(ctx, w.project.ID, w.issue(2)))
		w.settings.Policy.PointAtDuplicates, w.settings.Mode = true, bot.ModePlan
		upkeep := storetest.Must(w.run()).Upkeep
		if got := []bool{len(earlier) > 0, len(later) > 0, detail.Duplicate != nil, len(upkeep) > 0}; slices.Contains(got, !want) {
			t.Errorf("it is suggested: %v, want %v", got, want)
		}
	}
	wantSuggested(true)
	for range 2 {
		w.must(issuedb.Dismiss(ctx, w.st, w.project.ID, w.issue(2), dismissal))
	}
	wantSuggested(false)
	w.hub.EditIssue(trackerRepo, 2, func(issue *ci.Issue) { issue.Body += " Again." })
	w.must(w.runner.Rebuild(ctx, w.project))
	wantSuggested(false)
	w.must(issuedb.Restore(ctx, w.st, w.project.ID, w.issue(2), dismissal))
	wantSuggested(true)
	w.wantRows(auditTrail, "dee dismiss_suggestion 2", "dee restore_suggestion 2")
}

func TestAClosingOnGitHubSinceTheLastPassIsNotTakenForTheOneAskedFor(t *testing.T) {
	w := newTriageWorld(t, "robot")
	other := w.hub.AddIssue(trackerRepo, ci.Issue{Title: "The ledger is lost"}).Number
	w.advance(time.Minute)
	w.hub.CloseAsDuplicate(trackerRepo, 2, "ann", other)
	_, err := w.ask(2, bot.Request{Action: bot.Close, Original: 1})
	wantRefusal(t, err, http.StatusUnprocessableEntity, "closed for another reason")
	w.wantChange(2, bot.Request{Action: bot.Close, Original: other}, false)
}
