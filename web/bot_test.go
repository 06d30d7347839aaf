package web_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
)

func TestApprovingADraft(t *testing.T) {
	site := demoSite(t)
	w := walk{Browser: browsertest.New(t), t: t}
	w.Open(site + "/p/demo")
	w.goesTo("Bot")
	w.sees("drafts of new issues", "waits for approval", "Where it fails", "kind/flake")
	w.Follow(`//details[@open]//button[.="Approve"]`)
	w.sees("The draft is approved", "Undo")

	var drafts api.List[api.Draft]
	if status, body := fetch(site + "/api/v1/projects/demo/bot/drafts"); status != http.StatusOK || json.Unmarshal([]byte(body), &drafts) != nil ||
		*drafts.Items[0].Review != "approved" || drafts.Items[0].Held != nil || *drafts.Items[1].Review != "waiting" {
		t.Fatalf("the API answered %d: %s", status, body)
	}

	w.Dark()
	w.Follow(`//details[@open]//button[.="Undo"]`)
	w.Follow(`//details[@open]//button[.="Dismiss"]`)
	w.sees("The draft is dismissed", "A maintainer dismissed it")
	w.Follow(`//details[@open]//a[contains(., "its cluster")]`)
	w.Follow(`//a[.="a draft"]`)
	if anchor := w.Value(`document.querySelector("details:target[open]").id`); !strings.HasPrefix(anchor, "cluster-") {
		t.Errorf("the cluster's link leads to %q", anchor)
	}
	w.Resize(375)
	w.Follow(`//nav[@aria-label="Lists"]//a[.="Log"]`)
	w.sees("dismissed", "withdrawn", "approved", "done", "has no open issue")
	w.Follow(`//nav[@aria-label="Lists"]//a[.="Replay"]`)
	w.Follow(`//button[.="Show"]`)
	w.sees("Most open at once", "admission webhook")
}
