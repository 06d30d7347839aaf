package similar_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/triage/similar"
)

// likely is the number of the likely duplicate of the last issue, or 0.
func likely(issues []similar.Issue, shared ...similar.Shared) int {
	if found := similar.Build(issues).Find(issues[len(issues)-1], shared, 1, 0); len(found) > 0 && found[0].Score >= similar.Likely {
		return found[0].Number
	}
	return 0
}

// after puts issues after six that have nothing to do with them, so that the first is number 7.
func after(texts ...string) []similar.Issue {
	return tracker(slices.Concat([]string{"Ladder wobbles|A rung is loose", "Cider tastes sour|Barrel seven", "Gate squeaks|Hinges need oil",
		"Wasps everywhere|Nest under roof", "Frost warning|Cover saplings", "Shed leaks|Rain drips"}, texts)...)
}

func TestOneAuthorsSiblingIsNoLikelyDuplicate(t *testing.T) {
	const body = "|The motor stalls under load, and the belt slips off its wheel"
	job, cluster := similar.Shared{Number: 7, Kind: "job", Ours: 1, Theirs: 1, Uses: 1}, similar.Shared{Number: 7, Kind: "cluster", Ours: 1, Theirs: 1, Uses: 1}
	for name, c := range map[string]struct {
		authors [2]string
		title   string
		shared  []similar.Shared
		want    int
	}{
		"two authors":        {[2]string{"a", "b"}, "Stalling motor in the sorter", nil, 7},
		"unknown authors":    {[2]string{}, "Stalling motor in the sorter", nil, 7},
		"one author":         {[2]string{"a", "a"}, "Stalling motor in the sorter", nil, 0},
		"in the same job":    {[2]string{"a", "a"}, "Stalling motor in the sorter", []similar.Shared{job}, 0},
		"with one failure":   {[2]string{"a", "a"}, "Stalling motor in the sorter", []similar.Shared{cluster}, 7},
		"sent a second time": {[2]string{"a", "a"}, "The press motor stalls.", nil, 7},
	} {
		issues := after("Press motor stalls"+body, c.title+body)
		issues[6].Author, issues[7].Author = c.authors[0], c.authors[1]
		if got := likely(issues, c.shared...); got != c.want {
			t.Errorf("%s: the likely duplicate is %d, want %d", name, got, c.want)
		}
		if found := similar.Build(issues).Find(issues[7], nil, 1, 0); len(found) != 1 || found[0].Number != 7 {
			t.Errorf("%s: the list has %+v", name, found)
		}
	}
}

func TestUnfilledTemplatesAreNoLikelyDuplicates(t *testing.T) {
	const prompt = "|Write here clearly and briefly what went wrong, step by step"
	for name, c := range map[string]struct {
		texts []string
		want  int
	}{
		"the template's title":        {slices.Repeat([]string{"Put a short summary of your problem here|"}, 5), 0},
		"only the body filled in":     {[]string{"Sum up your problem here|Mice gnaw crates", "Sum up your problem here|Hose burst overnight", "Sum up your problem here|Scales read heavy"}, 0},
		"hardly a word":               {[]string{"Help|", "Help|"}, 0},
		"a prompt that few have left": {[]string{"Tractor" + prompt, "Beehive" + prompt}, 0},
		"one failure over and over":   {slices.Repeat([]string{"Nightly harvest failed|The conveyor jammed at crate twelve"}, 5), 10},
	} {
		if got := likely(after(c.texts...)); got != c.want {
			t.Errorf("%s: the likely duplicate is %d, want %d", name, got, c.want)
		}
	}
}

func TestOneOfASeriesIsNoLikelyDuplicate(t *testing.T) {
	var texts []string
	for _, fruit := range [][2]string{{"apples", "north"}, {"plums", "south"}, {"quinces", "east"}, {"medlars", "west"}} {
		texts = append(texts, fmt.Sprintf("Prune all %s before winter|Take shears to %[1]s on %s slope", fruit[0], fruit[1]))
	}
	if got := likely(after(texts...)); got != 0 {
		t.Errorf("the fourth task duplicates %d", got)
	}
	if got := likely(after(append(texts, "Plums need pruning|Take shears to plums on south slope")...)); got != 8 {
		t.Errorf("a repeat of the second task duplicates %d", got)
	}
}

func TestALongLogDoesNotDrownTheTitle(t *testing.T) {
	log := ""
	for i := range 300 {
		log += fmt.Sprint(" frame", i)
	}
	issues := after("Sprinkler valve sticks open|"+log, "Valve|Order spare washers", "Sprinkler valve sticks open|It floods")
	if found := similar.Build(issues).Find(issues[8], nil, 1, 0); found[0].Number != 7 {
		t.Errorf("found %+v", found)
	}
}
