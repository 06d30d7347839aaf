package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/util/pause"
)

// token is the one that every server is started with.
var token = rand.Text()

// client asks one server.
type client struct {
	ctx     context.Context
	address string
}

// refusal is an answer that is no success.
type refusal struct {
	status int
	words  string
}

func (r *refusal) Error() string { return r.words }

// lacks says whether the error is that of asking another commit for a route that came after it.
func (s *side) lacks(err error) bool {
	refused, is := errors.AsType[*refusal](err)
	return s.other && is && (refused.status == http.StatusNotFound || refused.status == http.StatusMethodNotAllowed)
}

// connections keeps a connection for each sender.
var connections = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}

func (c client) send(method, path string, body []byte) ([]byte, error) {
	return c.sendWith(http.Header{}, method, path, body)
}

func (c client) sendJSON(method, path string, value any) ([]byte, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return c.sendWith(http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}, method, path, body)
}

func (c client) sendWith(header http.Header, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(c.ctx, method, c.address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := connections.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK && reply.StatusCode != http.StatusCreated {
		err = &refusal{reply.StatusCode, fmt.Sprintf("%s answered %d: %.200s", path, reply.StatusCode, content)}
	}
	return content, err
}

// read gets an address, or calls the tool that it stands for.
func (c client) read(address string) ([]byte, error) {
	call, isCall := strings.CutPrefix(address, toolRoot)
	if !isCall {
		return c.send(http.MethodGet, address, nil)
	}
	tool, query, _ := strings.Cut(call, "?")
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, err
	}
	arguments := map[string]string{}
	for name := range values {
		arguments[name] = values.Get(name)
	}
	content, err := c.sendJSON(http.MethodPost, "/mcp", map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": map[string]any{"name": tool, "arguments": arguments}})
	if err == nil && (!bytes.Contains(content, []byte(`"result":`)) || bytes.Contains(content, []byte(`"isError":true`))) {
		err = fmt.Errorf("%s answered: %.300s", address, content)
	}
	return content, err
}

func (c client) getJSON(path string, into any) error {
	content, err := c.send(http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func (c client) storedRuns() (int, error) {
	var summary struct{ Runs int }
	err := c.getJSON(apiRoot+"summary", &summary)
	return summary.Runs, err
}

// awaitAnalysis waits until all that is stored has been clustered and judged.
func (c client) awaitAnalysis() error {
	for {
		metrics, err := c.send(http.MethodGet, "/metrics", nil)
		if err != nil || bytes.Contains(metrics, []byte(`flakeline_analysis_backlog{project="default"} 0`)) {
			return err
		}
		if err := pause.For(c.ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

const uploadPrefix = "upload-"

// upload is a request that is ready to be sent.
type upload struct {
	path    string
	report  []byte
	results int
}

func uploadOf(build simulate.Build) upload {
	run := build.Run
	query := url.Values{"job": {run.Job}, "build": {uploadPrefix + run.Build}, "kind": {string(run.Kind)}, "repo": {run.Repo}, "branch": {run.Branch},
		"prow": {fmt.Sprint(run.Prow)}, "commit": {run.Commit}, "started": {run.Started.Format(time.RFC3339)}}
	if run.Kind == ci.Presubmit {
		query.Set("pull", fmt.Sprint(run.Pulls[0].Number, ":", run.Pulls[0].Head))
	}
	return upload{apiRoot + "uploads?" + query.Encode(), simulate.JUnit(build.Attempts), len(build.Attempts)}
}

func (c client) upload(u upload) (run int64, err error) {
	content, err := c.send(http.MethodPost, u.path, u.report)
	if err != nil {
		return 0, err
	}
	var uploaded struct{ Run struct{ ID int64 } }
	err = json.Unmarshal(content, &uploaded)
	return uploaded.Run.ID, err
}

// readVerdict asks for the clusters and blame of a run's failures, and for the state of the first.
func (c client) readVerdict(run int64, job string) error {
	var failures struct {
		Items []struct {
			TestID  int32 `json:"test_id"`
			Cluster *int64
			Blame   string
		}
	}
	if err := c.getJSON(fmt.Sprint(apiRoot, "runs/", run, "/failures"), &failures); err != nil {
		return err
	}
	for _, failure := range failures.Items {
		if failure.Cluster == nil || failure.Blame == "" {
			return fmt.Errorf("run %d has a failure with no cluster or blame", run)
		}
	}
	if len(failures.Items) == 0 {
		return fmt.Errorf("run %d lists none of its failures", run)
	}
	_, err := c.send(http.MethodGet, fmt.Sprint(apiRoot, "tests/", failures.Items[0].TestID, "?job=", job), nil)
	return err
}
