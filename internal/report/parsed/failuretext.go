package parsed

import (
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/report/scan"
)

// genericMessage matches what tools write whatever went wrong, such as "Failed".
var genericMessage = regexp.MustCompile(`^(?i)(?:(?:test ?(?:case)? )?(?:fail(?:ed|ure)?|error)|null|none|\(null\)|no message|(?:test )?exited with (?:error )?code \d+)?[.!:]?$`)

// maxGenericMessage spares longer texts the pattern.
const maxGenericMessage = 40

func IsGenericMessage(text string) bool {
	return len(text) <= maxGenericMessage && genericMessage.MatchString(text)
}

// JoinMessage joins a failure's message and body, leaving out one that the other repeats.
func JoinMessage(message, body string) string {
	switch {
	case body == "":
		return message
	case IsGenericMessage(message), strings.Contains(body, message):
		return body
	}
	// Writers fold the lines of a message, and shorten it.
	tightMessage, tightBody := withoutSpace(strings.TrimRight(message, ".…")), withoutSpace(body)
	switch {
	case strings.Contains(tightBody, tightMessage):
		return body
	case strings.Contains(tightMessage, tightBody):
		return message
	}
	return message + "\n" + body
}

func withoutSpace(text string) string {
	tight := make([]byte, 0, len(text))
	for i := range len(text) {
		if !scan.IsSpace(text[i]) {
			tight = append(tight, text[i])
		}
	}
	return string(tight)
}

// JoinLines joins two texts, of which either may be empty.
func JoinLines(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}
