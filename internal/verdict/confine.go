package verdict

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/text/words"
)

// A cause is called confined when it would spare so many runs by chance less than once in a hundred.
const confinedBeyond = 0.01

// Spread is how often a cause struck in one job on one branch.
type Spread struct {
	Job, Branch string
	// Runs executed a test that the cause hits somewhere, and Struck of them show it.
	Runs, Struck int
}

// Confinement says to which branch, platform or jobs a cause keeps, or is empty if nothing shows that it does.
func Confinement(spread []Spread) string {
	var hit, spared []Spread
	var struck, hitRuns, sparedRuns int
	for _, place := range spread {
		if place.Struck > 0 {
			hit, struck, hitRuns = append(hit, place), struck+place.Struck, hitRuns+place.Runs
		} else {
			spared, sparedRuns = append(spared, place), sparedRuns+place.Runs
		}
	}
	// The chance that runs struck at random would all fall in these places, for each way to choose such places.
	chance := float64(struck)*math.Log(float64(hitRuns)/float64(hitRuns+sparedRuns)) + logChoose(len(spread), len(hit))
	if len(hit) == 0 || len(spared) == 0 || chance > math.Log(confinedBeyond) {
		return ""
	}
	where := words.Count(len(hit), "job")
	if branch := distinguishing(hit, spared, func(s Spread) []string { return []string{s.Branch} }); branch != "" {
		where = "branch " + branch
	} else if len(hit) == 1 {
		where = "job " + hit[0].Job
	} else if word := distinguishing(hit, spared, jobWords); word != "" {
		where = fmt.Sprintf("the jobs with %q in their names", word)
	}
	return fmt.Sprintf("It is confined to %s: it struck %s of %s there, and none of %s elsewhere.",
		where, words.Number(struck), words.Count(hitRuns, "run"), words.Number(sparedRuns))
}

// distinguishing returns a trait that every place hit has, and no place spared.
func distinguishing(hit, spared []Spread, traits func(Spread) []string) string {
	for _, trait := range traits(hit[0]) {
		has := func(s Spread) bool { return slices.Contains(traits(s), trait) }
		if !slices.ContainsFunc(spared, has) && !slices.ContainsFunc(hit, func(s Spread) bool { return !has(s) }) {
			return trait
		}
	}
	return ""
}

// jobWords keeps versions such as 3.11 whole.
func jobWords(s Spread) []string {
	return strings.FieldsFunc(s.Job, func(r rune) bool { return r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func logChoose(n, k int) (sum float64) {
	for i := range k {
		sum += math.Log(float64(n-i) / float64(i+1))
	}
	return sum
}
