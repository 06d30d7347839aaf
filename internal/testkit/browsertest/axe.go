package browsertest

import (
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Dark asks the pages that follow for their dark theme.
func (b *Browser) Dark() {
	b.t.Helper()
	scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme}); err != nil {
		b.t.Fatal(err)
	}
}

// Click clicks what an XPath selects, where that leads to no other page.
func (b *Browser) Click(xpath string) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, chromedp.Click(xpath)); err != nil {
		b.t.Fatalf("%s: %v", xpath, err)
	}
}

// Submit types into a field, presses Enter, and waits for the page that follows.
func (b *Browser) Submit(xpath, text string) {
	b.t.Helper()
	b.load(xpath, chromedp.SendKeys(xpath, text+"\r"))
}

// CheckAccessibility fails the test for each serious or critical finding of axe-core on the page.
func (b *Browser) CheckAccessibility() {
	b.t.Helper()
	_, here, _, _ := runtime.Caller(0)
	axe, err := os.ReadFile(filepath.Join(filepath.Dir(here), "../../../node_modules/axe-core/axe.min.js"))
	if err != nil {
		b.t.Fatalf("axe-core is missing; make test installs it: %v", err)
	}
	// Without preload off, it would fetch the style sheets, which the pages' policy forbids.
	b.Value("(() => {" + string(axe) + `
		window.findings = null;
		window.axe.run({preload: false, resultTypes: ["violations"]}).then(
			result => result.violations.filter(v => v.impact === "serious" || v.impact === "critical").map(v => v.id + ": " + v.nodes[0].html).join("\n"),
			String).then(text => window.findings = text);
	}).call(window)`)
	for b.Value("window.findings") == "null" {
		time.Sleep(20 * time.Millisecond)
	}
	if findings := b.Value("window.findings"); findings != "" {
		b.t.Errorf("%s:\n%s", b.Value("location.href"), findings)
	}
}
