package pasted

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/cluster"
)

// Grade says how a text matches a failure. A higher one is surer.
type Grade int

// The grades.
const (
	Unlike Grade = iota
	// InWord is a word that the failure has only inside a longer one.
	InWord
	// Similar is a text that is much like the failure.
	Similar
	// Holding is a text that has the failure's telling lines, as a log does.
	Holding
	// Part is a text that the failure has as it is.
	Part
	// Whole is the failure's whole text, its pattern or its cluster's title.
	Whole
)

func (g Grade) String() string {
	return [...]string{"unlike", "in_word", "similar", "holding", "part", "whole"}[g]
}

// Match is how a text matches a signature.
type Match struct {
	Signature int64
	Grade     Grade
	// Share is how much of the text the signature's example has.
	Share float64
	// Checked means that the text was compared with all of the signature's failures, and not only with its example.
	Checked bool

	holds   holding
	message []string
	// covered means that another error, which the text holds too, has all of this one's message.
	covered bool
}

const (
	// A signature whose example has worthChecking of a text may have a failure with all of it, and with nearlyAll it likely does.
	worthChecking, similar, nearlyAll = 0.4, 0.6, 0.9
	// Only so many letters can be said to be like something.
	shortestSimilar = 20
	// So many errors in one log are compared with each other.
	maxCovering = 300
)

// Compare lists the signatures that a text may be of, the likeliest first.
func Compare(t *Text, failures []Failure, text string) (matches []Match) {
	var pattern string
	if t.parts != nil {
		pattern = fold(cluster.Sign("", text).Pattern, nil)
	}
	for i := range failures {
		f := &failures[i]
		m, share := Match{Signature: f.Signature, Share: 1, holds: t.holds(f)}, t.shareIn(f.letters[:])
		// A failure that has the text has all of its grams. Those of a text in parts also span the cuts.
		if share == 1 || len(t.parts) > 1 || t.distinct == 0 {
			m.Grade = max(t.quotes(fold(f.example, nil)), t.quotes(f.pattern))
		}
		if m.Grade == Unlike {
			if m.Share = share; pattern != "" && pattern == f.pattern {
				m.Share = max(m.Share, nearlyAll)
			}
			if m.holds >= message {
				m.Grade, m.message = Holding, strings.Fields(f.message)
			} else if m.holds == unnamed && t.parts != nil || m.Share >= similar && len(t.folded) >= shortestSimilar || m.Share >= nearlyAll && pattern == f.pattern {
				m.Grade = Similar
			}
		}
		if m.Grade != Unlike || m.Share >= worthChecking {
			matches = append(matches, m)
		}
	}
	slices.SortFunc(matches, likelier)
	markCovered(matches)
	return matches
}

func likelier(a, b Match) int {
	return cmp.Or(cmp.Compare(b.Grade, a.Grade), cmp.Compare(max(message, b.holds), max(message, a.holds)), cmp.Compare(b.Share, a.Share),
		line(b.message).size()-line(a.message).size(), cmp.Compare(b.Signature, a.Signature))
}

func markCovered(matches []Match) {
	var held []*Match
	var messages []string
	for i := range matches {
		if m := &matches[i]; m.Grade == Holding && len(held) < maxCovering {
			held, messages = append(held, m), append(messages, strings.Join(m.message, ""))
		}
	}
	for i, m := range held {
		for j, other := range held {
			saysMore := other.holds > m.holds || other.holds == m.holds && len(messages[j]) > len(messages[i])
			if saysMore && !slices.ContainsFunc(m.message, func(run string) bool { return !strings.Contains(messages[j], run) }) {
				m.covered = true
				break
			}
		}
	}
}

// IsMost reports whether the failure accounts for most of the text, as it does not for a log.
func (m Match) IsMost() bool { return m.Share >= similar }

// hasError reports whether the text is a stored one that reaches as far as its error. Then a copy of it under another signature has that one's error too.
func (m Match) hasError() bool { return m.Grade == Whole || m.Grade == Part && m.holds == framed }

// Check compares the text with one more failure of a match's signature.
func (m *Match) Check(t *Text, failure string) {
	if grade := t.quotes(fold(failure, nil)); grade > m.Grade {
		m.Grade, m.Share = grade, 1
	}
}

// ClusterMatch is the best Match of a cluster's signatures.
type ClusterMatch struct {
	Cluster int64
	Match
}

// Choose keeps each cluster's best match, and drops what better ones explain away. Sure means that the first is the one answer.
// Joined is the cluster that the text would join if it were a new failure, or 0.
func Choose(all []ClusterMatch, joined int64) (chosen []ClusterMatch, sure bool) {
	slices.SortStableFunc(all, func(a, b ClusterMatch) int { return likelier(a.Match, b.Match) })
	if len(all) == 0 {
		return nil, false
	}
	best, listed := all[0], map[int64]bool{}
	rivals := 0
	for _, m := range all {
		var keep, rival bool
		switch {
		case listed[m.Cluster] || m.Grade == Unlike:
		case m.Grade >= Part:
			keep, rival = true, true
		case m.Grade == InWord:
			keep = true
		case best.Grade >= Part:
			// One of its failures that were not looked at may have the text as well.
			keep = !m.Checked && m.Share >= nearlyAll && (!best.hasError() || m.holds != none)
			rival = keep && best.Grade != Whole
		case m.Grade == Holding:
			keep, rival = m.holds == framed || !m.covered || m.Cluster == joined, !m.covered || m.Cluster == joined
		default:
			keep = m.Cluster == joined || m.Share > max(similar, best.Share) || best.Grade == Similar && (m.Share >= best.Share-0.1 || m.holds == unnamed && !m.Checked)
			rival = keep && m.Share >= best.Share
		}
		if keep {
			chosen, listed[m.Cluster] = append(chosen, m), true
		}
		if rival {
			rivals++
		}
	}
	return chosen, rivals == 1 && (best.Grade >= Part || best.Grade == Holding && !best.covered && (best.IsMost() || best.Cluster == joined))
}

// Nearest picks the places of the matches whose other failures are most likely to have the text.
func Nearest(t *Text, matches []Match, limit int) (places []int) {
	for at, m := range matches {
		if t.parts != nil && m.Grade < Part && (!matches[0].hasError() || m.holds != none || m.Share == 1) {
			places = append(places, at)
		}
	}
	nearness := func(at int) float64 {
		if holds := matches[at].holds; holds == framed || holds == unnamed {
			return matches[at].Share + 1 - similar
		}
		return matches[at].Share
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(nearness(b), nearness(a)) })
	return places[:min(len(places), limit)]
}
