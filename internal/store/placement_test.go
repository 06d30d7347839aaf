package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict"
)

// A pass can store a run between an analysis's placing and its judging. Without their clusters,
// these unrelated failures look like one outage.
func TestRunsJudgedBeforeTheirFailuresWerePlacedAreJudgedAgain(t *testing.T) {
	var attempts []string
	for letter := 'A'; letter <= 'Z'; letter++ {
		attempts = append(attempts, fmt.Sprintf("Test%c: exit status 1", letter))
	}
	report := reportOf("log", attempts...)
	report.PassesUnlisted = true
	deliveries := []*ci.Delivery{build(1, report), build(2, report), build(3, report), build(4, report)}
	inTurn := newResults(t)
	inTurn.deliver(deliveries...)

	early := inTurn.sibling("early")
	storetest.Must(rundb.NewWriter(early.st, early.project.ID).Save(t.Context(), deliveries))
	for _, history := range storetest.Must(statedb.UnjudgedHistories(t.Context(), early.st, early.project.ID)) {
		if err := statedb.JudgeHistory(t.Context(), early.st, early.project.ID, history, verdict.Judge); err != nil {
			t.Fatal(err)
		}
	}
	early.deliver()
	early.wantTests(inTurn.tests(time.Time{}, query.TestFilter{})...)
}
