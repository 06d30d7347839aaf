package store_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestSavingAgainChangesNothing(t *testing.T) {
	r := newResults(t)
	delivery := build(1, reportOf("a.xml", "Open", "Close: disk is full", "Close", "-Seek", "-Seek"))
	r.deliver(delivery, delivery)
	r.deliver(delivery)
	wantEqual(t, r.totals(), "1 runs: 2 passed, 1 failed, 2 skipped, 0 unreadable")
	r.wantTests("unit Close: flaky, 1/1/1, ..1", "unit Open: passing, 0/0/1")
}

func TestReportsArriveLateAndAreReplacedOrDropped(t *testing.T) {
	r := newResults(t)
	cutOff := reportOf("b.xml", "Write")
	cutOff.Problem = "cut off"
	r.deliver(build(1, reportOf("c.xml", "Open", "Close: lock 12 is held by process 4711", "-Seek"), cutOff))
	wantEqual(t, r.totals(), "1 runs: 2 passed, 1 failed, 1 skipped, 1 unreadable")

	r.deliver(build(1, reportOf("a.xml", "Close"), reportOf("b.xml", "Write", "Read: lock 12 is held by process 815")))
	wantEqual(t, r.totals(), "1 runs: 3 passed, 2 failed, 1 skipped, 0 unreadable")
	wantEqual(t, r.failures(), []string{"Read: lock 12 is held by process 815", "Close: lock 12 is held by process 4711"})
	r.wantTests("unit Close: flaky, 1/1/1, ..1", "unit Open: passing, 0/0/1", "unit Read: unknown, 0/1/1", "unit Write: passing, 0/0/1")

	dropping := build(1)
	dropping.Dropped = []string{"b.xml", "c.xml"}
	r.deliver(dropping)
	r.wantTests("unit Close: passing, 0/0/1")
}

func TestJobLevelFailures(t *testing.T) {
	unreadable := ci.Report{Path: "a.xml", Problem: "cut off"}
	db := newResults(t)
	for _, test := range []struct {
		why     string
		result  ci.Result
		log     string
		reports []ci.Report
		want    []string
	}{
		{"no report", ci.Failure, "make: no rule", nil, []string{"Overall: make: no rule"}},
		{"green reports and no log", ci.Failure, "", []ci.Report{reportOf("a", "Open")}, []string{"Overall: "}},
		{"a test failed", ci.Failure, "exit 1", []ci.Report{reportOf("a", "Open: no")}, []string{"Open: no"}},
		{"a flake and a log", ci.Failure, "teardown hung", []ci.Report{reportOf("a", "Open: no", "Open")}, []string{"Open: no", "Overall: teardown hung"}},
		{"a flake and no log", ci.Failure, "", []ci.Report{reportOf("a", "Open: no", "Open")}, []string{"Open: no"}},
		{"an unreadable report", ci.Failure, "", []ci.Report{unreadable}, nil},
		{"aborted", ci.Aborted, "killed", nil, nil},
		{"unfinished", ci.Unfinished, "", nil, nil},
	} {
		t.Run(test.why, func(t *testing.T) {
			r, delivery := db.sibling(test.why), build(1, test.reports...)
			delivery.Run.Result, delivery.LogExcerpt = test.result, test.log
			r.deliver(delivery)
			wantEqual(t, r.failures(), test.want)
		})
	}
}

func TestALateReportSupersedesTheLog(t *testing.T) {
	r := newResults(t)
	early := build(1)
	early.Run.Result, early.LogExcerpt = ci.Failure, "FAIL pkg"
	r.deliver(early)
	wantEqual(t, r.totals(), "1 runs: 0 passed, 0 failed, 0 skipped, 0 unreadable")
	r.deliver(build(1, reportOf("a.xml", "Open: no such file")))
	wantEqual(t, r.failures(), []string{"Open: no such file"})
}

func TestARetaggedTestKeepsItsHistory(t *testing.T) {
	r := newResults(t)
	r.deliver(build(2, reportOf("a", "Pods restart [Conformance]")))
	r.deliver(build(1, reportOf("a", "[sig-node] Pods restart [Slow]")))
	r.wantTests("unit Pods restart [Conformance]: passing, 0/0/2")
	wantEqual(t, len(r.tests(time.Time{}, query.TestFilter{Query: "SIG-NODE] pods"})), 1)
}

func TestTestsThatDifferOnlyInTagsAreNoFlake(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "Alerts [Early]")))
	r.deliver(build(2, reportOf("a", "Alerts [Early]", "Alerts [Late]: firing")))
	r.deliver(build(3, reportOf("a", "Alerts [Late]: firing", "Alerts [Early]")))
	r.wantTests("unit Alerts [Early]: passing, 0/0/3", "unit Alerts [Late]: unknown, 0/2/2")
}

func TestRunsWithNoBranchJoinTheirJob(t *testing.T) {
	r := newResults(t)
	for n, branch := range []string{"", "main", "", "release"} {
		delivery := build(n, reportOf("a", "Open"))
		delivery.Run.Branch = branch
		r.deliver(delivery)
	}
	r.wantTests("unit Open: passing, 0/0/1", "unit Open: passing, 0/0/3")
}

func TestBytesThatPostgresRefusesAreReplaced(t *testing.T) {
	r := newResults(t)
	delivery := build(1, reportOf("a\x00", "Op\xffen: a\x00b"))
	delivery.Run.Job, delivery.Run.Branch, delivery.Fingerprint = "un\x00it", "\xff", ""
	r.deliver(delivery)
	wantEqual(t, r.failures(), []string{"Op\uFFFDen: a\uFFFDb"})
}

func TestAWriterRecoversFromAFailedTransaction(t *testing.T) {
	r := newResults(t)
	writer, good, bad := rundb.NewWriter(r.st, r.project.ID), build(1, reportOf("a", "Open: no")), build(2)
	bad.Run.Pulls = []ci.Pull{{Number: 1 << 40}}
	if _, err := writer.Save(t.Context(), []*ci.Delivery{good, bad}); err == nil {
		t.Fatal("a pull request beyond the column's range was stored")
	}
	storetest.Must(writer.Save(t.Context(), []*ci.Delivery{good}))
	wantEqual(t, r.failures(), []string{"Open: no"})
}

func TestWritersAtOnceStoreEachRunOnce(t *testing.T) {
	r := newResults(t)
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			writer := rundb.NewWriter(r.st, r.project.ID)
			for n := range 10 {
				if _, err := writer.Save(context.Background(), []*ci.Delivery{build(n, reportOf("a", "Open", "Close: busy"))}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	r.deliver()
	r.wantTests("unit Close: broken, 0/10/10, ..0", "unit Open: passing, 0/0/10")
}
