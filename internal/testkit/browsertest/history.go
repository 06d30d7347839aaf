package browsertest

import (
	"time"

	"github.com/chromedp/chromedp"
)

// Back goes to the page before. One that comes from the back/forward cache is not loaded, so this waits for the address to change.
func (b *Browser) Back() {
	b.t.Helper()
	const whereLoaded = `document.readyState == "complete" ? location.href : ""`
	from := b.Value(whereLoaded)
	b.Value(`setTimeout(() => history.back())`)
	for b.ctx.Err() == nil {
		// It cannot be asked while the pages change over.
		if at, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](whereLoaded)); err == nil && at != "" && at != from {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	b.t.Fatal("Back leads nowhere from ", from)
}
