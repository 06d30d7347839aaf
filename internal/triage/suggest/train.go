// Package suggest learns a repository's labels from its labelled issues, and suggests them for others.
package suggest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	// A label is learnt once this many issues have it, of which minOwn are the repository's own.
	FewestExamples, minOwn = 10, 5
	// Of a group, only the most used labels are learnt.
	maxLabels = 40
	// Further repositories are learnt from as one.
	maxRepos = 6
)

// Example is a labelled issue.
type Example struct {
	Repo, Title, Body string
	Labels            []string
}

// Model suggests one repository's labels. It is safe for concurrent use.
type Model struct {
	vocabulary *vocabulary
	groups     []labelGroup
}

type labelGroup struct {
	name Group
	// labels and separators are in the same order.
	labels      []Accuracy
	separators  []separator
	calibration calibration
}

// Train learns from a repository's own examples, newest first, and from those of related
// repositories where they use the same labels. It first leaves out the newest fifth, to measure itself.
func Train(own, pooled []Example) *Model {
	groups := chooseLabels(own, pooled)
	if len(groups) == 0 {
		return &Model{}
	}
	irrelevant := func(e Example) bool {
		return !slices.ContainsFunc(groups, func(g labelGroup) bool {
			return slices.ContainsFunc(g.labels, func(l Accuracy) bool { return e.has(l.Name) })
		})
	}
	own, pooled = slices.DeleteFunc(slices.Clone(own), irrelevant), slices.DeleteFunc(slices.Clone(pooled), irrelevant)
	leftOut := len(own) / 5
	fit(groups, own[leftOut:], pooled).measure(own[:leftOut])
	return fit(groups, own, pooled)
}

func (e Example) has(label string) bool {
	return slices.ContainsFunc(e.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// chooseLabels leaves out a group with a single label, which has nothing to be told from.
func chooseLabels(own, pooled []Example) (groups []labelGroup) {
	uses := map[string]*Accuracy{}
	for i, example := range slices.Concat(own, pooled) {
		for _, name := range example.Labels {
			key := strings.ToLower(name)
			if uses[key] == nil && i < len(own) {
				uses[key] = &Accuracy{Name: name, Group: GroupOf(name)}
			}
			if label := uses[key]; i < len(own) {
				label.Examples++
			} else if label != nil {
				label.Pooled++
			}
		}
	}
	byUse := slices.SortedFunc(maps.Values(uses), func(a, b *Accuracy) int { return cmp.Or(b.Examples-a.Examples, cmp.Compare(a.Name, b.Name)) })
	for _, name := range []Group{Kind, SIG, Area} {
		group := labelGroup{name: name}
		for _, label := range byUse {
			if label.Group == name && label.Examples >= minOwn && label.Examples+label.Pooled >= FewestExamples && len(group.labels) < maxLabels {
				group.labels = append(group.labels, *label)
			}
		}
		if len(group.labels) > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}

// fit sets the separators of groups.
func fit(groups []labelGroup, own, pooled []Example) *Model {
	examples := slices.Concat(own, pooled)
	vocabulary, vectors := learnVocabulary(examples)
	repos, numbers := make([]int, len(examples)), map[string]int{}
	for i, example := range pooled {
		if numbers[example.Repo] == 0 {
			numbers[example.Repo] = min(len(numbers)+1, maxRepos-1)
		}
		repos[len(own)+i] = numbers[example.Repo]
	}
	for g := range groups {
		group := &groups[g]
		// An issue with no label of the group is no evidence against any: nobody may have looked.
		var judged []int
		for i, example := range examples {
			if group.judged(example) {
				judged = append(judged, i)
			}
		}
		group.separators = nil
		for _, label := range group.labels {
			samples, inUse := make([]sample, len(judged)), [maxRepos]bool{true}
			for at, i := range judged {
				samples[at] = sample{vectors[i], repos[i], examples[i].has(label.Name)}
				inUse[repos[i]] = inUse[repos[i]] || samples[at].positive
			}
			// Nor is an issue of a repository that lacks the label.
			samples = slices.DeleteFunc(samples, func(s sample) bool { return !inUse[s.repo] })
			group.separators = append(group.separators, separate(samples, len(vocabulary.ids), min(len(numbers)+1, maxRepos)))
		}
	}
	return &Model{vocabulary, groups}
}

func (g *labelGroup) judged(e Example) bool {
	return slices.ContainsFunc(g.labels, func(l Accuracy) bool { return e.has(l.Name) })
}
