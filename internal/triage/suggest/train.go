// Package suggest learns a repository's labels from its issues, and suggests them for others.
package suggest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// A group is learnt once two of its labels have this many examples, of which minOwn are the repository's own.
	FewestExamples, minOwn = 10, 5
	// Its other labels need only this many, since their names help.
	minUses = 2
	// Of a group, only the most used labels are learnt.
	maxLabels = 500
)

// Example is an issue whose labels are known. It may have none.
type Example struct {
	Repo, Title, Body string
	Labels            []string
	// Created is zero if it is unknown.
	Created time.Time
	// Open is also set if its state is unknown.
	Open bool
}

// Model suggests one repository's labels. It is safe for concurrent use.
type Model struct {
	vocabulary *vocabulary
	groups     []labelGroup
}

type labelGroup struct {
	name   Group
	labels []label
	// weights has, for each feature, what it adds to the margins of labels.
	weights     [][]labelWeight
	calibration calibration
}

type labelWeight struct {
	label int32
	value float32
}

type label struct {
	Accuracy
	offset float32
	// learnt means that the last fit saw it in use, and lapsed that people seem to have stopped using it.
	learnt, lapsed bool
}

// Train learns from a repository's own examples, newest first, and from those of related
// repositories where they use the same labels. It first leaves out the newest fifth, to measure itself.
func Train(own, pooled []Example) *Model {
	own, pooled = withoutBacklog(own), withoutBacklog(pooled)
	m := &Model{groups: chooseLabels(own, pooled)}
	if len(m.groups) == 0 {
		return m
	}
	examples, fresh := slices.Concat(own, pooled), countFresh(own)
	var vectors []vector
	m.vocabulary, vectors = learnVocabulary(examples)
	leftOut := fresh + (len(own)-fresh)/5
	m.fit(newTrainingSet(examples[leftOut:], vectors[leftOut:], len(own)-leftOut, 0))
	for g := range m.groups {
		m.groups[g].measure(own[fresh:leftOut], vectors[fresh:leftOut])
	}
	m.fit(newTrainingSet(examples, vectors, len(own), fresh))
	return m
}

func (e Example) has(label string) bool {
	return slices.ContainsFunc(e.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// chooseLabels leaves out a group with a single well-known label, which has nothing to be told from.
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
		group, wellKnown := labelGroup{name: name}, 0
		for _, l := range byUse {
			if l.Group == name && l.Examples >= minUses && len(group.labels) < maxLabels {
				wellKnown += count(l.Examples >= minOwn && l.Examples+l.Pooled >= FewestExamples)
				group.labels = append(group.labels, label{Accuracy: *l})
			}
		}
		if wellKnown > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}
