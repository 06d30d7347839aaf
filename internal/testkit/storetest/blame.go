package storetest

import (
	"testing"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Accusations are the present blame of some failures of one run.
func Accusations(t testing.TB, st *store.Store, projectID int32, failures []historydb.Failure) []verdict.Accusation {
	blamed := Must(Query(st).BlameFailures(t.Context(), projectID, failures, historydb.Moment{}))
	return lists.Map(blamed, func(f query.BlamedFailure) verdict.Accusation { return f.Accusation })
}
