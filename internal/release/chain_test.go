package release

import (
	"fmt"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/triage"
)

func TestAFixIsFollowedOnEachBranch(t *testing.T) {
	ago := func(days int) time.Time { return noon.AddDate(0, 0, -days) }
	failing := []triage.Trace{{Last: noon, State: ci.Broken, Onset: ago(9), LastRun: noon}}
	mended := []triage.Trace{{Last: ago(6), State: ci.Passing, Mended: true, LastRun: noon}}
	fix := Pull{Number: 1, Base: "main", State: Merged, Merged: ago(5)}
	asking := func(p Pull, branch string) Pull { p.Requests = []Request{{Branch: branch}}; return p }
	backport := func(state PullState, merged time.Time) []Carrier {
		return []Carrier{{Pull{Number: 2, Base: "release-1.1", State: state, Merged: merged}, ByTitle}}
	}
	traces := func(main, branch []triage.Trace) map[string][]triage.Trace {
		return map[string][]triage.Trace{"": main, "release-1.1": branch, "feature": failing}
	}
	for name, c := range map[string]struct {
		Facts
		want string
	}{
		"still failing":          {Facts{Original: fix, Traces: traces(mended, failing)}, "main true stopped [] [];release-1.1 false happening [] [still_failing];"},
		"no fix after all":       {Facts{Original: fix, Traces: traces(failing, failing)}, "main true returned [] [];release-1.1 false happening [] [];"},
		"not merged yet":         {Facts{Original: Pull{Number: 1, Base: "main", State: Open}, Traces: traces(failing, failing)}, "main false happening [] [];release-1.1 false happening [] [];"},
		"backported in vain":     {Facts{Original: fix, Backports: backport(Merged, ago(4)), Traces: traces(mended, failing)}, "main true stopped [] [];release-1.1 true returned [] [];"},
		"backported just now":    {Facts{Original: fix, Backports: backport(Merged, noon), Traces: traces(mended, failing)}, "main true stopped [] [];release-1.1 true unclear [] [];"},
		"asked for in few words": {Facts{Original: asking(fix, "v1.1"), Backports: backport(Open, time.Time{})}, "main true  [] [];release-1.1 false  [] [requested];"},
		"asked for and made":     {Facts{Original: asking(fix, ""), Backports: backport(Merged, noon)}, "main true  [] [];release-1.1 true  [] [];"},
		"asked for nowhere":      {Facts{Original: asking(fix, "")}, "main true  [] []; false  [] [requested];"},
		"abandoned":              {Facts{Original: asking(Pull{Number: 1, Base: "main", State: Closed}, "1.1")}, "main false  [] [];release-1.1 false  [] [];"},
		"cut after the fix":      {Facts{Original: asking(fix, "1.1"), Shipments: []Shipment{{Version: "v1.1.0", Pull: 1}}}, "main true  [v1.1.0] [];release-1.1 true  [] [];"},
		"listed under its original's number": {Facts{Original: asking(fix, "1.1"), Shipments: []Shipment{{Version: "v1.2.0", Pull: 1}, {Version: "v1.1.3", Pull: 1}, {Version: "1.1.3"}, {Version: Unreleased}}},
			"main true  [v1.2.0] [];release-1.1 true  [v1.1.3] [];"},
	} {
		c.Newest, c.Branches = noon, []string{"main", "release-1.1"}
		got := ""
		for _, b := range Follow(c.Facts) {
			var versions []string
			for _, s := range b.Releases {
				versions = append(versions, s.Version)
			}
			got += fmt.Sprintf("%s %v %s %v %v;", b.Name, b.Has, b.Course, versions, b.Missing)
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
