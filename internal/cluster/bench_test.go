package cluster

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"
)

// baselineNoise is the usual way to mask: one regular expression over the whole text.
var baselineNoise = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ][\d:.]+Z?|0x[0-9a-f]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{7,}|-[a-z0-9]{5}\b|\d+`)

func BenchmarkSign(b *testing.B) {
	failures := randomFailures(rand.New(rand.NewPCG(1, 1)), 1000, 100)
	size := 0
	for _, f := range failures {
		size += len(f.text)
	}
	for _, c := range []struct {
		name string
		sign func(failure)
	}{
		{"HashOf", func(f failure) { HashOf(f.test, f.text) }},
		{"Sign", func(f failure) { Sign(f.test, f.text) }},
		{"baseline regexp", func(f failure) { baselineNoise.ReplaceAllString(f.text, "#") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(size / len(failures)))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				c.sign(failures[i%len(failures)])
			}
		})
	}
}

// BenchmarkPlace shows that the time to place a new signature hardly grows with the index, as that of all pairs does.
func BenchmarkPlace(b *testing.B) {
	signatures := make([]Signature, 100_000)
	for i, f := range randomFailures(rand.New(rand.NewPCG(1, 1)), len(signatures), 20_000) {
		signatures[i] = Sign(f.test, f.text)
	}
	run := func(name string, count int, place func([]Signature) int) {
		b.Run(fmt.Sprintf("%s/%d", name, count), func(b *testing.B) {
			clusters := 0
			for b.Loop() {
				clusters = place(signatures[:count])
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/signature")
			b.ReportMetric(float64(clusters), "clusters")
		})
	}
	for _, count := range []int{1000, 10_000, 100_000} {
		run("index", count, placeByIndex)
	}
	for _, count := range []int{1000, 10_000} {
		run("baseline all pairs", count, placeByAllPairs)
	}
}

func placeByIndex(signatures []Signature) int {
	index := NewIndex()
	for _, s := range signatures {
		index.Place(s)
	}
	return len(index.clusters)
}

func placeByAllPairs(signatures []Signature) int {
	var founders []*features
	for i := range signatures {
		t, found := &signatures[i].features, false
		for _, founder := range founders {
			if found = fitted.compare(t, founder).ground != noGround; found {
				break
			}
		}
		if !found {
			founders = append(founders, t)
		}
	}
	return len(founders)
}
