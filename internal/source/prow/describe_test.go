package prow

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
)

func parse(t *testing.T, startedJSON, finishedJSON, jobJSON string) metadata {
	t.Helper()
	var m metadata
	hashes := strings.NewReplacer("BASE", base, "HEAD", head, "MERGE", strings.Repeat("c3", 20))
	for into, text := range map[any]string{&m.started: startedJSON, &m.finished: finishedJSON, &m.job: jobJSON} {
		if err := json.Unmarshal([]byte(hashes.Replace(cmp.Or(text, "{}"))), into); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

var base, head = strings.Repeat("a1", 20), strings.Repeat("b2", 20)

func TestWhatWasTested(t *testing.T) {
	for _, test := range []struct {
		name, dir, started, finished, job string
		want                              ci.Run
	}{
		{name: "periodic", started: `{"repos": {"o/r": "main", "o/test-infra": "master"}, "repo-commit": "BASE"}`,
			want: ci.Run{Kind: ci.Periodic, Repo: "o/r", Branch: "main", Commit: base}},
		{name: "a branch is no commit, and a revision no branch", started: `{"repo-commit": "main"}`, finished: `{"revision": "master"}`,
			want: ci.Run{Kind: ci.Periodic}},
		{name: "a version with a hash", finished: `{"metadata": {"job-version": "v2.2.3-beta.0.8+cdfd82733af78c", "nested": {"a": 1}}}`,
			want: ci.Run{Kind: ci.Periodic, Commit: "cdfd82733af78c"}},
		{name: "a node", started: `{"node": "rack-7"}`, want: ci.Run{Kind: ci.Periodic, Machine: ci.Machine{Runner: "rack-7"}}},
		{name: "a version without one", started: `{"version": "v1.2.3+20240102"}`, want: ci.Run{Kind: ci.Periodic}},
		{name: "repositories that cannot be told apart", started: `{"repos": {"o/a": "main", "o/b": "main"}}`, want: ci.Run{Kind: ci.Periodic, Branch: "main"}},
		{name: "postsubmit", started: `{"repos": {"k8s.io/kops": "release-1:BASE", "a/b": "main"}}`,
			want: ci.Run{Kind: ci.Postsubmit, Repo: "kubernetes/kops", Branch: "release-1", Commit: base}},
		{name: "presubmit", started: `{"pull": "7", "repos": {"o/r": "main:BASE,7:HEAD:refs/pull/7/head"}, "repo-commit": "MERGE"}`,
			want: ci.Run{Kind: ci.Presubmit, Repo: "o/r", Branch: "main", Commit: base, Pulls: []ci.Pull{{Number: 7, Head: head}}}},
		{name: "a presubmit known by its path", dir: "pr-logs/pull/o_r/7/job/1", started: `{"repo-commit": "MERGE"}`, finished: `{"revision": "HEAD"}`,
			want: ci.Run{Kind: ci.Presubmit, Pulls: []ci.Pull{{Number: 7, Head: head}}}},
		{name: "batch", dir: "pr-logs/pull/batch/job/1", started: `{"pull": 7, "repos": {"o/r": "main:BASE,7:HEAD,8:BASE"}}`,
			want: ci.Run{Kind: ci.Batch, Repo: "o/r", Branch: "main", Commit: base, Pulls: []ci.Pull{{Number: 7, Head: head}, {Number: 8, Head: base}}}},
		{name: "prowjob.json knows best", started: `{"repos": {"x/y": "old"}}`,
			job:  `{"spec": {"type": "presubmit", "refs": {"org": "o", "repo": "r", "base_ref": "main", "base_sha": "BASE", "pulls": [{"number": 7, "sha": "HEAD"}]}}}`,
			want: ci.Run{Kind: ci.Presubmit, Repo: "o/r", RepoURL: "https://github.com/o/r", Branch: "main", Commit: base, Pulls: []ci.Pull{{Number: 7, Head: head}}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.want.Result = ci.Unfinished
			got := parse(t, test.started, test.finished, test.job).describe(cmp.Or(test.dir, "logs/job/1"))
			if diff := gocmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEnding(t *testing.T) {
	for _, test := range []struct {
		finished, state string
		want            ci.Result
	}{
		{`"passed": true`, "", ci.Success},
		{`"passed": null, "result": "SUCCESS"`, "", ci.Success},
		{`"result": "error"`, "", ci.Failure},
		{`"passed": false`, "pending", ci.Failure},
		{`"passed": false, "result": "ABORTED"`, "", ci.Aborted},
		{`"passed": false, "result": "aborted"`, "", ci.Aborted},
		{`"passed": false, "result": "FAILURE"`, "aborted", ci.Aborted},
		{`"passed": true`, "aborted", ci.Success},
		{`"passed": false, "timestamp": null`, "pending", ci.Unfinished},
		{`"timestamp": null`, "error", ci.Failure},
		{`"result": "odd"`, "", ci.Unfinished},
	} {
		finished := "{" + test.finished + "}"
		if !strings.Contains(finished, "timestamp") {
			finished = `{"timestamp": 1700000000, ` + finished[1:]
		}
		if got, _ := parse(t, "", finished, `{"status": {"state": "`+test.state+`"}}`).ending(); got != test.want {
			t.Errorf("%s in state %q: got %s, want %s", finished, test.state, got, test.want)
		}
	}
}

func TestBegan(t *testing.T) {
	for _, m := range []metadata{
		parse(t, `{"timestamp": 1700000000}`, `{"timestamp": 1700000009}`, ""),
		parse(t, `{"timestamp": "1700000000123"}`, "", ""),
		parse(t, `{"timestamp": 0}`, `{"timestamp": 1700000009}`, `{"status": {"startTime": "2023-11-14T22:13:20Z"}}`),
		parse(t, "", `{"timestamp": 1700000000.5}`, ""),
	} {
		if got := m.began(); !got.Equal(time.Unix(1700000000, 0)) {
			t.Errorf("%+v: got %v", m, got)
		}
	}
}
