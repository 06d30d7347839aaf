package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

func TestMergeRenameAndSplit(t *testing.T) {
	c := newClient(t, simulate.Demo(end).Builds()[:169])
	clusters := all[api.Cluster](c, "clusters?limit=10")
	first, second := fmt.Sprint("clusters/", clusters[0].ID), fmt.Sprint("clusters/", clusters[1].ID)
	hash := all[api.Signature](c, second+"/signatures?limit=1")[0].Hash

	merged := call[api.ClusterDetail](c, http.MethodPost, first+"/merge", fmt.Sprintf(`{"clusters": [%d]}`, clusters[1].ID))
	wantEqual(t, merged.Failures, clusters[0].Failures+clusters[1].Failures)
	call[api.ClusterDetail](c, http.MethodPatch, second, `{"title": "Both"}`)
	if got := get[api.ClusterDetail](c, second); got.ID != merged.ID || got.Title != "Both" {
		t.Errorf("the old id leads to %+v", got.Cluster)
	}
	split := call[api.ClusterDetail](c, http.MethodPost, first+"/split", fmt.Sprintf(`{"signatures": [%q]}`, hash))
	wantEqual(t, fmt.Sprint(split.Failures, split.Title), fmt.Sprint(clusters[1].Failures, clusters[1].Title))
}

func TestARuleDoesWhatItsPreviewShowed(t *testing.T) {
	c := newClient(t, simulate.Demo(end).Builds())
	preview := get[api.Preview](c, "rule-preview?text=denied+the+request&job=*-arm64")
	wantEqual(t, []int{preview.Failures, preview.Runs, preview.Tests, preview.Jobs, len(preview.Clusters)}, []int{18, 9, 2, 1, 1})

	rule := call[api.Rule](c, http.MethodPut, "rules/arm", `{"text": "denied the request", "job": "*-arm64", "infrastructure": true, "issue": "o/r#9"}`)
	claimed := get[api.ClusterDetail](c, fmt.Sprint("clusters/", rule.ClaimsFor))
	if claimed.Failures != 18 || !claimed.Infrastructure || claimed.Issues[0].Number != 9 || !strings.Contains(claimed.Examples[0].ClusterReason, "arm") {
		t.Errorf("got %+v", claimed.Cluster)
	}
	broken := func() int { return len(all[api.Test](c, "tests?state="+string(ci.Broken))) }
	wantEqual(t, broken(), 2)
	wantEqual(t, call[api.List[api.Rule]](c, http.MethodDelete, "rules/arm", "").Items, []api.Rule{})
	wantEqual(t, broken(), 4)
}

func TestWrongEditsNameTheirField(t *testing.T) {
	c := newClient(t, simulate.Demo(end).Builds()[:20])
	only := all[api.Signature](c, "clusters/1/signatures?limit=1")[0].Hash
	for request, want := range map[string]string{
		`GET rule-preview?text=(`:                                "422 query.text",
		`PUT rules/a {}`:                                         "422 at least one",
		`PUT rules/a {"job": "*", "cluster": 99}`:                "422 no cluster 99",
		`PUT rules/a {"job": "*", "issue": "12"}`:                "422 body.issue",
		`DELETE rules/a`:                                         "404 nothing",
		`POST clusters/1/merge {"clusters": [99]}`:               "422 no cluster 99",
		`POST clusters/1/split {"signatures": ["ab"]}`:           "422 body.signatures",
		`POST clusters/1/split {"signatures": ["` + only + `"]}`: "422 empty",
		`PATCH clusters/99 {"title": "a"}`:                       "404 nothing",
	} {
		parts := append(strings.SplitN(request, " ", 3), "")
		reply := c.send(parts[0], parts[1], parts[2])
		if status, part, _ := strings.Cut(want, " "); fmt.Sprint(reply.Code) != status || !strings.Contains(reply.Body.String(), part) {
			t.Errorf("%s answered %d %s, want %s", request, reply.Code, reply.Body, want)
		}
	}
}
