package simulate

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var Vocabulary = strings.Fields(`volume lease journal quota watcher cache replica zone owner ledger segment header token route socket
	schema cursor shard bucket policy queue index batch frame mount claim export digest window signal worker`)

// Phrase gives each number its own words.
func Phrase(n, words int) string {
	var parts []string
	for range words {
		parts, n = append(parts, Vocabulary[n%len(Vocabulary)]), n/len(Vocabulary)
	}
	return strings.Join(parts, " ")
}

// DistinctFailure words a cause at random, with a duration and an address that vary each time.
func DistinctFailure(seed uint64) func(*rand.Rand) string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	place := fmt.Sprintf("%s_test.go:%d", pick(Vocabulary...), 20+random.IntN(400))
	message := fmt.Sprintf("cannot %s the %s: the %s %s", pick("open", "renew", "compact", "publish", "drain", "resolve", "seal", "rotate"),
		Phrase(random.IntN(1<<20), 2), Phrase(random.IntN(1<<20), 2),
		pick("is stale", "was revoked", "has no parent", "is out of order", "does not decode", "is still locked", "was left unset", "exceeds its limit"))
	return func(random *rand.Rand) string {
		return fmt.Sprintf("%s: %s (after %d.%03ds, at %s)", place, message, random.IntN(90), random.IntN(1000), Pointer(random))
	}
}

// OnRandomNode adds a name that no mask knows.
func OnRandomNode(text func(*rand.Rand) string) func(*rand.Rand) string {
	return func(random *rand.Rand) string {
		return text(random) + " on " + strings.ReplaceAll(Phrase(random.IntN(1<<20), 2), " ", "-")
	}
}
