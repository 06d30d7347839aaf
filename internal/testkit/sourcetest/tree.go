package sourcetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Files are contents by path.
type Files map[string]string

// Write puts the files under dir.
func (files Files) Write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// JUnit is a report of the tests. A name that ends in ! fails, and one that ends in ? is skipped.
func JUnit(tests ...string) string { return JUnitAt("", tests...) }

// JUnitAt is JUnit with a timestamp.
func JUnitAt(timestamp string, tests ...string) string {
	report := `<testsuite name="suite" timestamp="` + timestamp + `">`
	for _, test := range tests {
		result := map[byte]string{'!': "<failure>boom</failure>", '?': "<skipped/>"}[test[len(test)-1]]
		report += `<testcase name="` + strings.TrimRight(test, "!?") + `">` + result + `</testcase>`
	}
	return report + "</testsuite>"
}
