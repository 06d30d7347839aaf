package web

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/store/historydb"
)

var march = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

func TestBarsStandOnTheirDay(t *testing.T) {
	scope := historydb.Scope{From: march.Add(9 * time.Hour), To: march.Add(3*day + time.Hour)}
	got := failureChart(scope, []historydb.Day{{Day: march.Add(2 * day), Failures: 30, Flaked: 10}}, chartColumns, march.Add(2*day+time.Hour))
	want := []drawnColumn{{Label: "Mon 3 Mar: 30 failures, 10 also passed", X: "50%", Width: "25%",
		Bars: []bar{{"failed", "53%", "50%", "19%", "50%"}, {"flaked", "53%", "25%", "19%", "25%"}}}}
	if diff := cmp.Diff(want, got.Columns); diff != "" || got.YTicks[2].Label != "40" || *got.Onset != (tick{"50%", "began 3 Mar 01:00"}) {
		t.Errorf("top %s, onset %v\n%s", got.YTicks[2].Label, got.Onset, diff)
	}
}

func TestALongWindowPutsSeveralDaysInAColumn(t *testing.T) {
	got := failureChart(historydb.Scope{From: march, To: march.Add(31 * day)}, []historydb.Day{{Day: march, Failures: 1}, {Day: march.Add(day), Failures: 2}}, sparkColumns, time.Time{})
	if len(got.Columns) != 1 || got.Columns[0].Label != "2 days from 1 Mar 2025: 3 failures" || got.Onset != nil {
		t.Errorf("%+v", got)
	}
}

func TestMarkdownKeepsHTMLAsTextAndLoadsNothing(t *testing.T) {
	for text, want := range map[string]string{
		"## Why\n<script>alert(1)</script>":                     "<p class=\"title\">Why</p><p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"a <b onclick=x> <!-- hint --> b":                       "<p>a &lt;b onclick=x&gt;  b</p>",
		"![shot](https://example.com/a.png)":                    `<p><a rel="nofollow" href="https://example.com/a.png">image shot</a></p>`,
		"[x](javascript:alert(1)) [y](/p/default/clusters/1/x)": "<p>x y</p>",
		"<javascript:alert(1)>":                                 `<p><a href="">javascript:alert(1)</a></p>`,
	} {
		if got := strings.TrimSpace(string(markdown(text, 1000))); got != want {
			t.Errorf("%q gives\n%s, want\n%s", text, got, want)
		}
	}
}
