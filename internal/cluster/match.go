package cluster

// ground is a reason to think that two signatures have one cause.
type ground uint8

const (
	noGround ground = iota
	// These three are rules. Real CI repeats a cause far more often than any labelled set, so these are not fitted.
	sameError
	sameOrigin
	sameTest
	// enoughClues is a score of 0 or more.
	enoughClues
)

// These are likenesses of two messages, in percent.
const (
	// sameErrorNeeds is high because nothing but the text links the two failures.
	sameErrorNeeds = 85
	// sameTestNeeds lets values and names differ, and not the sentence.
	sameTestNeeds = 75
	// sameOriginNeeds is for one function of the product, reached in much the same way.
	sameOriginNeeds = 50
	// sameErrnoNeeds and sameOpeningNeeds take their place for messages that come from one format string.
	sameErrnoNeeds, sameOpeningNeeds = 65, 45
	// otherFaultNeeds is what it takes to overlook another type of exception.
	otherFaultNeeds = 60
	// anyMatchNeeds does not apply where the words are only values.
	anyMatchNeeds = 40
)

const (
	// ownWordsNeeded is how many uncommon words a message needs to link tests that share nothing else.
	ownWordsNeeded = 3
	// mostLines is a percentage of two stacks.
	mostLines = 50
	// founderSlack is how far below 0 a member may score against its cluster's founder.
	founderSlack = 100
	// never is the score of a pair that is ruled out.
	never = -1 << 16
)

// match is the verdict on a pair of signatures.
type match struct {
	ground ground
	// score ranks matches. Without a rule, it is the weighted sum of the clues.
	score int
	// words is the likeness of the two messages.
	words   int
	clues   clues
	oneTest bool
}

// pair holds what the rules and the clues both need.
type pair struct {
	a, b  *features
	words int
	lines lineOverlap
	// sameErrno marks one sentence with one errno. A full disk hits whichever call and file come next.
	sameErrno bool
	// otherFault marks another type of exception, or another function of the product.
	otherFault bool
	// otherWording marks a sentence with one word changed, and otherRoot a wrapped error that ends in another phrase.
	otherWording, otherRoot bool
}

// compare decides whether a and b have one cause. It depends on those two alone.
func (w *weights) compare(a, b *features) match {
	if a.family != b.family && (a.saysNothing || b.saysNothing) || codesConflict(a.part(codes), b.part(codes)) {
		return match{score: never}
	}
	p := newPair(a, b)
	m := match{ground: p.rule(), score: never, words: p.words, oneTest: a.family == b.family}
	// Without lines of code, the clues would join whatever one test prints.
	if p.isRuledOut() || m.ground == noGround && (a.build || b.build || len(a.part(places)) == 0 || len(b.part(places)) == 0) {
		m.ground = noGround
		return m
	}
	m.clues = p.clues()
	switch m.score = w.score(&m.clues); {
	case m.ground != noGround:
		m.score = max(m.score, 0) + p.words
	case m.score >= 0:
		m.ground = enoughClues
	}
	return m
}

func newPair(a, b *features) pair {
	p := pair{
		a: a, b: b, words: messageOverlap(a, b), lines: compareLines(a.part(places), b.part(places)),
		sameErrno:  shared(a.errno, b.errno) && shared(a.opening, b.opening),
		otherFault: differ(a.kind, b.kind) || differ(a.site, b.site),
	}
	if !p.sameErrno {
		x, y := a.part(rootCause), b.part(rootCause)
		p.otherRoot = !a.assertion && !b.assertion && len(x) > 0 && len(y) > 0 && overlap(x, y) == 0
		// Late in one test's sentence, the other word is a value.
		p.otherWording = (a.family != b.family || !shared(a.opening, b.opening)) && isReworded(a.part(wording), b.part(wording))
	}
	return p
}

// isRuledOut reports whether the texts tell of two faults, however closely the tests are related.
func (p *pair) isRuledOut() bool {
	a, b := p.a, p.b
	switch {
	case p.otherWording && p.lines.same < mostLines:
		return true
	case p.isOneStatement():
		return false
	case p.otherRoot, differ(a.site, b.site):
		return true
	case p.otherFault:
		return p.words < otherFaultNeeds
	}
	onlyValuesDiffer := a.assertion && b.assertion || shared(a.site, b.site) && shared(a.kind, b.kind)
	return p.words < anyMatchNeeds && !onlyValuesDiffer
}

// isOneStatement reports whether one line of a test failed for two sets of parameters. Other input often gives another error.
func (p *pair) isOneStatement() bool {
	a, b := p.a, p.b
	return a.family == b.family && differ(a.parameters, b.parameters) && shared(a.testLine, b.testLine)
}

// rule returns the rule that joins the pair, if there is one.
func (p *pair) rule() ground {
	a, b := p.a, p.b
	if a.generic != b.generic || p.otherFault || p.otherRoot || p.otherWording || p.lines.farApart {
		return noGround
	}
	sameOpening := shared(a.opening, b.opening)
	// The very same sentence needs no more words than it took to be specific.
	saysEnough := int(min(a.ownWords, b.ownWords)) >= ownWordsNeeded || p.words == 100 && sameOpening
	// An assertion is about its own test.
	isError := !a.generic && !a.assertion && !b.assertion
	switch {
	case isError && saysEnough && (p.words >= sameErrorNeeds || p.sameErrno && p.words >= sameErrnoNeeds):
		return sameError
	case shared(a.site, b.site) && p.lines.same >= mostLines && p.words >= sameOriginNeeds:
		return sameOrigin
	case a.build && p.words < sameErrorNeeds: // A job fails for all kinds of reasons.
	case a.family == b.family && (p.words >= sameTestNeeds || sameOpening && p.words >= sameOpeningNeeds):
		return sameTest
	}
	return noGround
}

// staysNear reports whether t, which matches a member of a cluster, is also close enough to its founder.
// Without this, small steps would chain unlike failures together.
func (w *weights) staysNear(t, founder *features) bool {
	m := w.compare(t, founder)
	return m.score >= -founderSlack || !t.generic && m.words >= anyMatchNeeds
}

func shared(a, b uint32) bool { return a != 0 && a == b }
func differ(a, b uint32) bool { return a != 0 && b != 0 && a != b }

func bonus(points int, earned bool) int {
	if earned {
		return points
	}
	return 0
}

func messageOverlap(a, b *features) int {
	x, y := a.part(messageWords), b.part(messageWords)
	if len(x) == 0 && len(y) == 0 {
		return 100
	}
	return overlap(x, y)
}

// isReworded reports whether two sentences differ in exactly one word, as "cannot create pod" and
// "cannot delete pod" do. They overlap almost wholly, and yet come from different lines of code.
func isReworded(a, b []term) bool {
	if len(a) != len(b) || len(a) < 3 {
		return false
	}
	differences := 0
	for i := range a {
		if a[i] != b[i] {
			differences++
		}
	}
	return differences == 1
}
