package web_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/testkit/browsertest"
)

func TestFollowingAFix(t *testing.T) {
	site := demoSite(t)
	w := walk{Browser: browsertest.New(t), t: t}
	w.Open(site + "/p/demo")
	w.goesTo("Releases")
	w.sees("Missing backports", "Fixed on main, and it still fails here", "Also in v1.1.1, by its cherry-pick title")
	w.Submit(`//input[@name="fix"]`, "313")
	chain := []string{"#3 TestQuotaRecover panics on main", "#312 Release a quota only once", "v1.2.0", "release-1.1", "v1.1.1", "stopped failing"}
	w.sees(chain...)
	w.Follow(`//ol[@class="chain"]//a[contains(., "nil pointer")]`)
	w.sees(chain...)
	w.Follow(`//ol[@class="chain"]//a[starts-with(., "#3 ")]`)
	w.sees(chain...)

	w.Dark()
	w.Resize(375)
	w.Open(site + "/p/demo/releases")
	w.Submit(`//section[@id="entries"]//input`, "PRUNES backup")
	w.sees("spec.keepLast")
	if rows := w.Value(`String(document.querySelectorAll("#entries tbody tr").length)`); rows != "1" {
		t.Errorf("the search found %s entries", rows)
	}
	w.Follow(`//nav[@aria-label="Lists"]/a[.="Missing backports"]`)
	w.Follow(`//tbody//a[starts-with(., "#310")]`)
	w.sees("merged", "It needs none.", "backport missing", "still fails", "No stored run has tested it")
	w.goesTo("Pull requests")
	w.Follow(`//a[contains(., "Waiting for approval")]`)
	w.Follow(`//tbody//a`)
	w.sees("It needs /approve from an approver in controller/OWNERS.", "by reviewer", "80% of the patch", "Fixed a data race")
	w.Open(site + "/p/demo/pulls?queue=flakes")
	w.Follow(`//tbody//a`)
	w.sees("1 job failed only on known flakes", "Every failure is known from elsewhere")
}
