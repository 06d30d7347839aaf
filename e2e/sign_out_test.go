package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/testkit/browsertest"
)

func TestBackAfterSigningOutShowsNothingPrivate(t *testing.T) {
	m, report := newMachine(t), filepath.Join(t.TempDir(), "junit.xml")
	writeFile(t, report, red)
	m.ingest(report)
	s := m.serve()
	browser := browsertest.New(t)
	browser.ExpectRefusals()
	browser.Open(s.link)
	for _, path := range []string{"api/v1/projects/default/failures", "p/default/clusters/1", "p/default/runs/1"} {
		browser.Open(s.url + path)
		wantParts(t, browser.Value(`document.body.innerText`), "the lock file is stale")
	}
	browser.Follow(`//button[.="Sign out"]`)
	for range 3 {
		browser.Back()
		if text := browser.Value(`document.body.innerText`); strings.Contains(text, "stale") || !strings.Contains(text, "needs a token") {
			t.Errorf("%s shows:\n%s", browser.Value("location.href"), text)
		}
	}
}
