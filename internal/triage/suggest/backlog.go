package suggest

import (
	"slices"
	"time"
)

// mayAwaitTriage is true of an open issue with no label of any group.
func (e Example) mayAwaitTriage() bool {
	return e.Open && !slices.ContainsFunc(e.Labels, func(label string) bool { return GroupOf(label) != "" })
}

// withoutBacklog drops the issues that await triage from the newest stretch in which under half the usual share were labelled or closed.
// Nobody has got to those yet. Elsewhere such issues stay, since they show how often a label is never given.
func withoutBacklog(own []Example) []Example {
	const minShortfall = 10 // Less can be chance.
	handled := 0
	for _, example := range own {
		handled += count(!example.mayAwaitTriage())
	}
	halfUsual := float64(handled) / float64(len(own)) / 2
	end, shortfall, worst := 0, 0.0, float64(minShortfall)
	for i, example := range own {
		if shortfall += halfUsual - float64(count(!example.mayAwaitTriage())); shortfall > worst {
			end, worst = i+1, shortfall
		}
	}
	return append(slices.DeleteFunc(slices.Clone(own[:end]), Example.mayAwaitTriage), own[end:]...)
}

// countFresh counts the examples of the last week, which may lack a label only because nobody has triaged them yet.
// They are a tenth of all at most.
func countFresh(own []Example) (fresh int) {
	const week = 7 * 24 * time.Hour
	for fresh < len(own)/10 && own[fresh].Created.After(own[0].Created.Add(-week)) && !own[fresh].Created.IsZero() {
		fresh++
	}
	return fresh
}
