package pasted_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/triage/pasted"
)

// BenchmarkLargeProject searches 10,000 failures of 3 kB with the same frames, and 100,000 tests.
func BenchmarkLargeProject(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) string {
		all := make([]string, n)
		for i := range all {
			for range 3 {
				all[i] += string("bdgklmnprst"[random.IntN(11)]) + string("aeiou"[random.IntN(5)])
			}
		}
		return strings.Join(all, " ")
	}
	frames := strings.Repeat("\n\tat org.junit.runners.ParentRunner.runChildren(ParentRunner.java:288)", 40)
	var failures []pasted.Failure
	var tests []pasted.Test
	var text string
	for i := range 100_000 {
		tests = append(tests, pasted.Test{ID: int32(i), Suite: fmt.Sprint("com.shop.carttest", i/20), Name: "test_" + words(1)})
		if i%10 == 0 {
			text = "java.lang.IllegalStateException: " + words(8) + frames
			failures = append(failures, pasted.NewFailure(int64(i), tests[i].Name, text, text))
		}
	}
	names := pasted.NewNames(tests)
	for name, text := range map[string]string{"line": text[:80], "failure": text, "megabyte": words(150_000) + "\n" + text} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pasted.Compare(pasted.NewText(text), failures, text)
				names.In(text)
			}
		})
	}
}
