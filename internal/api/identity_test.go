package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func (c *client) histories(query string) (lines []string) {
	for _, t := range all[api.Test](c, "tests?"+query) {
		lines = append(lines, fmt.Sprintf("%s@%s %s %d/%d %s %s", t.Job, orDash(t.Branch), t.Name, t.Failures, t.Runs, t.State, orDash(t.LastGoodBuild)))
	}
	slices.Sort(lines)
	return lines
}

func TestJobRulesJoinHistoriesAndCanBeUndone(t *testing.T) {
	old, upgrade := hourly("e2e (v1.30)", 6, "TestA="+green(20)+"FF"), hourly("upgrade-1.2", 0, "TestA=...")
	old[3].Attempts, old[3].Run.Result, old[3].Log = nil, ci.Failure, "no cluster came up"
	for i := range upgrade {
		upgrade[i].Run.Branch = ""
	}
	c := newClient(t, slices.Concat(old, hourly("e2e (v1.31)", 4, "TestA=FF"), upgrade))
	before := c.histories("q=")
	// It remembers ids from before the rules.
	writer := rundb.NewWriter(c.st, c.project.ID)
	save := func(build simulate.Build, id string) {
		build.Run.Build = id
		storetest.Must(writer.Save(t.Context(), []*ci.Delivery{build.Delivery()}))
		storetest.Deliver(t, c.st, c.project)
	}
	save(hourly("e2e (v1.31)", 3, "TestA=F")[0], "3")
	const rules = `job_rules: [{match: 'e2e \(v[\d.]+\)', name: e2e}, {match: 'upgrade-(.*)', branch: 'release-$1'}]`
	for range 2 {
		c.configure(rules)
		wantLines(t, c.histories("q="), asItIs, "e2e@main Overall 1/25 passing -", "e2e@main TestA 5/24 broken 20", "upgrade-1.2@release-1.2 TestA 0/3 passing -")
	}
	save(hourly("e2e (v1.31)", 2, "TestA=F")[0], "4")
	save(hourly("e2e (v1.32)", 1, "TestA=F")[0], "1")
	wantLines(t, c.histories("q=TestA&job=e2e+(v1.30)"), asItIs, "e2e@main TestA 7/26 broken 20")

	c.configure("")
	for job, builds := range map[string][]string{"e2e (v1.31)": {"3", "4"}, "e2e (v1.32)": {"1"}} {
		if err := sourcedb.Memory(c.st, sourcedb.Source{ProjectID: c.project.ID}).ChangeBuilds(t.Context(), job, sourcestate.Changes{Withdrawn: builds}); err != nil {
			t.Fatal(err)
		}
	}
	storetest.Deliver(t, c.st, c.project)
	wantLines(t, c.histories("q="), asItIs, before...)
	wantLines(t, c.histories("job=e2e"), asItIs)
}

func TestAliasesJoinTestsWhetherStoredOrNew(t *testing.T) {
	absent := func(runs int) string { return strings.Repeat("-", runs) }
	builds := hourly("unit", 0, "TestOld="+green(20)+"FF"+absent(3), "TestOld/sub="+green(22)+absent(3), "TestUnchanged="+green(25),
		"TestRenamed="+absent(22)+"FFF", "TestRenamed/sub="+absent(22)+green(3))
	for name, storedFirst := range map[string]int{"before any run": 0, "before the rename": 10, "after the rename": 24} {
		t.Run(name, func(t *testing.T) {
			c := newClient(t, builds[:storedFirst])
			for range 2 {
				wantLines(t, c.configure(`test_aliases: [{name: TestOld, new_name: TestBetween}, {name: TestBetween, new_name: TestRenamed}]`), asItIs)
			}
			storetest.Load(t, c.st, c.project, builds[storedFirst:])
			// A further report rebuilds an old run from its stored sets.
			again := builds[0].Delivery()
			again.Fingerprint, again.Reports = "more", []ci.Report{{Path: "empty.xml"}}
			storetest.Deliver(t, c.st, c.project, again)
			wantLines(t, c.histories("q="), asItIs, "unit@main TestRenamed 5/25 broken 20", "unit@main TestRenamed/sub 0/25 passing -", "unit@main TestUnchanged 0/25 passing -")
			wantLines(t, get[api.Drift[api.StoppedTest]](c, "stopped-tests").Items, func(s api.StoppedTest) string { return s.Name })
		})
	}
}

func TestAnAliasKeepsEachDurationWithItsTest(t *testing.T) {
	builds := hourly("unit", 0, "TestOld="+green(20)+strings.Repeat("-", 20), "TestOther="+green(40), "TestNew="+strings.Repeat("-", 20)+green(20))
	for _, build := range builds[20:] {
		build.Attempts[1].Duration = time.Minute
	}
	c := newClient(t, builds)
	c.configure(`test_aliases: [{name: TestOld, new_name: TestNew}]`)
	wantLines(t, get[api.Drift[api.SlowerTest]](c, "slower-tests").Items, slowerLine, "TestNew 7000 to 60000 from 21")
}

func TestAnAliasLeavesTestsOfOneRunApart(t *testing.T) {
	c := newClient(t, hourly("unit", 0, "TestOld=...", "TestNew=..."))
	if notes := c.configure(`test_aliases: [{name: TestOld, new_name: TestNew}]`); len(notes) != 1 || !strings.Contains(notes[0], `"TestOld"`) {
		t.Errorf("the notes are %q", notes)
	}
	wantLines(t, c.histories("q="), asItIs, "unit@main TestNew 0/3 passing -", "unit@main TestOld 0/3 passing -")
}
