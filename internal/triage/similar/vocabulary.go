package similar

import (
	"math"
	"slices"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

// vocabulary numbers a repository's terms, and knows how much each says.
// Of the pairs of words it has only those of titles, which keeps it small.
type vocabulary struct {
	template template
	ids      map[terms.Key]int32
	terms    []term
	// issues is how many the weights were learnt from.
	issues int
	// rarest is the weight of a word that one issue has.
	rarest float32
}

type term struct {
	weight float32
	pair   bool
}

// use is how one issue uses a term.
type use struct {
	// id is unknownTerm for a word that the vocabulary lacks.
	id      int32
	inBody  uint16
	inTitle bool
}

const (
	unknownTerm = -1
	// A pair of words weighs this much of a word that is as rare.
	pairShare = 0.6
)

// learnVocabulary also returns each issue's uses.
func learnVocabulary(issues []Issue) (*vocabulary, [][]use) {
	v := &vocabulary{template: learnTemplate(issues), ids: map[terms.Key]int32{}, issues: len(issues)}
	v.rarest = v.weight(false, 1, 0)
	for _, issue := range issues {
		readTitle(issue.Title, v.learn)
	}
	all := make([][]use, len(issues))
	for i, issue := range issues {
		all[i] = v.uses(issue, true)
	}
	inIssues, inTitles := make([]int32, len(v.terms)), make([]int32, len(v.terms))
	for _, uses := range all {
		for _, u := range uses {
			if inIssues[u.id]++; u.inTitle {
				inTitles[u.id]++
			}
		}
	}
	for id := range v.terms {
		v.terms[id].weight = v.weight(v.terms[id].pair, inIssues[id], inTitles[id])
	}
	return v, all
}

// learn gives a new term the weight of one that a single issue has.
func (v *vocabulary) learn(key terms.Key, word string) {
	if _, known := v.ids[key]; !known {
		v.ids[key] = int32(len(v.terms))
		v.terms = append(v.terms, v.newTerm(word == ""))
	}
}

func (v *vocabulary) newTerm(pair bool) term {
	if pair {
		return term{v.rarest * pairShare, true}
	}
	return term{weight: v.rarest}
}

func (v *vocabulary) term(id int32) term {
	if id == unknownTerm {
		return v.newTerm(false)
	}
	return v.terms[id]
}

// uses lists an issue's terms by id. If learning, the vocabulary takes in those that are new.
func (v *vocabulary) uses(issue Issue, learning bool) []use {
	// Each occurrence is twice its id, plus one in the title, since plain numbers sort fastest.
	occurrences := make([]int32, 0, 256)
	add := func(inTitle int32) visitor {
		return func(key terms.Key, word string) {
			id, known := v.ids[key]
			switch {
			case known:
			case learning && (word != "" || inTitle == 1):
				id = int32(len(v.terms))
				v.learn(key, word)
			case word != "":
				id = unknownTerm
			default:
				return
			}
			occurrences = append(occurrences, id<<1|inTitle)
		}
	}
	readTitle(issue.Title, add(1))
	v.template.readBody(issue.Body, add(0))
	slices.Sort(occurrences)
	uses := make([]use, 0, len(occurrences))
	for _, occurrence := range occurrences {
		if id := occurrence >> 1; len(uses) == 0 || id != uses[len(uses)-1].id || id == unknownTerm {
			uses = append(uses, use{id: id})
		}
		if u := &uses[len(uses)-1]; occurrence&1 == 1 {
			u.inTitle = true
		} else {
			u.inBody++
		}
	}
	return uses
}

// vector has unit length, and a value for each of an issue's uses. Title and body are first
// scaled apart, so that a long log cannot drown a title.
func (v *vocabulary) vector(uses []use) []float32 {
	// A body counts as if it had a few more words, so that a very short one does not weigh as much as a title.
	const titleShare, bodyPadding = 0.8, 80
	titles, bodies := make([]float32, len(uses)), make([]float32, len(uses))
	var titleSum, bodySum float32 = math.SmallestNonzeroFloat32, bodyPadding
	for i, u := range uses {
		weight := v.term(u.id).weight
		if u.inTitle {
			titles[i] = weight
		}
		if bodies[i] = weight * float32(u.inBody); u.inBody > 1 {
			bodies[i] = weight * float32(1+math.Log(float64(u.inBody)))
		}
		titleSum, bodySum = titleSum+titles[i]*titles[i], bodySum+bodies[i]*bodies[i]
	}
	titleScale, bodyScale := titleShare/math.Sqrt(float64(titleSum)), 1/math.Sqrt(float64(bodySum))
	values, sum := bodies, 0.0
	for i := range uses {
		// The power of three quarters favours many shared terms over one heavy one.
		root := math.Sqrt(titleScale*float64(titles[i]) + bodyScale*float64(bodies[i]))
		values[i] = float32(root * math.Sqrt(root))
		sum += root * root * root
	}
	length := float32(math.Sqrt(sum))
	for i := range values {
		values[i] /= length
	}
	return values
}

// weight is higher for a rare term, and for one that people put into titles, since that names a subject.
func (v *vocabulary) weight(pair bool, inIssues, inTitles int32) float32 {
	const (
		// Among a handful of issues, a word that two of them share is not thereby common.
		unseenIssues = 20
		// The share of a term's issues that have it in the title starts from the usual one, as if seen so many times.
		usualShare, usualUses   = 0.15, 5
		rarityPower, titlePower = 0.85, 0.18
	)
	rarity := math.Log(float64(v.issues+unseenIssues) / (float64(inIssues) + 0.5))
	titleShare := (float64(inTitles) + usualShare*usualUses) / float64(inIssues+usualUses)
	weight := math.Pow(rarity, rarityPower) * math.Pow(titleShare/usualShare, titlePower)
	if pair {
		weight *= pairShare
	}
	return float32(weight)
}
