package group

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// saying is windowOf, with a generic text for the first clusters.
func saying(text string, count int, strips ...string) Window {
	w := windowOf(strips...)
	for i := range count {
		w.Clusters[i].SetGeneric(text, "", "")
	}
	return w
}

func TestSlowRunsAreOneGroupWhicheverTestsTheyStrike(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 4))
		runs, tests := 6+random.IntN(60), []int{55, 80, 500, 5000}[random.IntN(4)]
		// Bursts with another text must share clusters.
		text := "Test timed out after 30000ms"
		if tests < 100 && runs >= 10 && random.IntN(2) == 0 {
			text = "Failed"
		}
		slow, struck := random.Perm(runs)[:1+random.IntN(4)], map[int][]int{}
		for i := range slow {
			if seed%2 == 0 {
				slow[i] = runs - 1 - i
			}
			for _, test := range random.Perm(tests)[:50] {
				struck[test] = append(struck[test], slow[i])
			}
		}
		var strips []string
		for _, own := range struck {
			strips = append(strips, stripOf(runs, func(run int) bool { return slices.Contains(own, run) }))
		}
		groups := Find(saying(text, len(strips), slices.Concat(strips, noise(random, runs))...))
		if len(groups) == 0 || len(groups[0].Clusters) < len(strips) || groups[0].Clusters[len(strips)-1] != int64(len(strips)) {
			t.Errorf("seed %d: %d clusters that say %q in the runs %v give %q", seed, len(strips), text, slow, membersOf(groups))
		}
	}
}

func TestTimeOutsWithACauseOfTheirOwnStayOutOfSlowRuns(t *testing.T) {
	const otherSlowRun, calm = "...............F..............", ".............................."
	for _, c := range []struct {
		name, want string
		timeOuts   int
		strips     []string
	}{
		{"two breakages", "1-7 8-14", 14, append(times(7, broken), times(7, "...FFF........................")...)},
		{"two sets of flakes", "1-7 8-14", 14, append(times(7, "..F......F...................."), times(7, ".....F.......F................")...)},
		{"a breakage that begins in a slow run", "1-20 21-27", 27, append(times(20, slowRun), times(7, "..........FFFFFFFFFFFFFFFFFFFF")...)},
		{"a test that also times out by itself", "1-20", 21, slices.Concat(times(10, slowRun), times(10, otherSlowRun), []string{"..F.......F..........F........"})},
		{"jobs that share no test", "1-10 11-20", 20, append(times(10, slowRun+" "+calm), times(10, calm+" "+otherSlowRun)...)},
		{"jobs that share one", "1-21", 21, slices.Concat(times(10, slowRun+" "+calm), times(10, calm+" "+otherSlowRun), []string{slowRun + " " + otherSlowRun})},
		{"a burst with another text", "1-10 11-20", 10, append(times(10, slowRun), times(10, otherSlowRun)...)},
	} {
		if got := membersOf(Find(saying("context deadline exceeded", c.timeOuts, c.strips...))); got != c.want {
			t.Errorf("%s: the groups are %q, want %q", c.name, got, c.want)
		}
	}
}

func TestUnrelatedGenericFailuresAreRarelyGrouped(t *testing.T) {
	const histories = 1000
	wrong := 0
	for seed := range uint64(histories) {
		random := rand.New(rand.NewPCG(seed, 1))
		w := windowOf(noise(random, 20+random.IntN(200))...)
		for i := range w.Clusters {
			w.Clusters[i].SetGeneric([]string{"Failed", "timed out"}[seed%2], "", "")
		}
		wrong += min(1, len(Find(w)))
	}
	if t.Logf("%d of %d histories have a group", wrong, histories); wrong > histories/100 {
		t.Fail()
	}
}
