package cluster

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func randomOf(rng *rand.Rand, alphabet string, length int) string {
	out := make([]byte, length)
	for i := range out {
		out[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(out)
}

// noises make what varies between runs, by name.
var noises = func() map[string]func(*rand.Rand) string {
	const hexDigits, suffixLetters = "0123456789abcdef", "bcdfghjklmnpqrstvwxz2456789"
	at := func(layout string) func(*rand.Rand) string {
		return func(r *rand.Rand) string { return time.Unix(r.Int64N(2e9), r.Int64N(1e9)).UTC().Format(layout) }
	}
	return map[string]func(*rand.Rand) string{
		"TIME": at(time.RFC3339Nano), "GOTIME": at("2006-01-02 15:04:05.999999999 -0700 MST"), "STAMP": at(time.StampMilli), "DATE": at(time.RFC1123),
		"KLOG":     at("0102 15:04:05.000000"),
		"DURATION": func(r *rand.Rand) string { return time.Duration(1 + r.Int64N(1<<(1+r.IntN(44)))).String() },
		"COUNT":    func(r *rand.Rand) string { return fmt.Sprint(r.IntN(1 << r.IntN(24))) },
		"ADDRESS": func(r *rand.Rand) string {
			return fmt.Sprintf("10.%d.%d.%d:%d", r.IntN(256), r.IntN(256), r.IntN(256), r.IntN(65536))
		},
		"SIXADDR": func(r *rand.Rand) string {
			return fmt.Sprintf("[fd00:%x::%x]:%d", r.IntN(65536), r.IntN(65536), r.IntN(65536))
		},
		"POINTER": func(r *rand.Rand) string { return "0xc0" + randomOf(r, hexDigits, 8) },
		"COMMIT":  func(r *rand.Rand) string { return randomOf(r, hexDigits, 7+r.IntN(34)) },
		"UUID": func(r *rand.Rand) string {
			h := randomOf(r, hexDigits, 32)
			return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
		},
		"POD": func(r *rand.Rand) string {
			return "web-" + randomOf(r, suffixLetters, 9+r.IntN(2)) + "-" + randomOf(r, suffixLetters, 5)
		},
		"TEMP": func(r *rand.Rand) string { return "/tmp/tmp" + randomOf(r, "abcdefghijklmnopqrstuvwxyz0123456789_", 8) },
	}
}()

var noiseName = regexp.MustCompile(`\$[A-Z]{2,}`)

func withNoise(rng *rand.Rand, form string) string {
	return noiseName.ReplaceAllStringFunc(form, func(name string) string { return noises[name[1:]](rng) })
}

// noisyForms have a WORDS where one cause differs from another.
var noisyForms = []string{
	"--- FAIL: TestSync ($DURATION)\n    sync_test.go:$COUNT: WORDS: pod $POD on $ADDRESS not ready after $DURATION (uid $UUID)",
	"I$KLOG $COUNT a.go:$COUNT] tick\nE$KLOG $COUNT b.go:$COUNT] WORDS: commit $COMMIT is missing from $TEMP/repo.git since $GOTIME",
	"panic: WORDS [$COUNT] with length $COUNT\n\ngoroutine $COUNT [running]:\nexample.com/shop.(*Cart).Add($POINTER)\n\t/src/cart.go:$COUNT +$POINTER",
	"[FAILED] $STAMP: WORDS\nUnexpected error:\n    <*net.OpError | $POINTER>: \n    dial tcp $SIXADDR: i/o timeout\n    {\n        Port: $COUNT,\n    }\noccurred\nIn [It] at: /src/e2e/net.go:$COUNT",
	"java.io.IOException: WORDS lease $UUID expired on $DATE\n\tat com.example.Lease.renew(Lease.java:$COUNT)\n\tat com.example.Lease$$Lambda/$POINTER.run(Unknown Source)" + strings.Repeat("\n\tat org.junit.runners.ParentRunner.run(ParentRunner.java:$COUNT)", 30),
	"Traceback (most recent call last):\n  File \"$TEMP/shop/feed.py\", line $COUNT, in load\n    parse(x)\nValueError: WORDS in <Feed object at $POINTER> at $TIME",
	`{"level":"error","ts":"$TIME","msg":"WORDS","error":"$COUNT of $COUNT shards lag by $DURATION","trace":"$COMMIT"}`,
}

func TestNoiseDoesNotChangeASignature(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, form := range noisyForms {
		form = strings.Replace(form, "WORDS", "replica sync stalled", 1)
		first := Sign("TestSync", withNoise(rng, form))
		for range 1000 {
			text := withNoise(rng, form)
			if s := Sign("TestSync", text); s.Hash != first.Hash {
				t.Fatalf("%s\ngives\n%s\nand not\n%s", text, s.Pattern, first.Pattern)
			}
		}
	}
}

// randomFailures draws from a vocabulary of the given size. A small one gives many near matches.
func randomFailures(rng *rand.Rand, count, vocabulary int) []failure {
	failures := make([]failure, count)
	for i := range failures {
		words := "step " + word(rng.IntN(vocabulary)) + " '" + word(rng.IntN(vocabulary)) + "' " + word(rng.IntN(vocabulary))
		text := withNoise(rng, strings.Replace(noisyForms[rng.IntN(len(noisyForms))], "WORDS", words, 1))
		if rng.IntN(10) == 0 {
			text = genericTexts[rng.IntN(len(genericTexts))]
		}
		failures[i] = failure{fmt.Sprintf("com.example.%sTest %s[%d]", word(rng.IntN(vocabulary)), word(rng.IntN(vocabulary)), rng.IntN(2)), text}
	}
	return failures
}

func TestARestartChangesNoPlacement(t *testing.T) {
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 2))
		steady, restarted := NewIndex(), NewIndex()
		type stored struct {
			failure
			leader Hash
		}
		var log []stored
		joined := 0
		for _, f := range randomFailures(rng, 600, 3+int(seed)) {
			if rng.IntN(100) == 0 {
				restarted = NewIndex()
				for _, entry := range log {
					restarted.Restore(Sign(entry.test, entry.text), entry.leader)
				}
			}
			s := Sign(f.test, f.text)
			_, known := steady.Find(s.Hash)
			want := steady.Place(s)
			if diff := cmp.Diff(want, restarted.Place(s)); diff != "" {
				t.Fatalf("seed %d: %s", seed, diff)
			}
			if !known {
				log = append(log, stored{f, want.Leader})
				joined += bonus(1, want.Leader != s.Hash)
			}
		}
		for _, entry := range log {
			if got := steady.Place(Sign(entry.test, entry.text)).Leader; got != entry.leader {
				t.Fatalf("seed %d: later failures moved %q", seed, entry.text)
			}
		}
		if joined < 50 {
			t.Fatalf("seed %d: only %d near matches, too few to test", seed, joined)
		}
	}
}

func TestSigningDependsOnNothingSignedBeforeOrMeanwhile(t *testing.T) {
	failures := randomFailures(rand.New(rand.NewPCG(3, 3)), 300, 50)
	for _, c := range formatCases(t) {
		failures = append(failures, failure{c.test, c.text})
	}
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			for _, f := range failures {
				var fresh Signer
				fresh.Read(f.test, f.text)
				if diff := cmp.Diff(fresh.Signature(), Sign(f.test, f.text), cmp.AllowUnexported(Signature{}, features{}, facts{}), cmp.Comparer(func(a, b []term) bool { return fmt.Sprint(a) == fmt.Sprint(b) })); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
	running.Wait()
}

// Stored hashes and the markers in filed issues outlive a release. If this test fails, raise Version.
func TestHashesOfThisVersionStayTheSame(t *testing.T) {
	var all []byte
	for _, c := range formatCases(t) {
		all = append(all, HashOf(c.test, c.text).String()[:2]...)
	}
	if got, want := fmt.Sprint(Version, " ", string(all)), "2 be6631f2197d639c5049b270f957100c6ba168df2be34f555b0ee952e6c696"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// mangled returns lines of the cases, cut at random and spliced, as truncating tools and interleaved output leave them.
func mangled(rng *rand.Rand, cases []formatCase) string {
	var text strings.Builder
	for range 1 + rng.IntN(4) {
		lines := strings.Split(cases[rng.IntN(len(cases))].text, "\n")
		for _, line := range lines[rng.IntN(len(lines)):] {
			switch rng.IntN(8) {
			case 0:
				line = line[:rng.IntN(len(line)+1)]
			case 1:
				line = line[rng.IntN(len(line)+1):]
			}
			if text.WriteString(line + "\n"); rng.IntN(12) == 0 {
				break
			}
		}
	}
	return text.String()
}

func TestMangledTextsAreSignedWithinBounds(t *testing.T) {
	rng, cases := rand.New(rand.NewPCG(4, 4)), formatCases(t)
	for range 5000 {
		test := cases[rng.IntN(len(cases))].test
		checkBounds(t, test[rng.IntN(len(test)):], mangled(rng, cases))
	}
}
