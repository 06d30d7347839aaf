package similar_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/triage/similar"
)

// tracker numbers the issues from 1, an hour apart, and wraps each body in one template.
func tracker(texts ...string) (issues []similar.Issue) {
	for i, text := range texts {
		title, body, _ := strings.Cut(text, "|")
		issues = append(issues, similar.Issue{Number: i + 1, Title: title, Created: time.Unix(int64(1e9+3600*i), 0),
			Body: "### What happened?\n<!-- Describe symptoms -->\n" + body + "\nPlease attach logs, versions and screenshots.\n- [x] Searched " + fmt.Sprint(i) + "\n/kind bug"})
	}
	return issues
}

var orchard = tracker("Ladder wobbles|A rung is loose", "NullPointerException in PearPicker|Picking crashes at dawn", "Cider tastes sour|Barrel seven",
	"Gate squeaks|Hinges need oil", "Wasps everywhere|Nest under roof", "Pear picker crashed|It throws NullPointerException", "Frost warning|Cover saplings")

func TestOnlyEarlierIssuesWithOwnWordsInCommonMatch(t *testing.T) {
	x := similar.Build(orchard)
	found := x.Find(orchard[5], nil, 5, 0)
	if len(found) != 1 || found[0].Number != 2 || found[0].Score < similar.Likely {
		t.Fatalf("the crash matches %+v", found)
	}
	if reasons := strings.Join(x.Reasons(orchard[5], orchard[1], found[0]), " "); !strings.Contains(reasons, "NullPointerException") || strings.Contains(reasons, "logs") {
		t.Errorf("the reasons are %q", reasons)
	}
	for _, issue := range []similar.Issue{orchard[1], orchard[6]} {
		if found := x.Find(issue, nil, 5, 0); len(found) > 0 {
			t.Errorf("%q matches %+v", issue.Title, found)
		}
	}
}

func TestSharedFactsCountByKindAndRarity(t *testing.T) {
	x := similar.Build(orchard)
	found := x.Find(orchard[6], []similar.Shared{
		{Number: 1, Kind: "cluster", Name: "EOF", Ours: 1, Theirs: 1, Uses: 1}, {Number: 2, Kind: "test", Name: "TestA", Ours: 2, Theirs: 1, Uses: 1},
		{Number: 3, Kind: "test", Name: "SetUp", Ours: 2, Theirs: 1, Uses: 40}, {Number: 4, Kind: "job", Name: "unit", Ours: 1, Theirs: 1, Uses: 40},
	}, 3, 0)
	if len(found) != 3 || found[0].Number != 1 || found[1].Number != 2 || found[2].Number != 3 || found[0].Score < similar.Likely || found[1].Score >= similar.Likely {
		t.Errorf("found %+v", found)
	}
}

func TestUpdateReplacesAText(t *testing.T) {
	x, edited := similar.Build(orchard), orchard[1]
	edited.Title, edited.Body = "Frost warning", "Cover saplings"
	if !x.Update([]similar.Issue{edited}) {
		t.Fatal("one change is declined")
	}
	if crash, frost := x.Find(orchard[5], nil, 5, 0), x.Find(orchard[6], nil, 5, 0); len(crash) != 0 || len(frost) != 1 || frost[0].Text < 0.99 {
		t.Errorf("the crash matches %+v, and the frost %+v", crash, frost)
	}
	if x.Update(orchard) {
		t.Error("the index takes in as many changes as it has issues")
	}
}

func TestALeastScoreOnlyLeavesMatchesOut(t *testing.T) {
	issues := tracker("Pear picker crashes|At dawn", "Pear picker is slow|At dusk", "Picker crashes|In the rain at dawn", "Pear tastes sour|Barrel seven", "Pear picker crashes at dawn|In the rain")
	x := similar.Build(issues)
	all := x.Find(issues[4], nil, 5, 0)
	if len(all) != 4 {
		t.Fatalf("found %+v", all)
	}
	for i, match := range all {
		if found := x.Find(issues[4], nil, 5, match.Score); !reflect.DeepEqual(found, all[:i+1]) {
			t.Errorf("from %v on it found %+v, want %+v", match.Score, found, all[:i+1])
		}
	}
}
