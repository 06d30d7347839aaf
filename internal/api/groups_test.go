package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

func TestGroupsAndPeoplesWordOnThem(t *testing.T) {
	c := newClient(t, nil)
	storetest.Deliver(t, c.st, c.project, storetest.TwoGroups(end)...)
	evidence := func(query string) []string {
		return lists.Map(get[api.List[api.ClusterGroup]](c, "groups?"+query).Items, func(g api.ClusterGroup) string { return g.Evidence })
	}
	const seven = "All 7 began in build 18 of unit, and failed together in %d of the %[1]d runs in which any of them failed."
	wantEqual(t, evidence(""), []string{"All 50 failed in the same run, and in no other.", fmt.Sprintf(seven, 12)})
	wantEqual(t, evidence("from="+end.Add(-5*time.Hour).Format(time.RFC3339)), []string{fmt.Sprintf(seven, 6)})

	broken := get[api.List[api.ClusterGroup]](c, "groups").Items[1]
	sizes := map[int64]int{}
	for _, cluster := range all[api.Cluster](c, "clusters?limit=20") {
		if cluster.GroupID != nil {
			sizes[*cluster.GroupID]++
		}
	}
	wantEqual(t, []int{len(sizes), sizes[broken.ID], len(all[api.Cluster](c, "clusters?"))}, []int{2, 7, 58})
	wantEqual(t, *all[api.Cluster](c, "clusters?test=TestCase3")[0].GroupID, broken.ID)

	member, other := fmt.Sprint("clusters/", broken.Clusters[2]), fmt.Sprint("clusters/", broken.Clusters[3])
	standing := func(path string) string {
		d := get[api.ClusterDetail](c, path)
		if d.Group == nil {
			return fmt.Sprint("alone ", d.Apart)
		}
		return fmt.Sprint(len(d.Group.Clusters), " ", d.Apart)
	}
	call[api.ClusterDetail](c, http.MethodPut, member+"/apart", `{"apart": true}`)
	wantEqual(t, []string{standing(member), standing(other)}, []string{"alone true", "6 false"})
	call[api.ClusterDetail](c, http.MethodPost, other+"/merge", fmt.Sprintf(`{"clusters": [%d]}`, broken.Clusters[2]))
	wantEqual(t, standing(other), "alone true")
	call[api.ClusterDetail](c, http.MethodPost, member+"/unmerge", "")
	wantEqual(t, []string{standing(member), standing(other)}, []string{"alone true", "6 false"})
	call[api.ClusterDetail](c, http.MethodPut, member+"/apart", `{"apart": false}`)
	wantEqual(t, standing(member), "7 false")
	wantEqual(t, c.send(http.MethodPut, "clusters/999/apart", `{"apart": true}`).Code, http.StatusNotFound)
}

func TestBareTestsOfOneSuiteThatNeverPassedAreAGroup(t *testing.T) {
	c := newClient(t, nil)
	for build := range 4 {
		storetest.Deliver(t, c.st, c.project, storetest.BareRun(build, end.Add(time.Duration(build-4)*time.Hour), func(test int) bool { return test < 7 }))
	}
	groups := get[api.List[api.ClusterGroup]](c, "groups").Items
	wantEqual(t, lists.Map(groups, func(g api.ClusterGroup) string { return g.Evidence }), []string{"All 7 failed together in 4 of the 4 runs in which any of them failed."})
}

func TestSlowRunsThatShareNoTestAreAGroup(t *testing.T) {
	c := newClient(t, nil)
	for build := range 12 {
		delivery := storetest.BareRun(build, end.Add(time.Duration(build-12)*time.Hour), func(test int) bool { return build%4 == 3 && test/20 == build/4 })
		for i, attempt := range delivery.Reports[0].Attempts {
			delivery.Reports[0].Attempts[i].Text = strings.Replace(attempt.Text, "Failed", "timed out waiting for the condition", 1)
		}
		storetest.Deliver(t, c.st, c.project, delivery)
	}
	groups := get[api.List[api.ClusterGroup]](c, "groups").Items
	wantEqual(t, lists.Map(groups, func(g api.ClusterGroup) string { return g.Evidence }), []string{"Between them, these 60 failed in 3 runs, up to 20 of them at once."})
}

func TestFactorsOfUploadedShards(t *testing.T) {
	c := newClient(t, nil)
	// Both shards run all tests. Each failing test has a factor of its own.
	for build := range 24 {
		for shard, name := range []string{"sqlite", "postgres"} {
			runner, cases := (build+shard)%3, ""
			for _, test := range []struct {
				name    string
				fails   bool
				seconds int
			}{{"saves", shard == 1 && build%4 != 0, 2}, {"loads", runner == 2, 60}} {
				if test.fails {
					cases += fmt.Sprintf(`<testcase name=%q time="%d"><failure>Failed</failure></testcase>`, test.name, test.seconds)
				} else {
					cases += fmt.Sprintf(`<testcase name=%q time="2.%d"/>`, test.name, 100+2*build+shard)
				}
			}
			call[api.Uploaded](c, http.MethodPost, fmt.Sprintf("uploads?job=unit&name=junit.xml&build=%d&shard=%s&runner=agent-%d&platform=linux/%s&started=%s", build, name, runner,
				[]string{"amd64", "amd64", "arm64"}[runner], end.Add(time.Duration(build-24)*time.Minute).Format(time.RFC3339)), "<testsuite>"+cases+"</testsuite>")
		}
	}
	found := map[string]string{}
	for _, cluster := range all[api.Cluster](c, "clusters?") {
		d := get[api.ClusterDetail](c, fmt.Sprint("clusters/", cluster.ID))
		found[d.Hits[0].Name] = strings.Join(lists.Map(d.Factors, func(f api.Factor) string { return f.Text }), " ")
	}
	wantEqual(t, found, map[string]string{
		"saves": "It struck 18 of the 24 runs in shard postgres, and none of 24 others.",
		"loads": "It struck 16 of the 16 runs on the runner agent-2, and none of 32 others. It struck 16 of the 16 runs on ARM, and none of 32 others. " +
			"16 of 16 failures came after about 1 min, as at a time limit. Of 8 runs that passed, none took as long.",
	})
}
