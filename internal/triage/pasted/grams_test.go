package pasted

import (
	"math/rand/v2"
	"testing"
)

func TestProbesMissNoSharedGram(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "aaaab1"[random.IntN(6)]
		}
		return string(letters)
	}
	shared := 0
	for range 2000 {
		paste, others := NewText(text(16+random.IntN(30))), []string{lettersOf(text(random.IntN(60))), lettersOf(text(random.IntN(20)))}
		probed := paste.shareIn(others)
		paste.probes = nil
		if whole := paste.shareIn(others); probed != whole {
			t.Fatalf("%q in %q: the share is %v with probes, and %v without", paste.folded, others, probed, whole)
		} else if whole > 0 {
			shared++
		}
	}
	if shared < 200 {
		t.Errorf("only %d texts shared a gram", shared)
	}
}
