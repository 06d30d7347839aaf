package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// token is the one that every server is started with.
var token = rand.Text()

// client asks one server.
type client struct {
	ctx     context.Context
	address string
}

// refusal is an answer other than 200.
type refusal struct {
	status int
	words  string
}

func (r *refusal) Error() string { return r.words }

func (c client) send(method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(c.ctx, method, c.address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = &refusal{reply.StatusCode, fmt.Sprintf("%s answered %d: %.200s", path, reply.StatusCode, content)}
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

// upload returns when the build was acknowledged, and when its failures had their clusters and blame, and the first its state.
func (c client) upload(build simulate.Build) (acknowledged, judged time.Duration, err error) {
	run, report := build.Run, simulate.JUnit(build.Attempts)
	query := url.Values{"job": {run.Job}, "build": {"upload-" + run.Build}, "kind": {string(run.Kind)}, "repo": {run.Repo}, "branch": {run.Branch},
		"commit": {run.Commit}, "started": {run.Started.Format(time.RFC3339)}}
	if run.Kind == ci.Presubmit {
		query.Set("pull", fmt.Sprint(run.Pulls[0].Number, ":", run.Pulls[0].Head))
	}
	began := time.Now()
	content, err := c.send(http.MethodPost, apiRoot+"uploads?"+query.Encode(), report)
	if acknowledged = time.Since(began); err != nil {
		return 0, 0, err
	}
	var uploaded struct{ Run struct{ ID int64 } }
	if err := json.Unmarshal(content, &uploaded); err != nil {
		return 0, 0, err
	}
	var failures struct {
		Items []struct {
			TestID  int32 `json:"test_id"`
			Cluster *int64
			Blame   string
		}
	}
	if err := c.getJSON(fmt.Sprint(apiRoot, "runs/", uploaded.Run.ID, "/failures"), &failures); err != nil {
		return 0, 0, err
	}
	for _, failure := range failures.Items {
		if failure.Cluster == nil || failure.Blame == "" {
			return 0, 0, fmt.Errorf("run %d has a failure with no cluster or blame", uploaded.Run.ID)
		}
	}
	if len(failures.Items) == 0 {
		return 0, 0, fmt.Errorf("run %d lists none of its failures", uploaded.Run.ID)
	}
	_, err = c.send(http.MethodGet, fmt.Sprint(apiRoot, "tests/", failures.Items[0].TestID, "?job=", run.Job), nil)
	return acknowledged, time.Since(began), err
}
