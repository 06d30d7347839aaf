package bot

import (
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/text/redact"
)

var anyMarker = regexp.MustCompile(`(?m)^<!-- flakeline:(?:issue|comment) key=[\w ,=-]* -->`)

// Redact is redact.Text for the stored copy of an issue or comment. Markers stay whole, and a section that
// nobody has edited gets the sum of its redacted text, so that it still reads as the bot's own.
func Redact(body string) string {
	if !strings.Contains(body, markerLead) {
		return redact.Text(body)
	}
	start, intact := section(body)
	if !intact {
		return redactAroundMarkers(body)
	}
	m, at := find(issueMarker, body)
	own, line := redact.Text(body[start:at[0]]), body[at[0]:at[1]]
	if sum := sumOf(own); sum != m.sum {
		m.lines, m.sum = int64(strings.Count(own, "\n")), sum
		line = m.String()
	}
	return redactAroundMarkers(body[:start]) + own + line + redactAroundMarkers(body[at[1]:])
}

func redactAroundMarkers(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range anyMarker.FindAllStringIndex(text, -1) {
		out.WriteString(redact.Text(text[done:at[0]]))
		out.WriteString(text[at[0]:at[1]])
		done = at[1]
	}
	return out.String() + redact.Text(text[done:])
}

// EditsRedactedBody reports whether the write was planned on a copy that may lack some of what people wrote.
// It must then be sent Onto the tracker's own text.
func (d Draft) EditsRedactedBody() bool { return d.onto != nil && redact.Marked(*d.onto) }

// Onto is the same write, to the body that the issue has on the tracker.
func (d Draft) Onto(body string) Draft {
	if _, intact := section(body); !intact {
		d.Body = ""
	}
	if m, found := readMarker(body); found {
		d.mark.lines, d.mark.sum = m.lines, m.sum
	}
	d.onto = &body
	return d
}
