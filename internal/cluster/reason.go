package cluster

import "strconv"

const knownReason = "It has the same signature as an earlier failure in this cluster."

func foundingReason(generic bool) string {
	if generic {
		return "Its signature started this cluster: the text is generic, and neither this test nor a related one had failed this way before."
	}
	return "Its signature started this cluster: no earlier one was close enough."
}

// reason names the rule of a match, or else the most telling of its clues.
func (m *match) reason() string {
	var link string
	switch c := &m.clues; {
	case m.ground == sameError:
		link = "It reports the same error as an earlier failure in this cluster"
	case c[sameSite] > 0:
		link = "It arises in the same function as an earlier failure in this cluster"
	case m.oneTest:
		link = "The same test failed in this cluster before"
	case c[sameLines] >= mostLines:
		link = "It fails at the same lines of code as an earlier failure in this cluster"
	case c[sameName] > 0:
		link = "A related test, with the same name, failed in this cluster before"
	case c[neighbours] > 0:
		link = "A related test, close by in the same file, failed in this cluster before"
	default:
		link = "A related test failed in this cluster before: their names, frames and messages share " + strconv.Itoa(c[likeTopic]) + "% of their words"
	}
	return link + ", and the two messages are " + strconv.Itoa(m.words) + "% alike."
}
