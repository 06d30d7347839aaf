package plaintext_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/text/plaintext"
)

func read(t *testing.T, content string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "notes.md")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return plaintext.ReadFile(path)
}

func TestReadFileFollowsTheMark(t *testing.T) {
	for _, saved := range []string{"é\n", "\ufeffé\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if got, err := read(t, saved); got != "é\n" || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestReadFileNamesTheLineAndTheStep(t *testing.T) {
	for _, saved := range []string{"a\r\ncaf\xe9 noir\n", "\ufeffa\n\xe4\xe0", strings.Repeat("€", 9000) + "\n\xc3"} {
		_, err := read(t, saved)
		if err == nil || !strings.Contains(err.Error(), "notes.md: line 2 is not UTF-8") || !strings.HasSuffix(err.Error(), "save the file as UTF-8") {
			t.Errorf("%.20q gives %v", saved, err)
		}
	}
}

func TestReadFileRefusesUTF16WithoutAMark(t *testing.T) {
	for _, saved := range []string{"*\x00 \x00@\x00a\x00", "\x00*\x00 \x00@\x00\xe9"} {
		if _, err := read(t, saved); err == nil || !strings.Contains(err.Error(), "notes.md: line 1 has a NUL byte") {
			t.Errorf("%q gives %v", saved, err)
		}
	}
}
