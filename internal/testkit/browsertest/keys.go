package browsertest

import (
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Press presses keys wherever the focus is, where that leads to no other page.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	// Unlike chromedp's own, these events let a page keep a key from being typed, as a real one does.
	for _, key := range keys {
		event := input.DispatchKeyEventParams{Type: "keyDown", Key: string(key), Text: string(key)}
		if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event); err != nil {
			b.t.Fatalf("%q: %v", keys, err)
		}
	}
}

// PressAndLoad presses keys, of which the last leads to another page, and waits for that.
func (b *Browser) PressAndLoad(keys string) {
	b.t.Helper()
	b.Press(keys[:len(keys)-1])
	b.load(keys, chromedp.KeyEvent(keys[len(keys)-1:]))
}

// DisableScripts keeps the pages that follow from running theirs.
func (b *Browser) DisableScripts() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		b.t.Fatal(err)
	}
}
