package web_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/demo"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAnAdminTriesARouteAndPreviewsItsDigest(t *testing.T) {
	site, st, _ := newSite(t)
	if err := demo.Load(t.Context(), st, "demo", silent{}, now); err != nil {
		t.Fatal(err)
	}
	_, page := fetch(site + "/p/demo/notifications")
	wantParts(t, page, "Nobody is told")
	routes := []news.Route{{Name: "all", Channel: news.Email}, {Name: "lost", Channel: news.Slack, Sets: []string{"<i>"}}}
	if err := notifydb.SetRoutes(t.Context(), st, storetest.Must(st.Project(t.Context(), "demo")).ID, routes, true); err != nil {
		t.Fatal(err)
	}
	browser := browsertest.New(t)
	shown := func() string { return browser.Value(`document.querySelector("main").textContent`) }
	browser.Open(site + "/p/demo/notifications")
	browser.Follow(`//button[@aria-label="Send a test message to all"]`)
	wantParts(t, shown(), "on its way", "pending", "A test of the route all", "no set named <i>")
	browser.Follow(`//a[@aria-label="Preview the digest of all"]`)
	wantParts(t, shown(), "The week to", "CI hours lost", "Costly: ")
	browser.CheckAccessibility()
}
