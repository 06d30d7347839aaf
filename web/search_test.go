package web_test

import (
	"fmt"
	"testing"

	"github.com/flakeline/flakeline/internal/testkit/browsertest"
)

// pastedLog is a megabyte, with two of the demo's failures in it.
const pastedLog = `((noise) => noise + "[FAILED] Timed out after 120.417s.\nvolume data-zq9k4 is still attached to the drained node\nExpected\n  <string>: Detaching\nto equal\n  <string>: Available\n" +
	noise + "--- FAIL: TestLeaseConcurrent (0.03s)\n")("I0320 12:00:01 syncing 100% of the pools & their volumes\n".repeat(9500))`

func TestSearchingInABrowser(t *testing.T) {
	site := demoSite(t)
	w := walk{Browser: browsertest.New(t), t: t}
	findsTheLog := func() {
		t.Helper()
		w.sees("2 results", "bytes of pasted text", "is still attached", "its error is in the text", "TestLeaseConcurrent")
	}
	w.Open(site + "/p/demo?days=30")
	w.searches("Lease")
	wantParts(t, w.Value("location.href"), "/search?", "q=Lease", "days=30")
	w.CheckAccessibility()

	w.Value(fmt.Sprintf(`document.querySelector("[role=search] input").onclick = (event) => {
		const clipboardData = new DataTransfer();
		clipboardData.setData("text", %s);
		event.target.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
	}`, pastedLog))
	w.Follow(`//form[@role="search"]/input[@type="search"]`)
	findsTheLog()
	wantParts(t, w.Value(`document.querySelector(".entry a").href`), "days=30")

	// Without the script, the box makes one line of it.
	w.Value(`(document.querySelector("[role=search] input").value = ` + pastedLog + `).length`)
	w.searches("")
	findsTheLog()

	w.Open(site + "/p/demo/search")
	w.Value(`(document.querySelector("textarea").value = ` + pastedLog + `).length`)
	w.Follow(`//button[.="Search"]`)
	findsTheLog()

	w.Open(site + "/p/demo/search")
	w.Type(`//textarea`, "Lease")
	w.Follow(`//button[.="Search"]`)
	wantParts(t, w.Value("location.search"), "?q=Lease")
}

func TestTheListOfIssuesShowsItsFiltersAndClearsThem(t *testing.T) {
	site := demoSite(t)
	w := walk{Browser: browsertest.New(t), t: t}
	wantCounted := func() string {
		t.Helper()
		total, rows := w.Value(`document.querySelector("[data-total]").dataset.total`), w.Value(`document.querySelectorAll("tbody tr").length`)
		if total != rows || total == "0" {
			t.Errorf("%s counts %s and lists %s", w.Value("location.href"), total, rows)
		}
		return total
	}
	w.Open(site + "/p/demo/issues?queue=no-owner&repo=example/orchard&days=30")
	inQueue := wantCounted()
	w.Submit(`//main//input[@type="search"]`, "rebalanced")
	w.sees("Queue: ", "Repository: example/orchard", "Search: rebalanced", "1 issue")
	w.CheckAccessibility()
	w.Follow(`//a[@aria-label="Clear Search: rebalanced"]`)
	if got := wantCounted(); got != inQueue {
		t.Errorf("the queue had %s issues, and has %s", inQueue, got)
	}
	wantParts(t, w.Value("location.search"), "days=30", "queue=no-owner")

	w.Open(site + "/p/demo/issues?owner=sig-storage")
	w.sees("Owner: sig-storage")
	owned := wantCounted()
	w.Follow(`//a[@aria-label="Clear Owner: sig-storage"]`)
	w.Submit(`//main//input[@type="search"]`, "owner: sig-storage")
	w.Follow(`//p[@role="status"]/a[.="owner:sig-storage"]`)
	if got := wantCounted(); got != owned {
		t.Errorf("the owner has %s issues, and the search finds %s", owned, got)
	}
}
