package cienv_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/flakeline/flakeline/internal/client/cienv"
)

func TestAnUploadFromActionsIsOfWhatTheJobCheckedOut(t *testing.T) {
	// The job's checkouts are long ago, until its tests have run.
	const clone = `export GIT_COMMITTER_DATE='1700000000 +0000'
		commit() { git -c user.name=n -c user.email=n@example.com commit -q --allow-empty -m "$1"; }
		tests() { touch -t 202401010000 ../junit.xml; unset GIT_COMMITTER_DATE; }
		land() { (cd ../origin; git checkout -q "$1"; commit later); git fetch -q; }
		git init -q -b main origin; cd origin
		commit tagged; git tag v1; commit released; git branch release-1.9; git branch badges; commit pushed; git tag event
		git clone -q . ../job; cd ../job; git update-ref refs/remotes/pull/7/merge v1
		`
	const asListed, onRelease = "periodic main pushed []", "periodic release-1.9 released []"
	for steps, want := range map[string]string{
		"tests": asListed,
		"git checkout -qB release-1.9 origin/release-1.9; tests":                 onRelease,
		"git checkout -q release-1.9":                                            onRelease,
		"git checkout -q origin/release-1.9; tests":                              onRelease,
		"cd ..; rm -rf job; git clone -qb release-1.9 origin job; cd job; tests": onRelease,
		"git checkout -q v1; tests":                                              "periodic refs/tags/v1 tagged []",
		"git checkout -q refs/remotes/pull/7/merge; tests":                       "presubmit   [{7 }]",
		"git checkout -q $(git rev-parse v1); tests":                             "presubmit   []",
		"git checkout -q $(git rev-parse HEAD); commit made; tests":              asListed,
		"land main; tests": asListed,
		"land main; git checkout -qB main origin/main; tests":           "periodic main later []",
		"git checkout -q release-1.9; land release-1.9; tests":          onRelease,
		"git checkout -q --detach; commit made; tests":                  asListed,
		"git checkout -q release-1.9; git checkout -q --detach; tests":  onRelease,
		"commit made; git checkout -q main; tests":                      asListed,
		"git checkout -qb scratch; commit made; tests":                  asListed,
		"git checkout -q HEAD~1; tests":                                 asListed,
		"tests; git checkout -q badges":                                 asListed,
		"git checkout -q release-1.9; tests; git checkout -q badges":    onRelease,
		"git checkout -q release-1.9; tests; rm -r .git/logs":           asListed,
		"git checkout -q v1; tests; remote=https://git.example/up/shop": asListed,
	} {
		command := exec.CommandContext(t.Context(), "sh", "-ec", clone+steps+"; git remote set-url origin ${remote:-https://git.example/acme/shop}")
		command.Dir = t.TempDir()
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", steps, err, output)
		}
		git := cienv.GitIn(t.Context(), filepath.Join(command.Dir, "job"))
		env := map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "schedule", "GITHUB_REPOSITORY": "acme/shop", "GITHUB_REF_NAME": "main",
			"GITHUB_SHA": git("rev-parse", "event")}
		build := cienv.Detect(t.Context(), func(name string) string { return env[name] }, git, filepath.Join(command.Dir, "junit.xml"))
		if got := fmt.Sprintf("%s %s %s %v", build.Kind, build.Branch, git("log", "-1", "--format=%s", build.Commit), build.Pulls); got != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}

func TestTheRemoteIsSentWithoutItsCredentials(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"https://gitlab.example/acme/shop": {"JENKINS_URL": "https://ci.example", "GIT_URL": "https://ci:secret@gitlab.example/acme/shop.git"},
		"https://bitbucket.org/acme/shop":  {"BUILDKITE": "true", "BUILDKITE_REPO": "git@bitbucket.org:acme/shop.git"},
		"https://github.com/acme/shop":     {"PROW_JOB_ID": "1", "REPO_OWNER": "acme", "REPO_NAME": "shop", "JOB_SPEC": `{"refs": {"org": "acme", "repo": "shop"}}`},
	} {
		if got := cienv.Detect(t.Context(), func(name string) string { return env[name] }, func(...string) string { return "" }).RepoURL; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAProwPeriodicIsNotOfAnAuxiliaryRepository(t *testing.T) {
	const (
		helper = `{"org": "acme", "repo": "tools", "base_ref": "trunk", "path_alias": "acme.io/tools", "auxiliary": true}`
		shop   = `{"org": "acme", "repo": "shop", "base_ref": "main"}`
	)
	for _, test := range []struct{ refs, folder, want string }{
		{helper + "," + shop, "acme.io/tools", "acme/shop main "},
		{helper, "acme.io/tools", "  "},
		{helper + "," + shop, "github.com/acme/shop", "acme/cloned cloned abc"},
	} {
		env := map[string]string{"PROW_JOB_ID": "1", "JOB_TYPE": "periodic", "JOB_SPEC": `{"extra_refs": [` + test.refs + `]}`}
		answers := map[string]string{"--show-toplevel": "/go/src/" + test.folder, "get-url": "https://github.com/acme/cloned", "--verify": "abc", "--quiet": "cloned"}
		build := cienv.Detect(t.Context(), func(name string) string { return env[name] }, func(args ...string) string { return answers[args[1]] })
		if got := build.Repo + " " + build.Branch + " " + build.Commit; got != test.want {
			t.Errorf("in %s: got %q, want %q", test.folder, got, test.want)
		}
	}
}
