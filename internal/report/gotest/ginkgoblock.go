package gotest

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// ginkgoBlock is the lines about one spec. A serial verbose suite names the spec, streams its output and ends with a
// header such as "• [FAILED] [0.2 seconds]". Others begin with the header. The name follows that, unless it passed after streaming.
type ginkgoBlock struct {
	// lead and named are the first lines of the block and the first after its header.
	lead, named []byte
	lines       int
	// status is NoStatus until there is a header.
	status   ci.Status
	state    string
	duration time.Duration
	// tries is how many the header says that there were, and earlier those that the timeline showed.
	tries   int
	earlier []ci.Attempt
	// output is all since the header or the last try, and failure the part that is Ginkgo's account of a failure.
	output, failure scan.Clip
	inFailure       bool
}

// nameLines is room for a text and a location for each of twelve containers.
const nameLines = 24

var (
	ginkgoHeader = regexp.MustCompile(`^(?:[•+↺RSP]|•!|•\.\.\.|Failure|Panic|\[[A-Za-z ()]*Suite\)?\])` +
		`(?: \[?(FAILED|PANICKED|TIMEDOUT|INTERRUPTED|ABORTED|SKIPPED|SKIPPING|PENDING|PASSED|Failure|Panic|Timeout)!?\]?)?` +
		`(?: in Spec [A-Za-z ()]+| DURING REPETITION #\d+| \[(?:SLOW TEST|MEASUREMENT)\]| \[FLAKEY TEST - TOOK (\d+) ATTEMPTS TO PASS\])*` +
		`(?: \[(?:SLOW TEST:)?([\d.,]+) seconds\])?$`)
	ginkgoFailureStart = regexp.MustCompile(`^\[(?:FAILED|PANICKED|TIMEDOUT|INTERRUPTED|ABORTED)\](?: |$)`)
	ginkgoAnnotation   = regexp.MustCompile(`^::error file=(.*),line=(\d+)::(\w+)`)
)

func (b *ginkgoBlock) reset() {
	b.output.Reset()
	b.failure.Reset()
	*b = ginkgoBlock{lead: b.lead[:0], named: b.named[:0], output: b.output, failure: b.failure}
}

func (b *ginkgoBlock) read(line []byte, texts *parsed.Builder) {
	if b.status == console.NoStatus && b.header(line) {
		b.output.Reset()
		b.lines, b.inFailure = 0, false
		return
	}
	head := &b.lead
	if b.status != console.NoStatus {
		head = &b.named
	}
	if b.lines < nameLines && (len(line) > 0 || b.lines > 0) {
		*head = append(append(*head, line[:min(len(line), scan.MaxName)]...), '\n')
		b.lines++
	}
	text := bytes.TrimPrefix(line, []byte("  "))
	switch {
	case scan.HasPrefix(text, "Attempt #") && scan.Contains(text, " Retrying ", " Repeating "):
		b.endTry(scan.Contains(text, " Retrying "), texts)
		return
	case scan.HasPrefix(text, "[") && !scan.Contains(text[:min(len(text), len("[INTERRUPTED] in ["))], "] in [") && ginkgoFailureStart.Match(text):
		b.inFailure = true
	case scan.HasPrefix(text, "> Enter ["), scan.HasPrefix(text, "< Exit ["), scan.HasPrefix(text, "There were additional failures"), scan.HasPrefix(text, "<< "):
		b.inFailure = false
	case scan.HasPrefix(text, "::error "):
		text = ginkgoAnnotation.ReplaceAll(text, []byte("In [$3] at: $1:$2 @"))
	}
	into := &b.output
	if b.inFailure {
		into = &b.failure
	}
	into.WriteLine(text)
}

func (b *ginkgoBlock) header(line []byte) bool {
	if scan.HasPrefix(line, `•{"msg":`) || scan.HasPrefix(line, "•S") || scan.HasPrefix(line, "•P") {
		line = line[:len("•")] // Skips, or Kubernetes' progress, follow version 1's mark for a pass.
	}
	if seconds, ok := bytes.CutPrefix(line, []byte("• [")); ok && len(seconds) > 0 && seconds[0]-'0' <= 9 && bytes.HasSuffix(seconds, []byte(" seconds]")) {
		b.status, b.duration = ci.Passed, scan.ParseSeconds(bytes.TrimSuffix(seconds, []byte(" seconds]")))
		return true // Nearly every header is such.
	}
	if string(line) != "•" && (len(line) == 0 || scan.IsSpace(line[0]) || line[len(line)-1] != ']') {
		return false
	}
	match := ginkgoHeader.FindSubmatch(line)
	if match == nil || line[0] == '[' && len(match[3]) == 0 {
		return false
	}
	b.state, b.tries, b.duration = string(match[1]), min(scan.ParseCount(match[2]), scan.MaxTries), scan.ParseSeconds(match[3])
	switch {
	case scan.HasPrefix(line, "Failure"), scan.HasPrefix(line, "Panic"):
		b.status = ci.Failed
	case line[0] == 'S', line[0] == 'P', b.state == "SKIPPED":
		b.status = ci.Skipped
	case b.state == "", b.state == "PASSED":
		b.status = ci.Passed
	default:
		b.status = ci.Failed
	}
	return true
}

// endTry notes a try that Ginkgo repeats. Short of -vv it prints only where that failed.
func (b *ginkgoBlock) endTry(failed bool, texts *parsed.Builder) {
	try := ci.Attempt{Status: ci.Passed, Duration: ci.UnknownDuration}
	if failed {
		output := texts.Text(&b.output)
		try.Status, try.Text = ci.Failed, texts.FailureText(cmp.Or(texts.Text(&b.failure), output[strings.LastIndexByte(output, '\n')+1:]))
	}
	if len(b.earlier) < scan.MaxTries {
		b.earlier = append(b.earlier, try)
	}
	b.output.Reset()
	b.failure.Reset()
	b.inFailure = false
}

// attempts are the block's tries. It has none if it is about no spec, or names none and did not fail.
func (b *ginkgoBlock) attempts(texts *parsed.Builder, labelled bool) []ci.Attempt {
	if b.status == console.NoStatus {
		return nil
	}
	name, used := specName(string(b.named), labelled)
	if name == "" {
		name = announcedName(string(b.lead), labelled)
	}
	if name == "" && b.status != ci.Failed {
		return nil
	}
	last := ci.Attempt{Test: texts.Name([]byte(name)), Status: b.status, Duration: b.duration, Setup: IsGinkgoHook(name)}
	if b.status == ci.Failed {
		text := texts.Text(&b.failure)
		if text == "" {
			// Before version 2.5 the message simply follows the name.
			lines := strings.SplitN(texts.Text(&b.output), "\n", used+1)
			text = strings.TrimSpace(lines[len(lines)-1])
		}
		last.Text = texts.FailureText(text)
		last.CutOff = IsGinkgoEcho(b.state, text)
	}
	attempts := b.earlier
	for len(attempts) < b.tries-1 {
		attempts = append(attempts, ci.Attempt{Status: ci.Failed, Duration: ci.UnknownDuration})
	}
	for i := range attempts {
		if attempts[i].Test = last.Test; attempts[i].Status == ci.Failed {
			attempts[i].Try = ci.TriedAgain
		}
	}
	return append(attempts, last)
}
