package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
)

func TestUploadsAndChecksAtOnceLoseNothing(t *testing.T) {
	const senders, builds = 4, 5
	c := newClient(t, nil)
	var sending sync.WaitGroup
	for job := range senders {
		sending.Go(func() {
			for build := range builds {
				run := fmt.Sprintf("job=unit-%d&build=%d", job, build)
				report := `<testsuite name="s"><testcase name="a"/><testcase name="b"><failure>the ledger is closed</failure></testcase></testsuite>`
				for _, reply := range []*httptest.ResponseRecorder{c.send(http.MethodPost, "uploads?"+run, report), c.send(http.MethodGet, "check?"+run, ""), c.send(http.MethodGet, "clusters", "")} {
					if reply.Code != http.StatusOK {
						t.Errorf("%s: %d %s", run, reply.Code, reply.Body)
					}
				}
			}
		})
	}
	sending.Wait()
	wantLines(t, all[api.Cluster](c, "clusters"), func(c api.Cluster) string { return fmt.Sprint(c.Failures, " in ", c.Jobs) }, "20 in 4")
}
