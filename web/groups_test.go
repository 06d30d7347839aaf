package web_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAGroupIsOneEntryThatPeopleCanPartOrMerge(t *testing.T) {
	site, st, project := newSite(t)
	storetest.Deliver(t, st, project, storetest.TwoGroups(now)...)
	w := walk{Browser: browsertest.New(t), t: t}
	wantRows := func(want string) {
		t.Helper()
		if got := w.Value(`String(document.querySelector("tbody").rows.length)`); got != want {
			t.Errorf("%s has %s rows, want %s", w.Value("location.href"), got, want)
		}
	}
	w.Open(site + "/p/default")
	w.sees("and 6 more clusters", "All 7 began in build 18 of unit, and failed together in 12 of the 12 runs")
	wantRows("1")
	w.Open(site + "/p/default/clusters")
	w.sees("58 clusters", "All 50 failed in the same run")
	wantRows("3")
	w.Open(site + "/p/default/clusters?q=TestCase5")
	w.sees("and 9 more of its 50 clusters")
	w.Open(site + "/p/default/clusters")

	w.Value(`document.querySelector("td summary").click(), ""`)
	w.Follow(`//details[@open]//a[.="List the whole group"]`)
	w.sees("7 clusters", "This group is probably one cause")
	wantRows("7")
	w.Follow(`//tbody//a[contains(., "TestCase3")]`)
	w.sees("Probably one cause with 6 other clusters")
	w.Follow(`//button[.="This one does not belong"]`)
	w.sees("it is kept out of them")
	w.Open(site + "/p/default/clusters")
	wantRows("4")

	w.Value(`document.querySelector("td summary").click(), ""`)
	w.Follow(`//details[@open]//li/a`)
	w.Follow(`//button[.="Merge the group into this cluster"]`)
	w.sees("The clusters are merged", "72 failures of 6 tests")
}
