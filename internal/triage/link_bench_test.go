package triage

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
)

var labelled = flag.String("labelled", "", "a JSON Lines file of failures with test, text and cause, oldest first")

// BenchmarkLinking pastes each cause's first failure into an issue, and links all failures to those
// issues. The baseline links a failure to the first issue that pastes its test.
func BenchmarkLinking(b *testing.B) {
	if *labelled == "" {
		b.Skip("give a file with -labelled")
	}
	rows, w := readLabelled(b), newWorld()
	var pasted []int
	for i, row := range rows {
		if w.fail("job", row.Test, row.Text, noon); !slices.ContainsFunc(rows[:i], func(r labelledFailure) bool { return r.Cause == row.Cause }) {
			pasted = append(pasted, i)
		}
	}
	links := map[int][]Link{}
	for b.Loop() {
		linker := NewLinker(w.Catalog)
		for _, i := range pasted {
			links[i] = w.linkWith(linker, ci.Issue{Title: "A test fails", Body: "Seen on a builder:\n\n````\n" + rows[i].Text + "\n````\n"}).Clusters
		}
	}
	sameTest := func(i, j int) bool {
		return cpuSuffix.ReplaceAllString(rows[i].Test, "$1") == cpuSuffix.ReplaceAllString(rows[j].Test, "$1")
	}
	alike := func(i, j int) bool { return sameTest(i, j) && w.Hits[i].Cluster == w.Hits[j].Cluster }
	linkOf := func(issue, failure int) (Link, bool) {
		at := slices.IndexFunc(links[issue], func(l Link) bool { return l.Cluster == w.Hits[failure].Cluster && l.Strength != Related })
		if at < 0 {
			return Link{}, false
		}
		return links[issue][at], true
	}
	methods := []struct {
		name   string
		issues func(failure int) []int
	}{
		{"Flakeline", func(failure int) []int {
			linked := slices.DeleteFunc(slices.Clone(pasted), func(issue int) bool { _, is := linkOf(issue, failure); return !is })
			slices.SortStableFunc(linked, func(a, b int) int {
				x, _ := linkOf(a, failure)
				y, _ := linkOf(b, failure)
				return strongerFirst(x, y)
			})
			return linked
		}},
		{"same test", func(failure int) []int {
			return slices.DeleteFunc(slices.Clone(pasted), func(issue int) bool { return !sameTest(issue, failure) })
		}},
	}
	for _, method := range methods {
		var first, linked, firstOfSame, wrong, wrongOfUnlike tally
		for i, row := range rows {
			isOwn := func(issue int) bool { return rows[issue].Cause == row.Cause }
			issues, own := method.issues(i), pasted[slices.IndexFunc(pasted, isOwn)]
			if own != i {
				first.add(len(issues) > 0 && issues[0] == own)
				if linked.add(slices.Contains(issues, own)); sameTest(i, own) {
					firstOfSame.add(len(issues) > 0 && issues[0] == own)
				}
			}
			others := slices.DeleteFunc(issues, isOwn)
			if wrong.add(len(others) > 0); !slices.ContainsFunc(pasted, func(issue int) bool { return !isOwn(issue) && alike(i, issue) }) {
				wrongOfUnlike.add(len(others) > 0)
			}
		}
		fmt.Printf("%s\n  later failures linked to their issue: %v; to it first: %v; first, where the test is the pasted one: %v\n", method.name, linked, first, firstOfSame)
		fmt.Printf("  linked wrongly with their issue left out: %v; where no other issue pastes the same test and cluster: %v\n", wrong, wrongOfUnlike)
	}
}

type tally struct{ hits, of int }

func (t *tally) add(hit bool) {
	if t.of++; hit {
		t.hits++
	}
}

func (t tally) String() string {
	return fmt.Sprintf("%d/%d (%.1f%%)", t.hits, t.of, 100*float64(t.hits)/float64(t.of))
}

type labelledFailure struct{ Test, Text, Cause string }

func readLabelled(b *testing.B) (rows []labelledFailure) {
	file, err := os.Open(*labelled)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var row labelledFailure
		if err := decoder.Decode(&row); err != nil {
			b.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}
