package suggest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	// Further repositories are learnt from as one.
	maxRepos = 6
	// Habits change, so an issue counts half once this many have followed it.
	halfLife = 1500
	// An issue with no label of a group is weak evidence against them: nobody may have looked.
	unlabelledCost = 0.1
	// A label is set against this many other issues, or so many for each of its own if that is more. So a rare one costs little time.
	fewestOthers, othersPerUse = 1500, 20
	// A label was out of use over a stretch of issues that would usually have had it this many times.
	missedUses = 20
	// Uses come in bursts, so a shorter stretch than this only lowers its confidence.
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
			used := set.periodOf(uses)
			separator := never
			if label.learnt, label.lapsed = len(uses) > 0 && !used.retired, used.lapsed; label.learnt {
				separator = solver.separate(set.samples(uses, costs, used.unknownFrom), m.vocabulary.nameFeatures(label.Name))
			}
			label.offset = separator.offset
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

// period is when the repository has used a label.
type period struct {
	// lapsed means that it has been missing of late, and retired that it has been for long.
	lapsed, retired bool
	// The examples from this one on are older than the label.
	unknownFrom int
}

func (set trainingSet) periodOf(uses []int) period {
	own, _ := slices.BinarySearch(uses, set.own)
	if own == 0 {
		return period{unknownFrom: set.own}
	}
	unused, oldest := uses[0]-set.fresh, uses[own-1]
	stretch := missedUses * (oldest + 1) / own
	long := max(stretch, shortestStretch)
	return period{lapsed: unused > stretch, retired: unused > long, unknownFrom: oldest + long}
}

// samples are a label's uses and a draw of other examples, from the repositories and the time in which it could have been used.
func (set trainingSet) samples(uses []int, costs []float32, unknownFrom int) (samples []sample) {
	inUse := [maxRepos]bool{true}
	for _, i := range uses {
		inUse[set.repos[i]] = true
	}
	random, share := rand.New(rand.NewPCG(1, 1)), min(1, float32(max(fewestOthers, othersPerUse*len(uses)))/float32(len(set.vectors)))
	for i, x := range set.vectors {
		couldHave := costs[i] > 0 && inUse[set.repos[i]] && (i < unknownFrom || i >= set.own)
		if lists.Has(uses, i) {
			samples = append(samples, sample{x: x, repo: set.repos[i], positive: true, cost: costs[i]})
		} else if couldHave && random.Float32() < share {
			samples = append(samples, sample{x: x, repo: set.repos[i], cost: costs[i] / share})
		}
	}
	return samples
}
