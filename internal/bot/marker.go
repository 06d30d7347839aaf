package bot

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A cluster can have thousands of signatures. This many take a tenth of the room in a body.
const maxMarkedSignatures = 200

// marker is the hidden line by which the bot knows its issues and comments, even with no database.
type marker struct {
	// key is that of the write that made the text, and write that of the last one that changed it.
	key, write string
	signatures []string
	topic      string
	// The bot's section is the lines above the marker. While they have this sum, nobody has edited them.
	lines int64
	sum   string
	// news stands for what the text tells, so that it is rewritten only when that changes. At is when it was.
	news string
	at   int64
	// broken means that the issue has said so. Closed is the topic of the bot's last closing.
	broken bool
	closed string
	// group means that the issue stands for a group, whose members may come and go.
	group bool
	// quarter is how many quarters of its proof the issue shows.
	quarter int64
}

const markerLead = "<!-- flakeline:"

// A marker begins its line. Later versions may add fields.
var (
	issueMarker   = regexp.MustCompile(`^<!-- flakeline:issue key=(\w{1,64}) signatures=((?:[0-9a-f]{2})+(?:,(?:[0-9a-f]{2})+)*)( [^>\n]*)? -->`)
	commentMarker = regexp.MustCompile(`^<!-- flakeline:comment key=(\w{1,64}) topic=([\w-]+)( [^>\n]*)? -->`)
)

func (m marker) String() string {
	line := fmt.Sprintf("<!-- flakeline:comment key=%s topic=%s", m.key, m.topic)
	if signatures := m.signatures; m.topic == "" {
		if n, half := len(signatures), maxMarkedSignatures/2; n > maxMarkedSignatures {
			// The first found the cluster, and the last are the likeliest to be seen again.
			signatures = slices.Concat(signatures[:half], signatures[n-half:])
		}
		line = fmt.Sprintf("<!-- flakeline:issue key=%s signatures=%s", m.key, strings.Join(signatures, ","))
	}
	for _, field := range [][2]any{{"write", m.write}, {"lines", m.lines}, {"sum", m.sum}, {"news", m.news}, {"at", m.at}, {"broken", m.broken}, {"closed", m.closed}, {"group", m.group}, {"quarter", m.quarter}} {
		if field[1] != "" && field[1] != int64(0) && field[1] != false {
			line += fmt.Sprintf(" %s=%v", field[0], field[1])
		}
	}
	return line + " -->"
}

func readMarker(body string) (marker, bool) {
	m, at := find(issueMarker, body)
	return m, at != nil
}

func readCommentMarker(body string) (marker, bool) {
	m, at := find(commentMarker, body)
	return m, at != nil
}

// find returns the last marker and its place, which is nil if there is none.
func find(pattern *regexp.Regexp, body string) (m marker, at []int) {
	if !strings.Contains(body, markerLead) { // Most have none, which this tells many times sooner than LastIndex.
		return m, nil
	}
	start := len(body)
	var match []string
	for match == nil {
		if start = strings.LastIndex(body[:start], markerLead); start < 0 {
			return m, nil
		} else if start == 0 || body[start-1] == '\n' {
			line, _, _ := strings.Cut(body[start:], "\n")
			match = pattern.FindStringSubmatch(line)
		}
	}
	if m.key, at = match[1], []int{start, start + len(match[0])}; pattern == issueMarker {
		m.signatures = strings.Split(match[2], ",")
	} else {
		m.topic = match[2]
	}
	fields := map[string]string{}
	for _, field := range strings.Fields(match[3]) {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	m.write, m.sum, m.news, m.closed, m.broken = fields["write"], fields["sum"], fields["news"], fields["closed"], fields["broken"] == "true"
	m.group = fields["group"] == "true"
	m.lines, _ = strconv.ParseInt(fields["lines"], 10, 64)
	m.at, _ = strconv.ParseInt(fields["at"], 10, 64)
	m.quarter, _ = strconv.ParseInt(fields["quarter"], 10, 64)
	return m, at
}

// sumOf ignores line ends, which a person's edit of any part turns into CRLF.
func sumOf(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return fmt.Sprintf("%x", sum[:6])
}

// section returns where the bot's text begins in an issue's body, unless a person has changed it.
func section(body string) (start int, intact bool) {
	m, at := find(issueMarker, body)
	if at == nil {
		return 0, false
	}
	lines := strings.SplitAfter(body[:at[0]], "\n")
	if m.lines <= 0 || m.lines >= int64(len(lines)) {
		return 0, false
	}
	text := strings.Join(lines[len(lines)-1-int(m.lines):], "")
	return at[0] - len(text), sumOf(text) == m.sum
}

// ownText is the bot's section as a draft's Body, unless a person has changed it.
func (f *filing) ownText() (text string, intact bool) {
	start, intact := section(f.Body)
	if !intact {
		return "", false
	}
	_, at := find(issueMarker, f.Body)
	return strings.TrimSuffix(strings.ReplaceAll(f.Body[start:at[0]], "\r\n", "\n"), "\n"), true
}

// EditsBody reports whether the write changes the body of an issue that exists.
func (d Draft) EditsBody() bool { return d.onto != nil }

// MarkedBody is the whole text to send for the write that has this key.
func (d Draft) MarkedBody(key string) string {
	m, text := d.mark, d.Body+"\n"
	if m.key == "" {
		m.key = key
	} else {
		m.write = key
	}
	if m.topic != "" {
		return text + m.String() + "\n"
	}
	if m.signatures = d.Signatures; d.Body != "" {
		m.lines, m.sum = int64(strings.Count(text, "\n")), sumOf(text)
	}
	if d.onto == nil {
		return text + m.String() + "\n"
	}
	body := *d.onto
	_, at := find(issueMarker, body)
	if at == nil {
		return body + "\n\n" + m.String() + "\n"
	}
	start, _ := section(body)
	if d.Body == "" {
		start, text = at[0], ""
	}
	return body[:start] + text + m.String() + body[at[1]:]
}
