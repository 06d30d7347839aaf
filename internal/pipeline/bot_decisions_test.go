package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// clusters drafts, and returns each breakage's cluster.
func (w *botWorld) clusters() (ids []int64) {
	settings := w.settings
	settings.Mode = bot.ModePlan
	drafts := storetest.Must(w.tend(w.t.Context(), settings)).Drafts
	for _, text := range breakages {
		ids = append(ids, drafts[slices.IndexFunc(drafts, func(d bot.Draft) bool { return strings.Contains(d.Body, text) })].ClusterID)
	}
	return ids
}

func (w *botWorld) review(cluster int64, decision bot.Outcome) {
	storetest.Must(botdb.ReviewDraft(w.t.Context(), w.st, w.project.ID, cluster, decision, w.now()))
}

func (w *botWorld) merge(consent curation.Consent, into, other int64) error {
	return clusterdb.MergeClusters(w.t.Context(), w.st, w.project.ID, into, []int64{other}, consent)
}

func (w *botWorld) wantIssuesFor(want ...int) {
	w.t.Helper()
	w.deliver(nil)
	storetest.Must(w.run())
	for i := range breakages {
		if has := w.issueOf(i) != 0; has != slices.Contains(want, i) {
			w.t.Fatalf("breakage %d has an issue: %v; want issues for %v", i, has, want)
		}
	}
}

func TestTheLiveBotLeavesMutedAndDismissedFailuresAloneWhereverTheyGo(t *testing.T) {
	w := newBotWorld(t, "robot")
	ctx, ids := t.Context(), w.clusters()
	w.must(clusterdb.MuteCluster(ctx, w.st, w.project.ID, ids[0], time.Now().AddDate(0, 0, 7)))
	w.review(ids[1], bot.Dismissed)
	w.must(w.merge(curation.NoConflict, ids[2], ids[0]))
	w.must(clusterdb.SetConfigRules(ctx, w.st, w.project.ID, []curation.Rule{{Name: "r", Condition: curation.Condition{Text: "certificate|panic"}}}, curation.NoConflict))
	w.wantIssuesFor()
	w.must(clusterdb.SetConfigRules(ctx, w.st, w.project.ID, nil, curation.NoChange))
	w.wantIssuesFor(3)
	w.must(clusterdb.UnmergeCluster(ctx, w.st, w.project.ID, ids[0]))
	w.wantIssuesFor(2, 3)
	w.review(ids[1], bot.Withdrawn)
	w.wantIssuesFor(1, 2, 3)
}

func TestAnApprovalIsNeitherWidenedNorLostByAMerge(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.settings.Policy.Approval = true
	ids := w.clusters()
	w.review(ids[0], bot.Approved)
	if err := w.merge(curation.NoConflict, ids[0], ids[1]); err == nil || !strings.Contains(err.Error(), "a new approval") {
		t.Fatalf("the merge gave %v", err)
	}
	w.must(w.merge(curation.AnyChange, ids[0], ids[1]))
	w.wantIssuesFor()
	w.wantStop("joined with failures that were not", "Approve")
	w.must(clusterdb.UnmergeCluster(t.Context(), w.st, w.project.ID, ids[1]))
	w.wantIssuesFor(0)
	// Once it has its issue, the approval is in nobody's way.
	w.must(w.merge(curation.NoConflict, ids[0], ids[2]))
}

func TestUndoingAMergeGivesEachClusterItsIssueAndItsLinksBack(t *testing.T) {
	w := newBotWorld(t, "robot")
	ctx, ids := t.Context(), w.clusters()
	w.wantWrites("file file file file")
	w.must(w.merge(curation.NoChange, ids[0], ids[1]))
	w.wantWrites("comment close")
	w.must(clusterdb.UnmergeCluster(ctx, w.st, w.project.ID, ids[1]))
	w.wantWrites("comment reopen")
	w.wantWrites("")
	if issues := w.hub.Issues(trackerRepo); len(issues) != 4 || slices.ContainsFunc(issues, func(i ci.Issue) bool { return i.State != ci.IssueOpen }) {
		t.Fatalf("the issues are %+v", issues)
	}

	issue := storetest.Must(issuedb.IssueByNumber(ctx, w.st, w.project.ID, trackerRepo, w.issueOf(2)))
	links := func() (all string) {
		w.must(w.runner.Triage(ctx, w.project))
		for _, link := range storetest.Must(issuedb.Links(ctx, w.st, w.project.ID, issuedb.LinkFilter{IssueIDs: []int64{issue.Cursor}})) {
			all += fmt.Sprint(slices.Index(ids, link.ClusterID), " ", link.Strength, "; ")
		}
		return all
	}
	w.must(issuedb.DecideLink(ctx, w.st, w.project.ID, issue, ids[3], new(false)))
	if err := w.merge(curation.NoConflict, ids[2], ids[3]); err == nil || !strings.Contains(err.Error(), "could file another") {
		t.Fatalf("the merge gave %v", err)
	}
	w.must(issuedb.DecideLink(ctx, w.st, w.project.ID, issue, ids[2], new(true)))
	w.must(w.merge(curation.AnyChange, ids[3], ids[2]))
	merged := links()
	w.must(clusterdb.UnmergeCluster(ctx, w.st, w.project.ID, ids[2]))
	if parted := links(); merged != "3 confirmed; " || parted != "2 confirmed; 3 rejected; " {
		t.Errorf("merged, the links are %q, and then %q", merged, parted)
	}
}

func TestARulesClusterKeepsItsIssueThroughANewAlgorithm(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.must(clusterdb.PutRule(t.Context(), w.st, w.project.ID, curation.Rule{Name: "r", Condition: curation.Condition{Text: "certificate"}}, curation.NoChange))
	w.wantIssuesFor(0, 1, 2, 3)
	storetest.Must(w.st.Exec(t.Context(), `
		UPDATE signatures SET version = version - 1, hash = decode(md5(hash), 'hex');
		UPDATE bot_log SET signatures = ARRAY(SELECT decode(md5(hash), 'hex') FROM unnest(signatures) hash)`))
	w.deliver(nil)
	w.wantWrites("")
}

func (w *botWorld) wantStop(why, remedy string) {
	w.t.Helper()
	stops := storetest.Must(w.runner.Query().BotState(w.t.Context(), w.project.ID, w.now())).Stops
	if why == "" && len(stops) > 0 || why != "" && !slices.ContainsFunc(stops, func(s bot.Stop) bool { return strings.Contains(s.Why, why) && strings.Contains(s.Remedy, remedy) }) {
		w.t.Errorf("the bot is stopped by %+v, want %q and %q", stops, why, remedy)
	}
}

func TestTheBotSaysWhyItDoesNotWrite(t *testing.T) {
	w := newBotWorld(t, "robot")
	// An edit has the drafts made again, which must not clear the reason.
	pass := func() {
		_, _ = w.run()
		w.must(w.runner.Redraft(t.Context(), w.project, pipeline.BotSettings{}))
	}
	w.wantStop("not finished a pass", "sources")
	w.clusters()
	w.wantStop("only plans", "--bot live")
	w.useToken("")
	pass()
	w.wantStop("There is no token", "write the repository's issues")
	w.useToken("expired")
	pass()
	w.wantStop("wrong or has expired", "tries again")
	w.useToken("token")
	for status, why := range map[int]string{403: "check the permissions", 503: "503"} {
		w.hub.Inject(githubtest.Fault{Method: "POST", Status: status, Times: githubtest.Always})
		pass()
		w.wantStop(why, "tries again")
		w.wantStop("Writing stopped", "log")
		w.hub.ClearFaults()
	}
	w.settings.Policy.MaxNewPerDay = 1
	pass()
	w.wantStop("1 new issue a day", "max_new_per_day")
	w.settings.Policy = bot.Policy{MaxOpen: 1}
	pass()
	w.wantStop("1 open issue", "max_open")
	w.settings.Policy = bot.Policy{}
	pass()
	w.wantStop("", "")
	w.advance(48 * time.Hour)
	w.wantStop("no pass since", "--bot live")
	w.settings.Mode = bot.ModeOff
	pass()
	w.wantStop("is off", "--bot plan")
}
