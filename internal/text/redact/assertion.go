package redact

import "regexp"

var (
	// matcher leads from what is tested to what it should be, as in expect(token).toBe("x") and assertEqual(password, "x").
	matcher = regexp.MustCompile(`^(?:(?:\(\))?(?:\)(?:\.\w+){1,3}\((?:\w+\()?|, )["']| (?:to|should) (?:be|equal) ["']?| ==> expected: <)`)
	// expectedFirst ends where what is tested begins, as in assertEquals("x", password).
	expectedFirst = regexp.MustCompile(`(?i)equals?\((?:t, )?["']([^"']+)["'], $`)
	// otherSide leads from one value of a comparison to the other.
	otherSide = regexp.MustCompile(`^["'>]?,? (?:(?:but )?(?:was|got)|want|expected|!=|==):? <?`)
)

// asserted returns where the value begins that a key is compared with.
func (s *scan) asserted(end int) (from int, found bool) {
	if c := s.at(end); c != '(' && c != ')' && c != ',' && c != ' ' {
		return 0, false
	}
	lead := matcher.FindString(s.ahead(end, longestKey))
	if from = end + len(lead); quotes[s.at(from-1)] {
		from--
	}
	return from, lead != ""
}

func (s *scan) assertedBefore(start int, k kind) {
	if !quotes[s.at(start-3)] || s.at(start-2) != ',' {
		return
	}
	from := max(0, start-longestJudged)
	s.addCaptured(expectedFirst, s.text[from:start], from, k, prose)
}

// comparedWith also redacts y in "want x, got y" when x is a secret, since y is usually the real one.
func (s *scan) comparedWith(secret value, k kind) {
	if lead := otherSide.FindString(s.ahead(secret.end, longestKey)); lead != "" {
		if v := s.value(secret.end+len(lead), false); isSecret(v.text, k, prose) {
			s.addValue(v)
		}
	}
}
