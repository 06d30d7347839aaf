package local

import (
	"path/filepath"
	"testing"

	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

func TestAFolderIsOfTheCheckoutAroundIt(t *testing.T) {
	root := t.TempDir()
	sourcetest.Files{
		"api/.git/config": "[remote \"fork\"]\n\turl = git@example.com:fork/api.git\n[remote \"origin\"]\n\tpushurl = git@example.com:mirror/api.git\n" +
			"\turl = https://user:secret@example.com/acme/api.git\n",
		"api/.git/worktrees/fix/commondir": "../..\n",
		"api/.git/modules/lib/config":      "[remote \"origin\"]\r\n\turl = git@example.com:acme/lib\r\n",
		"api/lib/.git":                     "gitdir: ../.git/modules/lib\n",
		"api/scratch/.git/config":          "[remote \"origin\"]\n\tfetch = x\n[remote \"other\"]\n\turl = git@example.com:acme/other\n",
		"fix/.git":                         "gitdir: " + filepath.Join(root, "api/.git/worktrees/fix") + "\n",
		"clone/.git/config":                "[remote \"origin\"]\n\turl = /src/acme/api\n",
	}.Write(t, root)
	for dir, want := range map[string]string{"api": "acme/api", "api/out/reports": "acme/api", "fix/out": "acme/api", "api/lib/out": "acme/lib", "api/scratch": "", "clone": ""} {
		if got := checkoutRepo(filepath.Join(root, dir)); got != want {
			t.Errorf("%s is of %q, want %q", dir, got, want)
		}
	}
}
