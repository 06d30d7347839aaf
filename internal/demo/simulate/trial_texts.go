package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var vocabulary = strings.Fields(`volume lease journal quota watcher cache replica zone owner ledger segment header token route socket
	schema cursor shard bucket policy queue index batch frame mount claim export digest window signal worker`)

// phrase gives each number its own words.
func phrase(n, words int) string {
	var parts []string
	for range words {
		parts, n = append(parts, vocabulary[n%len(vocabulary)]), n/len(vocabulary)
	}
	return strings.Join(parts, " ")
}

// distinctFailure words a cause at random, with a duration and an address that vary each time.
func distinctFailure(seed uint64) func(*rand.Rand) string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	place := fmt.Sprintf("%s_test.go:%d", pick(vocabulary...), 20+random.IntN(400))
	message := fmt.Sprintf("cannot %s the %s: the %s %s", pick("open", "renew", "compact", "publish", "drain", "resolve", "seal", "rotate"),
		phrase(random.IntN(1<<20), 2), phrase(random.IntN(1<<20), 2),
		pick("is stale", "was revoked", "has no parent", "is out of order", "does not decode", "is still locked", "was left unset", "exceeds its limit"))
	return func(random *rand.Rand) string {
		return fmt.Sprintf("%s: %s (after %d.%03ds, at %s)", place, message, random.IntN(90), random.IntN(1000), pointer(random))
	}
}

// oneWordOff is another fault at the same place: its text has one word replaced or added.
func oneWordOff(text func(*rand.Rand) string, seed uint64) func(*rand.Rand) string {
	return func(random *rand.Rand) string {
		fixed, words := rand.New(rand.NewPCG(seed, 0)), strings.Fields(text(random))
		// Every text of distinctFailure has this many words after its place.
		at, word := 1+fixed.IntN(10), []string{"not", "wrong", "mirror", "spare", "outer", "legacy", "remote", "empty"}[fixed.IntN(8)]
		return strings.Join(slices.Replace(words, at, at+fixed.IntN(2), word), " ")
	}
}

// onRandomNode adds a name that no mask knows.
func onRandomNode(text func(*rand.Rand) string) func(*rand.Rand) string {
	return func(random *rand.Rand) string {
		return text(random) + " on " + strings.ReplaceAll(phrase(random.IntN(1<<20), 2), " ", "-")
	}
}

func genericFailure(*rand.Rand) string { return "timed out waiting for the condition" }
