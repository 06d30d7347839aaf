package cluster

// ground is a reason to think that two signatures have one cause.
type ground uint8

const (
	noGround ground = iota
	sameError
	sameSite
	sameTest
	siblingTests
)

// Evidence is counted in points: the overlap of the two messages in percent, plus bonuses, less
// penalties. The more two failures have in common besides their messages, the less overlap they need.
// The values were chosen on labelled failures; docs/clustering.md says how, and how little they matter.
const (
	// sameErrorNeeds is high because nothing but the text links the two failures.
	sameErrorNeeds = 85
	// sameSiteNeeds includes up to 30 points for the callers, so one stack needs half the words.
	sameSiteNeeds = 80
	// sameTestNeeds lets values and names differ, and not the sentence.
	sameTestNeeds = 75
	// siblingsNeed is over 100: tests of a class assert alike anyway, so text alone is never enough.
	siblingsNeed = 110

	// weak, fair and strong are what a further piece of evidence counts for or against.
	weak, fair, strong = 10, 20, 30

	// ownWordsNeeded is how many uncommon words a message needs to link tests that share nothing else.
	ownWordsNeeded = 3
	// assertionWords is the same for an assertion, whose words are mostly values.
	assertionWords = 8
	// relatedClasses is the overlap of two class names, as of ZipFileTest and ZipStreamTest, that makes their tests siblings.
	relatedClasses = 40
	// leaderNeeds is the overlap that every member keeps with its cluster's founder.
	leaderNeeds = 40
)

// match is the verdict on a pair of signatures.
type match struct {
	ground ground
	// margin is by how many points the evidence exceeds what the ground needs.
	margin int
	// words is the overlap of the two messages.
	words int
}

// pair holds what every ground weighs.
type pair struct {
	a, b *features
	// score is the overlap of the messages, less the signs that they come from different code.
	score int
	// stack is the overlap of the frames; stackCost is the penalty for the rest, where both have frames.
	stack, stackCost int
	// sameErrno marks one sentence with one errno. A full disk hits whichever call and file come next.
	sameErrno bool
	// otherRoot marks two wrapped errors that end in phrases with no word in common.
	otherRoot bool
}

// compare decides whether a and b have one cause. It depends on those two alone.
func compare(a, b *features) match {
	if a.generic != b.generic {
		return match{}
	}
	best := match{words: messageOverlap(a, b)}
	if best.words < leaderNeeds || codesConflict(a.part(codes), b.part(codes)) {
		return match{}
	}
	p := pair{a: a, b: b, score: best.words, stack: overlap(a.part(frames), b.part(frames))}
	if a.kind != b.kind && a.kind != 0 && b.kind != 0 {
		p.score -= fair
	}
	p.sameErrno = shared(a.errno, b.errno) && shared(a.opening, b.opening)
	x, y := a.part(rootCause), b.part(rootCause)
	p.otherRoot = len(x) > 0 && len(y) > 0 && overlap(x, y) == 0
	if !p.sameErrno && (p.otherRoot || isReworded(a.part(wording), b.part(wording))) {
		p.score -= strong
	}
	if len(a.part(frames)) > 0 && len(b.part(frames)) > 0 {
		// Frames of test code differ between tests anyway. Two places in the product are two faults.
		p.stackCost = (fair + bonus(strong, a.site != 0 && b.site != 0 && a.site != b.site)) * (100 - p.stack) / 100
	}
	for g, margin := range [...]int{sameError: p.sameError(), sameSite: p.sameSite(), sameTest: p.sameTest(), siblingTests: p.siblings()} {
		if ground(g) != noGround && margin >= 0 && (best.ground == noGround || margin > best.margin) {
			best.ground, best.margin = ground(g), margin
		}
	}
	return best
}

// never is the margin of a ground that does not apply.
const never = -1

// sameError joins any tests that report nearly the same specific error.
// An assertion is about its own test, unless it says a great deal.
func (p *pair) sameError() int {
	needed := ownWordsNeeded
	if p.a.assertion || p.b.assertion {
		needed = assertionWords
	} else if p.score == 100 && shared(p.a.opening, p.b.opening) {
		// The very same sentence needs no more than it took to be specific.
		needed--
	}
	if p.a.generic || int(min(p.a.ownWords, p.b.ownWords)) < needed {
		return never
	}
	score := p.score
	if p.a.site != p.b.site {
		score -= p.stackCost
	}
	return score + bonus(fair, p.sameErrno) - sameErrorNeeds
}

// sameSite joins failures that arise in one function of the product.
func (p *pair) sameSite() int {
	if !shared(p.a.site, p.b.site) {
		return never
	}
	return p.score + strong*p.stack/100 - sameSiteNeeds
}

// sameTest joins the failures of one test, with any parameters.
func (p *pair) sameTest() int {
	if p.a.family != p.b.family {
		return never
	}
	return p.score - p.stackCost - sameTestNeeds +
		bonus(strong, shared(p.a.opening, p.b.opening) && !p.otherRoot) +
		bonus(fair, shared(p.a.statement, p.b.statement))
}

// siblings joins tests of one class, or subtests of one parent, that fail alike.
// Generic text counts only where it is an assertion with a place: never a time-out or an exit status.
func (p *pair) siblings() int {
	a, b := p.a, p.b
	if a.family == b.family || a.generic && (!a.assertion || !b.assertion || !a.located || !b.located) {
		return never
	}
	class := 100
	if !shared(a.group, b.group) {
		class = overlap(a.part(classWords), b.part(classWords))
	}
	if class < relatedClasses {
		return never
	}
	name := overlap(a.part(functionWords), b.part(functionWords))
	return p.score - p.stackCost - siblingsNeed +
		(fair*class+fair*name+weak*p.stack)/100 +
		bonus(fair, shared(a.function, b.function)) +
		bonus(weak, shared(a.kind, b.kind)) -
		bonus(strong, a.generic)
}

// staysNear reports whether t, which matches a member of a cluster, is also close enough to its founder.
// Without this, small steps would chain unlike texts together.
func staysNear(t, founder *features, m match) bool {
	if t.generic && m.ground != sameTest {
		return compare(t, founder).ground != noGround
	}
	return messageOverlap(t, founder) >= leaderNeeds && !codesConflict(t.part(codes), founder.part(codes))
}

func shared[T uint32 | uint64](a, b T) bool { return a != 0 && a == b }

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
