package suggest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	// Further repositories are learnt from as one.
	maxRepos = 6
	// Habits change, so an issue counts half once this many have followed it.
	halfLife = 3000
	// An issue with no label of a group is weak evidence against them: nobody may have looked.
	unlabelledCost = 0.1
	// A label is set against this many other issues, or so many for each of its own if that is more. So a rare one costs little time.
	fewestOthers, othersPerUse = 1500, 20
	// A label was out of use over a stretch of issues that would usually have had it this many times.
	missedUses = 20
	// Uses come in bursts, so this many issues before a label's first use always count against it.
	shortestStretch = 300
)

// trainingSet has the repository's own examples, newest first, and then the pooled ones.
type trainingSet struct {
	vectors []vector
	// repos numbers each example's repository. The model's own is 0.
	repos []int
	// own counts the repository's examples, and fresh the first of those that may still await triage.
	own, fresh int
	// uses lists the examples that have each label, by its name in lower case.
	uses map[string][]int
}

func newTrainingSet(examples []Example, vectors []vector, own, fresh int) trainingSet {
	set := trainingSet{vectors: vectors, repos: make([]int, len(examples)), own: own, fresh: fresh, uses: map[string][]int{}}
	numbers := map[string]int{}
	for i, example := range examples {
		if i >= own {
			if numbers[example.Repo] == 0 {
				numbers[example.Repo] = min(len(numbers)+1, maxRepos-1)
			}
			set.repos[i] = numbers[example.Repo]
		}
		for _, name := range example.Labels {
			name = strings.ToLower(name)
			set.uses[name] = append(set.uses[name], i)
		}
	}
	return set
}

// fit sets the weights of the model's labels.
func (m *Model) fit(set trainingSet) {
	solver := newSolver(set.vectors, len(m.vocabulary.ids), slices.Max(set.repos)+1)
	for g := range m.groups {
		group := &m.groups[g]
		group.weights = make([][]labelWeight, len(m.vocabulary.ids))
		costs := set.costs(group.name)
		for l := range group.labels {
			label := &group.labels[l]
			uses := set.uses[strings.ToLower(label.Name)]
			var before int
			label.lapsed, before = set.period(uses)
			separator := solver.separate(set.samples(uses, costs, before), m.vocabulary.nameFeatures(label.Name))
			label.offset, label.learnt = separator.offset, len(uses) > 0
			for _, w := range separator.weights {
				group.weights[w.feature] = append(group.weights[w.feature], labelWeight{int32(l), w.value})
			}
		}
	}
}

// costs says how much each example counts for the labels of a group.
func (set trainingSet) costs(group Group) []float32 {
	costs := make([]float32, len(set.vectors))
	for i := set.fresh; i < len(costs); i++ {
		costs[i] = unlabelledCost
	}
	for name, uses := range set.uses {
		if GroupOf(name) == group {
			for _, i := range uses {
				costs[i] = 1
			}
		}
	}
	for i := range set.own {
		costs[i] *= float32(math.Exp2(-float64(i) / halfLife))
	}
	return costs
}

// period reports whether a label has gone out of use in the repository, and from which example on it was not yet in use.
func (set trainingSet) period(uses []int) (lapsed bool, before int) {
	own, _ := slices.BinarySearch(uses, set.own)
	if own == 0 {
		return false, set.own
	}
	newest, oldest := uses[0], uses[own-1]
	stretch := missedUses * (oldest - newest + 1) / own
	return newest-set.fresh > stretch, oldest + max(stretch, shortestStretch)
}

// samples are a label's uses and a draw of other examples, from the repositories and the time in which it could have been used.
func (set trainingSet) samples(uses []int, costs []float32, before int) (samples []sample) {
	inUse := [maxRepos]bool{true}
	for _, i := range uses {
		inUse[set.repos[i]] = true
	}
	random, wanted := rand.New(rand.NewPCG(1, 1)), max(fewestOthers, othersPerUse*len(uses))
	for i, x := range set.vectors {
		_, positive := slices.BinarySearch(uses, i)
		couldHave := costs[i] > 0 && inUse[set.repos[i]] && (i < before || i >= set.own)
		if positive || couldHave && random.IntN(len(set.vectors)) < wanted {
			samples = append(samples, sample{x: x, repo: set.repos[i], positive: positive, cost: costs[i]})
		}
	}
	return samples
}
