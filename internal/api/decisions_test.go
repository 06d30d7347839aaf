package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

func TestConflictsAreListedAndAMergeIsUndone(t *testing.T) {
	c := newClient(t, simulate.Demo(end).Builds()[:169])
	clusters := all[api.Cluster](c, "clusters?limit=10")
	kept, gone := fmt.Sprint("clusters/", clusters[0].ID), fmt.Sprint("clusters/", clusters[1].ID)
	err := c.st.ChangeResults(t.Context(), c.project.ID, func(tx pgx.Tx) error {
		return clusterdb.Decide(t.Context(), tx, c.project.ID, []int64{clusters[0].ID}, func(d *curation.Decisions) { d.Review = curation.Approved })
	})
	if err != nil {
		t.Fatal(err)
	}
	call[api.ClusterDetail](c, http.MethodPut, gone+"/mute", `{"until": "2999-01-01T00:00:00Z"}`)
	refused := func(method, path, body, part string) {
		t.Helper()
		if reply := c.send(method, path, body); reply.Code != http.StatusConflict || !strings.Contains(reply.Body.String(), part) {
			t.Errorf("%s %s answered %d %s", method, path, reply.Code, reply.Body)
		}
	}
	refused(http.MethodPost, kept+"/merge", fmt.Sprintf(`{"clusters": [%d]}`, clusters[1].ID), `"location":"decisions.approval"`)
	refused(http.MethodPut, "rules/all", `{"job": "*"}`, "no issue until 2999-01-01")
	refused(http.MethodPost, gone+"/unmerge", "", "not merged")

	call[api.ClusterDetail](c, http.MethodPost, kept+"/merge", fmt.Sprintf(`{"clusters": [%d], "accept_conflicts": true}`, clusters[1].ID))
	both := get[api.ClusterDecisions](c, gone+"/decisions")
	wantEqual(t, fmt.Sprintln(both.ID, both.MutedUntil.Year(), *both.Review, both.Merged[0].ID), fmt.Sprintln(clusters[0].ID, 2999, "mixed", clusters[1].ID))
	back := call[api.ClusterDetail](c, http.MethodPost, gone+"/unmerge", "")
	wantEqual(t, fmt.Sprintln(back.ID, back.Title, back.Failures, back.MutedUntil.Year()), fmt.Sprintln(clusters[1].ID, clusters[1].Title, clusters[1].Failures, 2999))
	wantEqual(t, get[api.ClusterDecisions](c, kept+"/decisions"), api.ClusterDecisions{ID: clusters[0].ID, Review: new("approved"), Merged: []api.MergedCluster{}})

	call[api.Rule](c, http.MethodPost, "rules", `{"name": "disk", "text": "no space left"}`)
	refused(http.MethodPost, "rules", `{"name": "disk", "text": "other"}`, "already has a rule")
	wantEqual(t, get[api.List[api.Rule]](c, "rules").Items[0].Text, "no space left")
}

func TestASuggestedRuleMatchesItsClusterAndNoOther(t *testing.T) {
	c := newClient(t, simulate.Demo(end).Builds())
	for _, cluster := range all[api.Cluster](c, "clusters?limit=100") {
		path := fmt.Sprint("clusters/", cluster.ID)
		call[api.ClusterDetail](c, http.MethodPatch, path, `{"title": "Renamed"}`)
		rule := get[api.RuleTerms](c, path+"/rule-suggestion")
		preview := get[api.Preview](c, "rule-preview?"+url.Values{"text": {rule.Text}, "test": {rule.Test}, "job": {rule.Job}, "all": {"true"}}.Encode())
		if preview.Failures != cluster.Failures || len(preview.Clusters) != 1 || preview.Clusters[0].ID != rule.Cluster {
			t.Errorf("%+v, from %d failures of %q, matches %+v", rule, cluster.Failures, cluster.Title, preview.Clusters)
		}
	}
}
