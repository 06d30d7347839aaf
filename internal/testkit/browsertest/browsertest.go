// Package browsertest drives a headless Chromium against pages on loopback.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// Only a hang takes this long, also on a machine that is busy with other tests.
const patience = 10 * time.Minute

// Browser is one tab. Its methods end the test on a fault, and anything on the console fails it.
type Browser struct {
	t        *testing.T
	ctx      context.Context
	refusals atomic.Bool
}

// New starts the browser named by FLAKELINE_TEST_BROWSER, or else the one installed.
func New(t *testing.T) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.DisableGPU,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience))
	if path := os.Getenv("FLAKELINE_TEST_BROWSER"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, expire := context.WithTimeout(context.Background(), patience)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var console sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		expire()
		console.Wait()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("cannot start Chromium; make test installs it: %v", err)
	}
	b, messages := &Browser{t: t, ctx: ctx}, chromedp.Console(ctx)
	console.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if !b.refusals.Load() || !strings.Contains(fmt.Sprint(message), "the server responded with a status of 4") {
				t.Errorf("on the console: %v", message)
			}
		}
	})
	return b
}

// ExpectRefusals lets answers with a status of 4xx pass, which the browser notes on its console.
func (b *Browser) ExpectRefusals() { b.refusals.Store(true) }

func (b *Browser) load(what string, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, action); err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
}

// Open loads a page.
func (b *Browser) Open(url string) {
	b.t.Helper()
	b.load(url, chromedp.Navigate(url))
}

// Follow clicks what an XPath selects, and waits for the page that follows.
func (b *Browser) Follow(xpath string) {
	b.t.Helper()
	b.load(xpath, chromedp.Click(xpath))
}

// Type types into what an XPath selects.
func (b *Browser) Type(xpath, text string) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, chromedp.SendKeys(xpath, text)); err != nil {
		b.t.Fatalf("%s: %v", xpath, err)
	}
}

// Resize sets the width of the page.
func (b *Browser) Resize(width int64) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 800)); err != nil {
		b.t.Fatal(err)
	}
}

// Value evaluates a JavaScript expression in the page, as a string.
func (b *Browser) Value(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}
