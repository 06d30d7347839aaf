package api

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/authtest"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// junitOf has a case for each name, which fails if the name ends in !.
func junitOf(names ...string) string {
	report := "<testsuite>"
	for _, name := range names {
		name, fails := strings.CutSuffix(name, "!")
		if report += `<testcase classname="pkg" name="` + name + `">`; fails {
			report += "<failure>the lock is stale</failure>"
		}
		report += "</testcase>"
	}
	return report + "</testsuite>"
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	writer.Close()
	return packed.String()
}

func uploadServer(t *testing.T) (st *store.Store, post func(path, body string) (int, string)) {
	st = storetest.Must(schema.Open(t.Context(), pgtest.URL(t)))
	t.Cleanup(st.Close)
	router := authtest.Router()
	Mount(router, storetest.Runner(st), Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	return st, func(path, body string) (int, string) {
		reply := httptest.NewRecorder()
		router.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, prefix+"/projects/"+path, strings.NewReader(body)))
		return reply.Code, reply.Body.String()
	}
}

func TestUploadsJoinTheirRun(t *testing.T) {
	type step struct{ query, body, want string }
	_, post := uploadServer(t)
	const skipped = `<testsuite><testcase name="A"><skipped/></testcase></testsuite>`
	cut := junitOf("A", "B")[:75]
	archive := string(githubtest.Zip(map[string]string{"a/junit.xml": junitOf("A"), "b/junit.xml.gz": gzipped(junitOf("B")), "notes.txt": "hello"}))
	for name, steps := range map[string][]step{
		"repeated":             {{"", junitOf("A"), "success 1/0"}, {"", junitOf("A"), "success 1/0 unchanged"}, {"name=copy.xml", gzipped(junitOf("A")), "success 1/0 unchanged"}},
		"named shards":         {{"shard=1", junitOf("A!"), "failure 0/1"}, {"shard=2", junitOf("B"), "failure 1/1"}, {"shard=1", junitOf("A"), "failure 2/1"}},
		"unnamed shards":       {{"", junitOf("A"), "success 1/0"}, {"", junitOf("B!"), "failure 1/1"}, {"", junitOf("B"), "failure 2/1"}},
		"passed on retry":      {{"exit_code=1", junitOf("A!", "B"), "failure 1/1"}, {"name=retry.xml", junitOf("A"), "success 2/1"}},
		"retry sent first":     {{"name=retry.xml", junitOf("A"), "success 1/0"}, {"", junitOf("A!", "B"), "success 2/1"}},
		"two platforms":        {{"name=linux.xml", junitOf("A!", "B"), "failure 1/1"}, {"name=mac.xml", junitOf("A", "B"), "failure 3/1"}},
		"a settled doubt":      {{"exit_code=0", junitOf("A", "A!"), "success 1/1"}, {"", junitOf("B"), "success 2/1"}},
		"another leg's status": {{"shard=1&exit_code=0", junitOf("A", "B"), "success 2/0"}, {"shard=2&exit_code=1", junitOf("A!", "B"), "failure 3/1"}},
		"a hidden status":      {{"exit_code=0", junitOf("A!"), "failure 0/1"}},
		"the runner failed":    {{"exit_code=1", junitOf("A"), "failure 1/0"}, {"exit_code=0", junitOf("B"), "failure 2/0"}},
		"mended file":          {{"", cut, "unfinished 1/0"}, {"", cut, "unfinished 1/0 unchanged"}, {"name=b", junitOf("C"), "unfinished 2/0"}, {"", junitOf("A", "B"), "success 3/0"}},
		"stated failure":       {{"result=failure", junitOf("A"), "failure 1/0"}, {"result=success", junitOf("B"), "failure 2/0"}},
		"cancelled":            {{"result=aborted", junitOf("A"), "aborted 1/0"}},
		"a second attempt":     {{"", junitOf("A!"), "failure 0/1"}, {"attempt=2", junitOf("A"), "success 1/0"}},
		"archive":              {{"", archive, "success 2/0"}, {"", archive, "success 2/0 unchanged"}},
		"legs of one name":     {{"", junitOf("A!", "B"), "failure 1/1"}, {"", junitOf("A", "B"), "failure 3/1"}, {"", junitOf("A!", "B"), "failure 3/1 unchanged"}},
		"a leg is no rerun":    {{"shard=1", junitOf("A!", "B"), "failure 1/1"}, {"shard=2", junitOf("A"), "failure 2/1"}, {"shard=1", junitOf("A"), "success 3/1"}},
		"a retried shard": {{"shard=1&shard_attempt=70&result=failure", junitOf("A!", "B"), "failure 1/1"},
			{"shard=2&shard_attempt=71", junitOf("A", "B"), "failure 3/1"}, {"shard=1&shard_attempt=75", junitOf("A", "B"), "success 5/1"},
			{"shard=1&shard_attempt=70&result=failure", junitOf("A!", "B"), "success 5/1 unchanged"}},
		"a retry that fails": {{"shard_attempt=70", junitOf("A", "B"), "success 2/0"}, {"shard_attempt=75", junitOf("A!", "B"), "failure 3/1"}},
		"a killed try": {{"shard_attempt=70&exit_code=137", junitOf("A"), "failure 1/0"}, {"shard_attempt=70&name=b", cut, "failure 2/0"},
			{"shard_attempt=75", junitOf("A"), "success 3/0"}, {"shard_attempt=70&name=b", cut, "success 3/0 unchanged"}},
		"all skipped":         {{"", skipped, "unfinished 0/0"}, {"", junitOf("B"), "success 1/0"}},
		"skipped and vouched": {{"result=success", skipped, "success 0/0"}},
		"no tests":            {{"", junitOf(), "unfinished 0/0"}},
	} {
		for i, step := range steps {
			status, body := post("new/uploads?job=unit&build="+strings.ReplaceAll(name, " ", "-")+"&"+step.query, step.body)
			var reply Uploaded
			err := json.Unmarshal([]byte(body), &reply)
			got := fmt.Sprintf("%s %d/%d", reply.Run.Result, reply.Run.Passed, reply.Run.Failed)
			if !reply.Changed {
				got += " unchanged"
			}
			if status != http.StatusOK || err != nil || got != step.want {
				t.Errorf("%s, step %d: got %q, want %q: %s", name, i+1, got, step.want, body)
			}
		}
	}
}

func TestALaterUploadKeepsWhatTheFirstSaid(t *testing.T) {
	_, post := uploadServer(t)
	post("p/uploads?job=unit&build=1&started=2025-03-20T10:00:00Z&branch=main&pull=4:abc,5", junitOf("A"))
	_, body := post("p/uploads?job=unit&build=1&repo=o/r", junitOf("B"))
	for _, part := range []string{`"started":"2025-03-20T10:00:00Z"`, `"kind":"presubmit"`, `"pulls":[4,5]`, `"branch":"main"`, `"repo":"o/r"`} {
		if !strings.Contains(body, part) {
			t.Errorf("%s is missing from %s", part, body)
		}
	}
}

func TestOnlyItsSenderKnowsWhenARunEnded(t *testing.T) {
	_, post := uploadServer(t)
	began := time.Now().Add(-3 * time.Hour).UTC().Truncate(time.Second)
	at := func(minutes time.Duration) string { return began.Add(minutes * time.Minute).Format(time.RFC3339) }
	for _, step := range []struct{ query, test, want string }{
		{"started=" + at(0), "A", "null"},
		{"finished=" + at(5), "A", `"` + at(5) + `"`},
		{"finished=" + at(60), "A", `"` + at(5) + `"`},
		{"shard=2&finished=" + at(9), "B", `"` + at(9) + `"`},
		{"shard=3&finished=" + at(7), "C", `"` + at(9) + `"`},
	} {
		if _, reply := post("p/uploads?job=unit&build=1&"+step.query, junitOf(step.test)); !strings.Contains(reply, `"finished":`+step.want) {
			t.Errorf("%s: got %s, want finished %s", step.query, reply, step.want)
		}
	}
}

func TestARefusedUploadStoresNothing(t *testing.T) {
	st, post := uploadServer(t)
	storetest.Must(st.NewSimulatedProject(t.Context(), "demo"))
	for _, test := range []struct {
		path, body string
		status     int
		want       string
	}{
		{"demo/uploads?job=a&build=1", junitOf("A"), 409, "simulated"},
		{"a%20b/uploads?job=a&build=1", junitOf("A"), 422, "no name for a project"},
		{"p/uploads?job=a", junitOf("A"), 422, "query.build"},
		{"p/uploads?job=a&build=1&url=javascript:x", junitOf("A"), 422, "query.url"},
		{"p/uploads?job=a&build=1&pull=x", junitOf("A"), 422, "query.pull"},
		{"p/uploads?job=a&build=1&started=2025-03-20T10:00:00Z&finished=2025-03-20T09:00:00Z", junitOf("A"), 422, "before the start"},
		{"p/uploads?job=a&build=1", "hello", 422, "not a test report"},
		{"p/uploads?job=a&build=1", string(githubtest.Zip(map[string]string{"a.txt": "hello"})), 422, "holds no test report"},
	} {
		if status, body := post(test.path, test.body); status != test.status || !strings.Contains(body, test.want) {
			t.Errorf("%s: got %d %s", test.path, status, body)
		}
	}
	if projects := storetest.Must(st.Projects(t.Context())); len(projects) != 1 {
		t.Errorf("got %v", projects)
	}
}

func TestUploadBodiesPastALimitOrCutOff(t *testing.T) {
	limits := uploadLimits{bytes: 1000, files: 2, attempts: 3, text: 40}
	part := "--b\r\nContent-Disposition: form-data; name=file; filename=a.xml\r\n\r\n" + junitOf("A") + "\r\n"
	padded := junitOf("A") + strings.Repeat(" ", 2000)
	for _, test := range []struct {
		content string
		body    uploadBody
		status  int
		want    string
	}{
		{"", uploadBody{length: 1001}, 413, "1,000 bytes"},
		{padded, uploadBody{}, 413, "1,000 bytes"},
		{gzipped(padded), uploadBody{encoding: "gzip"}, 413, "1,000 bytes"},
		{junitOf("A", "B", "C", "D"), uploadBody{}, 413, "3 attempts"},
		{junitOf("A!", "B!", "C!"), uploadBody{}, 413, "failure text"},
		{part + part + part + "--b--", uploadBody{contentType: "multipart/form-data; boundary=b"}, 413, "2 files"},
		{gzipped(strings.Repeat("<testsuite>", 1001)), uploadBody{name: "deep.xml"}, 413, "deep.xml: elements nest deeper"},
		{gzipped(gzipped(gzipped(gzipped(junitOf("A"))))), uploadBody{}, 413, "3 layers"},
		{part + part, uploadBody{contentType: "multipart/form-data; boundary=b"}, 400, "nothing was stored"},
		{gzipped(junitOf("A"))[:30], uploadBody{encoding: "gzip"}, 400, "nothing was stored"},
		{"", uploadBody{encoding: "br"}, 415, "gzip"},
	} {
		test.body.content = strings.NewReader(test.content)
		_, _, err := test.body.read(limits)
		if refusal, ok := errors.AsType[huma.StatusError](err); !ok || refusal.GetStatus() != test.status || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %d with %q", err, test.status, test.want)
		}
	}
}
