package store_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/retry"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/migrations"
)

// randomReports are so small and alike that reruns, namesakes and doubts all turn up. Each failure has a text of its own.
func randomReports(random *rand.Rand) []ci.Report {
	reports := make([]ci.Report, 1+random.IntN(4))
	for i := range reports {
		reports[i] = ci.Report{Path: fmt.Sprint(i, ".xml"), Hash: [16]byte{byte(i + 1)}}
		for j := range 1 + random.IntN(4)/(1+i) {
			a := ci.Attempt{Suite: "pkg", Test: []string{"TestA", "TestA", "TestB"}[random.IntN(3)], Status: ci.Passed, Origin: &ci.Origin{File: "a.go"}}
			if random.IntN(8) == 0 {
				a.Origin = &ci.Origin{File: "other.go"}
			}
			if random.IntN(2+i) == 0 {
				a.Status, a.Text = ci.Failed, fmt.Sprintf("failure %d of report %d", j, i)
			}
			reports[i].Attempts = append(reports[i].Attempts, a)
		}
	}
	return reports
}

// withFilesInNames tells namesakes apart, as storing them does.
func withFilesInNames(reports []ci.Report) []ci.Report {
	reports = slices.Clone(reports)
	for i := range reports {
		reports[i].Attempts = slices.Clone(reports[i].Attempts)
		for j, a := range reports[i].Attempts {
			reports[i].Attempts[j].Test = a.Test + " in " + a.Origin.File
		}
	}
	return reports
}

func TestUploadsInAnyOrderAreJudgedAsTheirFilesAre(t *testing.T) {
	r, random, seen := newResults(t), rand.New(rand.NewPCG(15, 2)), map[ci.Retry]bool{}
	for n := range 80 {
		reports, want, got := randomReports(random), map[string]ci.Retry{}, map[string]ci.Retry{}
		for _, failure := range retry.Judge(withFilesInNames(reports)) {
			want[failure.Text], seen[failure.Retry] = failure.Retry, true
		}
		result := retry.Findings{}.With(reports).Result("")
		random.Shuffle(len(reports), func(i, j int) { reports[i], reports[j] = reports[j], reports[i] })
		var id int64
		for some := range slices.Chunk(reports, 1+random.IntN(2)) {
			var err error
			sent := upload.Upload{Run: ci.Run{Job: "unit", Build: fmt.Sprint(n)}, Reports: some}
			if id, _, err = rundb.NewWriter(r.st, r.project.ID).SaveUpload(t.Context(), sent, firstStart.Add(time.Duration(n)*time.Hour)); err != nil {
				t.Fatal(err)
			}
		}
		run := storetest.Must(historydb.GetRun(t.Context(), r.st, r.project.ID, id))
		for _, failure := range storetest.Must(historydb.RunFailures(t.Context(), r.st, id, 0, 0, 100)) {
			if got[failure.Text] = failure.Retry; failure.Retry == ci.OtherTest {
				got[failure.Text] = ci.NoPass
			}
			wantEqual(t, failure.Retried, failure.Retry == ci.Retried)
		}
		wantEqual(t, got, want)
		wantEqual(t, run.Result, result)
	}
	if len(seen) < 5 {
		t.Errorf("only the outcomes %v were tried", seen)
	}
}

func TestACIsSuccessSettlesOnlyADoubt(t *testing.T) {
	r := newResults(t)
	killedTry := reportOf("log", "Open")
	killedTry.FromLog, killedTry.Unfinished = true, "The output ends early."
	for n, test := range []struct {
		report ci.Report
		result ci.Result
		passes bool
	}{
		{reportOf("a", "Open", "Open: the lock is stale"), ci.Success, true},
		{reportOf("a", "Close", "Close: the file is still open"), ci.Failure, false},
		{reportOf("a", "Sync: the disk is gone"), ci.Success, false},
		{reportOf("a", "Seek: no such offset", "Seek"), ci.Failure, false},
		{killedTry, ci.Success, true},
		{killedTry, ci.Failure, false},
	} {
		delivery := build(n, test.report)
		delivery.Run.Result, delivery.Run.Kind, delivery.Run.Pulls = test.result, ci.Presubmit, []ci.Pull{{Number: n + 1}}
		r.deliver(delivery)
		run := storetest.Must(historydb.GetRun(t.Context(), r.st, r.project.ID, storetest.Must(historydb.FindRun(t.Context(), r.st, r.project.ID, "unit", fmt.Sprint(n)))))
		v, red := storetest.Must(storetest.Query(r.st).RunVerdict(t.Context(), r.project.ID, run)), storetest.Must(storetest.Query(r.st).Checks(t.Context(), r.project.ID, []historydb.Run{run}, 1)).Red
		if v.Passes != test.passes || (len(red) == 0) != test.passes || run.Result != test.result {
			t.Errorf("case %d: %s with %+v, and %d red runs", n, run.Result, v.Gate, len(red))
		}
	}
}

func TestAnUpgradeKeepsAFlakedFailureExcused(t *testing.T) {
	url := pgtest.URL(t)
	db := storetest.Must(sql.Open("pgx", url))
	defer db.Close()
	storetest.Must(storetest.Must(goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("flakeline_migrations"))).UpTo(t.Context(), 19))
	storetest.Must(db.ExecContext(t.Context(), branchesOfSchema19+`;
		UPDATE attempts SET flaked = true WHERE run_id = 10;
		INSERT INTO reports (run_id, number, shard, path, version, hash, problem, format, warnings, from_log, passes_unlisted)
		SELECT id, 1, '', 'old.xml', '', '', '', 'junit', '{}', false, true FROM runs`))
	st := storetest.Must(schema.Open(t.Context(), url))
	defer st.Close()
	r := results{t: t, st: st, project: storetest.Must(st.Project(t.Context(), "default"))}
	retried := func() (builds []string) {
		r.deliver()
		for _, f := range storetest.Must(storetest.Query(st).Failures(t.Context(), r.scope(time.Time{}), 0, 100)) {
			if f.Retried {
				builds = append(builds, f.Run.Build)
			}
		}
		return builds
	}
	wantEqual(t, retried(), []string{"10"})
	late := build(10, reportOf("late.xml", "Open"))
	late.Run.Job = "CI / unit"
	r.deliver(late)
	wantEqual(t, retried(), []string{"10"})
}
