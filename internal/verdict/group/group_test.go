package group

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// windowOf takes a strip for each cluster, whose id is its place from 1. F failed, a dot passed, and a dash did not run. A space parts jobs.
func windowOf(strips ...string) Window {
	var w Window
	for job, runs := range strings.Fields(strips[0]) {
		w.Jobs = append(w.Jobs, slices.Repeat([]int32{int32(job)}, len(runs))...)
	}
	var kept []string
	for i, strip := range strips {
		strip = strings.ReplaceAll(strip, " ", "")
		c := Cluster{ID: int64(i + 1)}
		for run, result := range strip {
			if result != 'F' {
				continue
			}
			if len(c.Failed) == 0 || w.Jobs[c.Failed[len(c.Failed)-1]] != w.Jobs[run] {
				c.Onsets = append(c.Onsets, Onset{RunID: int64(run + 1), Seen: run > 0 && w.Jobs[run-1] == w.Jobs[run]})
			}
			c.Failed = append(c.Failed, int32(run))
		}
		if c.Failed != nil {
			w.Clusters, kept = append(w.Clusters, c), append(kept, strip)
		}
	}
	w.Ran = func(cluster int, run int32) bool { return kept[cluster][run] != '-' }
	return w
}

func times(n int, strip string) []string { return slices.Repeat([]string{strip}, n) }

func membersOf(groups []Group) string {
	var all []string
	for _, g := range groups {
		if last := g.Clusters[len(g.Clusters)-1]; int(last-g.ID()) == len(g.Clusters)-1 {
			all = append(all, fmt.Sprint(g.ID(), "-", last))
		} else {
			all = append(all, fmt.Sprint(g.Clusters))
		}
	}
	return strings.Join(all, " ")
}

const (
	broken  = "..................FFFFFFFFFFFF"
	slowRun = "..........F..................."
)

func TestFind(t *testing.T) {
	for _, c := range []struct {
		name, want string
		strips     []string
	}{
		{"seven break at once", "1-7", times(7, broken)},
		{"two break at once", "1-2", times(2, broken)},
		{"two break at once in a short history", "", times(2, "....FFFF")},
		{"seven do", "1-7", times(7, "...FFF")},
		{"seven have always failed", "", times(7, "FFFFFFFFFFFF")},
		{"a stray miss, a stray failure, and a pass in the newest run", "1-7", append(times(4, broken),
			"..................FFFFF.FFFFFF", "....F.............FFFFFFFFFFFF", "..................FFFFFFFFFFF.")},
		{"one has flaked before", "1-7", append(times(6, broken), "...F.......F......FFFFFFFFFFFF")},
		{"breakages that overlap", "", []string{broken, ".................FFFFFFFFFFFFF", "...................FFFFFFFFFFF"}},
		{"one is mended first", "1-6", append(times(6, broken), "..................FFFFFFFFFF..")},
		{"they end a run apart", "", []string{"........FFFFFFFFFFFFFFF.......", "........FFFFFFFFFFFFFFFF......"}},
		{"half are mended", "1-4 5-8", append(times(4, broken), times(4, "..................FFFFFF......")...)},
		{"a breakage among flakes", "1-3", append(times(3, broken), "..F....F..........F.....F.....", "F...F.....F.......FF......F...", "..................F...........")},
		{"a slow run", "1-50", append(times(50, slowRun), "..F.......F.....F........F....", ".....F....F..F.......F........")},
		{"a breakage that begins in a slow run", "1-50 51-53", append(times(50, slowRun), times(3, "..........FFFFFFFFFFFFFFFFFFFF")...)},
		{"two fail once in one run", "", times(2, slowRun)},
		{"slow runs that strike a different choice each time", "1-24", slices.Concat(times(6, "...F......F.........F........."), times(5, "...F......F..................."),
			times(5, "..........F.........F........."), times(5, "...F................F........."), times(3, slowRun))},
		{"flakes that meet only in outages", "1-30", append(times(30, "...F......F.........F........."), "...F......F.....F...F.F.....F.",
			"F..F...F..F.........F....F....")},
		{"flakes that always fail together", "1-2", times(2, "..F....F...F......F.....F..F..")},
		{"two sets of flakes that meet in one run", "1-6 7-12", append(times(6, "..F....F...F......F..........."), times(6, "....F......F...F........F.....")...)},
		{"a noisy cluster joins no others", "", []string{"..F....F...F..................", "..F....F...F...F....F....F....", "...............F....F....F...."}},
		{"a test that one job lacks", "1-3", append(times(2, broken+" "+broken), broken+" "+strings.Repeat("-", 30))},
		{"a test that passes in one job", "1-4", append(times(4, broken+" "+broken), broken+" "+strings.Repeat(".", 30))},
		{"tests that run only now and then", "", times(2, "-----.-----F-----F-----F-----F")},
		{"one commit in several jobs is one coincidence", "", times(2, "....FFFF ....FFFF ....FFFF")},
	} {
		if got := membersOf(Find(windowOf(c.strips...))); got != c.want {
			t.Errorf("%s: the groups are %q, want %q", c.name, got, c.want)
		}
	}
}

func TestBreakagesOlderThanTheWindowGoByTheirOnsets(t *testing.T) {
	w := windowOf(times(7, "FFFFFFFFFFFF")...)
	for i := range w.Clusters {
		w.Clusters[i].Onsets = []Onset{{RunID: int64(100 + i/5*i), Seen: true}}
	}
	if groups := Find(w); membersOf(groups) != "1-5" || groups[0].Began.RunID != 100 {
		t.Errorf("the groups are %+v", groups)
	}
}

func TestTestsThatNeverPassedGoByTheirSuiteIfTheySayNothing(t *testing.T) {
	w := windowOf(times(19, "FFFF")...)
	for i, suite := range []string{"cart", "cart", "cart", "cart", "till", "till", "", "", "", "shop.tax.RateTest", "shop.tax.ZoneTest", "shop.tax.VatTest$Nested",
		"Disk adds a file", "Disk when full refuses a file", "Disk drops a file", "example.com/m/web"} {
		w.Clusters[i].SetGeneric("Failed", suite, "a file")
	}
	if got := membersOf(Find(w)); got != "1-4 7-9 10-12 13-15" {
		t.Errorf("the groups are %q", got)
	}
}

func TestFlakesThatSayNothingFollowAGroup(t *testing.T) {
	const all = "..F...F.F..F...F..F..........."
	w := saying("Failed", 9, append(times(5, all), "..F...F....F......F...........", "......F.F......F..F...........",
		"..F...F...............F....F..", "........F.....................", "..F...F.F..F..................")...)
	if got := membersOf(Find(w)); got != "1-7" {
		t.Errorf("the groups are %q", got)
	}
}

func TestEvidence(t *testing.T) {
	for want, strips := range map[string][]string{
		"All 7 began in build 19, and failed together in 12 of the 12 runs in which any of them failed.": times(7, broken),
		"All 3 failed together in 12 of the 13 runs in which any of them failed.":                        append(times(2, broken), "....F.............FFFFFFFFFFFF"),
		"Both began in build 19, and failed together in 12 of the 12 runs in which any of them failed, as far as their tests ran together.": {
			broken + " ..FF", broken + " ----"},
		"Both failed together in 6 of the 6 runs in which any of them failed.": times(2, "..F....F...F......F.....F..F.."),
		"All 50 failed in the same run, and in no other.":                      times(50, slowRun),
		"Between them, these 30 failed in 2 runs, up to 20 of them at once.": slices.Concat(times(10, slowRun),
			times(10, "..........F.........F........."), times(10, "....................F.........")),
	} {
		groups := Find(windowOf(strips...))
		if len(groups) != 1 || groups[0].EvidenceWith(fmt.Sprint(groups[0].Began.RunID)) != want {
			t.Errorf("got %+v, want %q", groups, want)
		}
	}
}

// noise is unrelated failures of one job: flakes of any rate, breakages and one-offs.
func noise(random *rand.Rand, runs int) (strips []string) {
	for range random.IntN(40) {
		rate := 0.3 * random.Float64() * random.Float64()
		strips = append(strips, stripOf(runs, func(int) bool { return random.Float64() < rate }))
	}
	for range random.IntN(6) {
		from, length := random.IntN(runs), 3+random.IntN(runs/2)
		strips = append(strips, stripOf(runs, func(run int) bool { return run >= from && run < from+length }))
	}
	for range 1 + random.IntN(runs) {
		at := random.IntN(runs)
		strips = append(strips, stripOf(runs, func(run int) bool { return run == at }))
	}
	return strips
}

func stripOf(runs int, fails func(run int) bool) string {
	strip := []byte(strings.Repeat(".", runs))
	for run := range strip {
		if fails(run) {
			strip[run] = 'F'
		}
	}
	return string(strip)
}

func TestUnrelatedFailuresAreRarelyGrouped(t *testing.T) {
	const histories = 1000
	wrong := 0
	for seed := range uint64(histories) {
		random := rand.New(rand.NewPCG(seed, 1))
		wrong += min(1, len(Find(windowOf(noise(random, 20+random.IntN(200))...))))
	}
	if t.Logf("%d of %d histories have a group", wrong, histories); wrong > histories/50 {
		t.Fail()
	}
}

func TestPlantedGroupsAreFound(t *testing.T) {
	const histories = 200
	for name, plant := range map[string]func(random *rand.Rand, runs int) []string{
		"a breakage of seven": func(random *rand.Rand, runs int) []string {
			from := 1 + random.IntN(runs-4)
			return times(7, stripOf(runs, func(run int) bool { return run >= from }))
		},
		"three flakes": func(random *rand.Rand, runs int) []string {
			bad := random.Perm(runs)[:6]
			return times(3, stripOf(runs, func(run int) bool { return slices.Contains(bad, run) }))
		},
		"slow runs that each strike most of 50": func(random *rand.Rand, runs int) (strips []string) {
			slow := random.Perm(runs)[:1+random.IntN(3)]
			for range 50 {
				strips = append(strips, stripOf(runs, func(run int) bool { return run == slow[0] || slices.Contains(slow, run) && random.IntN(5) > 0 }))
			}
			return strips
		},
	} {
		found := 0
		for seed := range uint64(histories) {
			random := rand.New(rand.NewPCG(seed, 2))
			runs := 20 + random.IntN(200)
			planted := plant(random, runs)
			groups := Find(windowOf(slices.Concat(planted, noise(random, runs))...))
			if len(groups) > 0 && len(groups[0].Clusters) >= len(planted) && groups[0].Clusters[len(planted)-1] == int64(len(planted)) {
				found++
			}
		}
		if t.Logf("%s: one whole group in %d of %d histories", name, found, histories); found < histories*95/100 {
			t.Fail()
		}
	}
}

// BenchmarkFind has runs in each of which half of all clusters fail, no two alike. The time should grow as their number does.
func BenchmarkFind(b *testing.B) {
	for _, clusters := range []int{2_000, 20_000} {
		random, strips := rand.New(rand.NewPCG(1, 3)), make([]string, clusters)
		for i := range strips {
			strips[i] = stripOf(200, func(run int) bool { return run%10 == 5 && random.IntN(2) == 0 })
		}
		w := windowOf(strips...)
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			for b.Loop() {
				Find(w)
			}
		})
	}
}
