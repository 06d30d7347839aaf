package query_test

import (
	"context"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

func TestPastTheBoundRecentFailuresAreSearchedFirstAndNoneIsLost(t *testing.T) {
	st, project := storetest.New(t)
	ctx, builds := t.Context(), 0
	fail := func(daysAgo int, texts ...string) {
		builds++
		run := storetest.BareRun(builds, firstStart.AddDate(0, 0, -daysAgo), func(test int) bool { return test < len(texts) })
		for i, text := range texts {
			run.Reports[0].Attempts[i].Text = text
		}
		storetest.Deliver(t, st, project, run)
		// So nothing is found by a title.
		storetest.Must(st.Exec(ctx, `UPDATE clusters SET name = 'named'`))
	}
	const ledger, coupon, basket, invoice = "the ledger refused a new entry", "a coupon was redeemed twice over", "the basket refused its lid", "an invoice lacks its currency"
	textOf := func(clusterID int64) string {
		return storetest.Must(store.Value[string](ctx, st, `SELECT example FROM signatures WHERE cluster_id = $1`, clusterID))
	}
	fail(60, ledger, coupon, invoice)
	fail(0, basket)
	q := query.New(st, nil)
	q.LimitExamples(len(ledger) + len(coupon) + 10)
	type result struct {
		Texts   []string
		Partial bool
	}
	search := func(find func(context.Context, store.Project, string, int) (query.Found, error), text string) result {
		found := storetest.Must(find(ctx, project, text, 10))
		return result{lists.SortedSet(lists.Map(found.Clusters, func(c query.FoundCluster) string { return textOf(c.ID) })), !found.Since.IsZero()}
	}
	listed := func(days int, text string) []string {
		scope := storetest.Must(historydb.NewScope(ctx, st, project.ID, "", time.Time{}, time.Time{})).LookingBack(time.Duration(days) * 24 * time.Hour)
		return lists.SortedSet(lists.Map(storetest.Must(q.Clusters(ctx, scope, query.ClusterFilter{Query: text, Limit: 10})), func(c query.ClusterCounts) string { return textOf(c.ID) }))
	}
	wantEqual(t, search(q.FindRecent, "refused"), result{[]string{basket}, true})
	wantEqual(t, search(q.Find, "refused"), result{[]string{basket, ledger}, false})
	wantEqual(t, search(q.FindRecent, "redeemed"), result{[]string{coupon}, false})
	wantEqual(t, search(q.FindRecent, "12:00:01 step 3\n12:00:02 "+invoice+"\n12:00:03 done"), result{[]string{invoice}, false})
	wantEqual(t, listed(14, "refused"), []string{basket})
	wantEqual(t, listed(90, "refused"), []string{basket, ledger})

	// An old signature that fails again is recent.
	fail(0, ledger)
	wantEqual(t, search(q.FindRecent, "refused"), result{[]string{basket, ledger}, true})
	wantEqual(t, search(query.New(st, nil).FindRecent, "refused"), result{[]string{basket, ledger}, false})
}
