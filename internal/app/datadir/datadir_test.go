package datadir

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestUsualPlace(t *testing.T) {
	for _, c := range []struct {
		goos            string
		root            bool
		home, xdg, want string
	}{
		{"linux", false, "/home/a", "", "/home/a/.local/share/flakeline"},
		{"linux", false, "/home/a", "/data", "/data/flakeline"},
		{"linux", false, "/home/a", "relative", "/home/a/.local/share/flakeline"},
		{"linux", true, "/root", "", "/root/.local/share/flakeline"},
		{"linux", true, "", "", "/var/lib/flakeline"},
		{"linux", false, "", "", ""},
		{"darwin", false, "/Users/a", "", "/Users/a/Library/Application Support/flakeline"},
		{"darwin", true, "/var/root", "", "/Library/Application Support/flakeline"},
	} {
		env := map[string]string{"HOME": c.home, "XDG_DATA_HOME": c.xdg}
		got, err := usualPlace(c.goos, c.root, func(name string) string { return env[name] })
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestServersThatStartTogetherShareOnePrivateToken(t *testing.T) {
	dir, tokens := filepath.Join(t.TempDir(), "new"), make([]string, 8)
	var starts sync.WaitGroup
	for i := range tokens {
		starts.Go(func() {
			var err error
			if tokens[i], err = EnsureOwnerToken(dir); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	for _, token := range tokens {
		if token != tokens[0] || len(token) < 26 {
			t.Fatalf("the tokens are %q", tokens)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	// A copy of the folder may have lost the mode.
	if err := os.Chmod(OwnerTokenFile(dir), 0o644); err != nil {
		t.Fatal(err)
	}
	token, err := EnsureOwnerToken(dir)
	if info, _ := os.Stat(OwnerTokenFile(dir)); err != nil || token != tokens[0] || info.Mode().Perm() != 0o600 {
		t.Errorf("got %q, %v with the mode %v", token, err, info.Mode())
	}
}

func TestAnEmptiedFileIsNoToken(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(OwnerTokenFile(dir), []byte("\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := EnsureOwnerToken(dir); err == nil || !strings.Contains(err.Error(), "delete it") {
		t.Errorf("got %v", err)
	}
}
