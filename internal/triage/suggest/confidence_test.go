package suggest_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/triage/suggest"
)

func confidence(m *suggest.Model, title, label string) float64 {
	for _, s := range m.Suggest(title, "") {
		if s.Name == label {
			return s.Confidence
		}
	}
	return 0
}

func wantSure(t *testing.T, m *suggest.Model, title string, want ...string) {
	t.Helper()
	got := m.Sure(ci.Issue{Title: title}, nil)
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("%q gets %q, want %q, from %+v", title, got, want, m.Suggest(title, ""))
	}
}

// rename replaces a label in some examples, or with an empty name takes it off.
func rename(some []suggest.Example, old, name string) {
	for i, e := range some {
		if at := slices.Index(e.Labels, old); at >= 0 && name == "" {
			some[i].Labels = slices.Delete(e.Labels, at, at+1)
		} else if at >= 0 {
			e.Labels[at] = name
		}
	}
}

func TestConfidenceCountsTheIssuesThatGetNoLabel(t *testing.T) {
	own := examples("a", 600)
	wantSure(t, suggest.Train(own, nil), "ladder crashes", "area/ladder", "bug")
	for i := range own {
		if i%3 > 0 { // Two issues of three get no kind.
			own[i].Labels = own[i].Labels[1:]
		}
	}
	m := suggest.Train(own, nil)
	if got := confidence(m, "ladder crashes", "bug"); math.Abs(got-1.0/3) > 0.1 {
		t.Errorf("a label that a third of such issues get has a confidence of %.2f", got)
	}
	wantSure(t, m, "ladder crashes", "area/ladder")
	if bug := m.Accuracies()[0]; bug.Name != "bug" || bug.Tested != 120 || bug.Shown != 60 || bug.ShownRight != 20 || bug.Trusted() {
		t.Errorf("the accuracy is %+v", bug)
	}
}

func TestIssuesThatAwaitTriageDoNotCountAgainstALabel(t *testing.T) {
	own := examples("a", 400)
	for i := range own {
		if own[i].Created = time.Unix(2e9, 0).Add(time.Duration(-5*i) * time.Hour); i < 30 {
			own[i].Labels = nil
		}
	}
	wantSure(t, suggest.Train(own, nil), "ladder crashes", "area/ladder", "bug")
}

func TestABacklogIsNoEvidenceAgainstALabel(t *testing.T) {
	for _, c := range []struct {
		name       string
		unlabelled func(i int) bool
		open, sure bool
	}{
		{"a backlog", func(i int) bool { return i < 400 }, true, true},
		{"a backlog that is being worked", func(i int) bool { return i < 400 && i%7 > 0 }, true, true},
		{"issues that were closed without a label", func(i int) bool { return i < 400 && i%7 > 0 }, false, false},
		{"a share that has always gone without", func(i int) bool { return i%3 == 0 }, true, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			own := examples("a", 1200)
			for i := range own {
				if own[i].Open = c.open; c.unlabelled(i) {
					own[i].Labels = []string{"needs-triage"}
				}
			}
			if m := suggest.Train(own, nil); c.sure {
				wantSure(t, m, "ladder crashes", "area/ladder", "bug")
			} else {
				wantSure(t, m, "ladder crashes")
			}
		})
	}
}

func TestALabelThatWentOutOfUseIsNotSure(t *testing.T) {
	own := examples("a", 3000)
	rename(own[:50], "bug", "") // Too few to spoil its precision over the 600 that are left out.
	wantSure(t, suggest.Train(own, nil), "ladder crashes", "area/ladder")
}

func TestARenamedLabelGivesWay(t *testing.T) {
	own := examples("a", 2000)
	rename(own[:600], "bug", "defect")
	m := suggest.Train(own, nil)
	if old, now := confidence(m, "ladder crashes", "bug"), confidence(m, "ladder crashes", "defect"); old > 0 || now < 0.5 {
		t.Errorf("the old name has %.2f, and the new one %.2f", old, now)
	}
}

func TestALabelWithoutATrialIsSuggestedButNotSure(t *testing.T) {
	own := examples("a", 300)
	for i := range 20 {
		own[2*i] = suggest.Example{Title: fmt.Sprint("wasps nest y", i), Labels: []string{"area/pests"}}
	}
	m := suggest.Train(own, nil)
	if confidence(m, "wasps nest", "area/pests") < suggest.WorthShowing {
		t.Errorf("suggested %+v", m.Suggest("wasps nest", ""))
	}
	wantSure(t, m, "wasps nest")
}

func TestHundredsOfLabelsAreLearnt(t *testing.T) {
	const areas = 200
	var own []suggest.Example
	for i := range 10 * areas {
		own = append(own, suggest.Example{Title: fmt.Sprintf("row%d needs water", i%areas), Labels: []string{fmt.Sprint("area/a", i%areas)}})
	}
	m := suggest.Train(own, nil)
	for area := range areas {
		if got := m.Suggest(fmt.Sprintf("row%d is dry", area), "")[0]; got.Name != fmt.Sprint("area/a", area) {
			t.Fatalf("row %d gets %+v", area, got)
		}
	}
}
