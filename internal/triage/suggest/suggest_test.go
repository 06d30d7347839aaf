package suggest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/triage/suggest"
)

// examples are bugs and features of two areas, by turns.
func examples(repo string, count int) (list []suggest.Example) {
	for i := range count {
		kind, area := [][2]string{{"bug", "crashes"}, {"feature", "wanted"}}[i%2], []string{"ladder", "barrel"}[i/2%2]
		list = append(list, suggest.Example{Repo: repo, Title: fmt.Sprint(area, " ", kind[1], " x", i), Labels: []string{kind[0], "area/" + area, "needs-triage"}})
	}
	return list
}

func TestSuggestsEachGroupWithItsWords(t *testing.T) {
	var sure []string
	for _, s := range suggest.Train(examples("a", 60), nil).Suggest("The barrel crashed", "") {
		if s.Confidence > 0.5 {
			sure = append(sure, s.Name+" "+s.Words[0])
		}
	}
	if slices.Sort(sure); !slices.Equal(sure, []string{"area/barrel barrel", "bug crashed"}) {
		t.Errorf("suggested %q", sure)
	}
}

func TestTooFewExamplesUnlessPooled(t *testing.T) {
	if got := suggest.Train(examples("a", 12), nil).Suggest("ladder crashes", ""); got != nil {
		t.Errorf("12 examples give %v", got)
	}
	if got := suggest.Train(nil, examples("b", 60)).Suggest("ladder crashes", ""); got != nil {
		t.Errorf("another repository alone gives %v", got)
	}
	if got := suggest.Train(examples("a", 12), examples("b", 60)).Suggest("ladder crashes", ""); len(got) < 2 {
		t.Errorf("pooled examples give %v", got)
	}
}

func TestAccuracyIsOfTheNewestUnseen(t *testing.T) {
	own := examples("a", 100)
	for i := range own[:20] { // Only a model that had seen these could get their kind right.
		own[i].Labels[0] = []string{"feature", "bug"}[i%2]
	}
	accuracies := suggest.Train(own, nil).Accuracies()
	if len(accuracies) != 4 {
		t.Fatal(accuracies)
	}
	for _, a := range accuracies {
		if want := map[suggest.Group]float64{suggest.Kind: 0, suggest.Area: 1}[a.Group]; a.Tested != 20 || a.Examples != 50 || a.F1() != want {
			t.Errorf("%+v, want an F1 of %v", a, want)
		}
	}
}

func TestGroupOf(t *testing.T) {
	for label, want := range map[string]suggest.Group{"kind/flake": suggest.Kind, "Type: Bug": suggest.Kind, "🐛 bug": suggest.Kind, "sig/release": suggest.SIG,
		"area/release-eng": suggest.Area, "Wallet": suggest.Area, "good first issue": "", "priority/backlog": "", "lifecycle/stale": "", "TF 2.4": ""} {
		if got := suggest.GroupOf(label); got != want {
			t.Errorf("%s is in %q, want %q", label, got, want)
		}
	}
}
