package plaintext_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/text/plaintext"
)

func TestStripEscapes(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;31m✗ größe\x1b[0m\t[5m]\r\n":                    "✗ größe\t[5m]\r\n",
		"\x1b]8;;https://example.com\x1b\\a link\x1b]8;;\a end": "a link end",
		"a \x1b]0;cut\nb \x1b[3\nc \x1bP\nd":                    "a \nb \nc \nd",
		"\x1b[1m\x9d kept \xe9\x1b[0m":                          "\ufffd kept \ufffd",
	} {
		if got := plaintext.StripEscapes(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
