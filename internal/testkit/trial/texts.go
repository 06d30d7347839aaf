package trial

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// oneWordOff is another fault at the same place: its text has one word replaced or added.
func oneWordOff(text func(*rand.Rand) string, seed uint64) func(*rand.Rand) string {
	return func(random *rand.Rand) string {
		fixed, words := rand.New(rand.NewPCG(seed, 0)), strings.Fields(text(random))
		// Every text of simulate.DistinctFailure has this many words after its place.
		at, word := 1+fixed.IntN(10), []string{"not", "wrong", "mirror", "spare", "outer", "legacy", "remote", "empty"}[fixed.IntN(8)]
		return strings.Join(slices.Replace(words, at, at+fixed.IntN(2), word), " ")
	}
}

func genericFailure(*rand.Rand) string { return "timed out waiting for the condition" }
