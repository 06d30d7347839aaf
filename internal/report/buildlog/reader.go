// Package buildlog finds what a job's log tells besides its tests: why the build failed, and what it checked out.
package buildlog

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/report/scan"
	"github.com/flakeline/flakeline/internal/text/redact"
)

const (
	// window is how many bytes of a step's end are searched: some 20,000 lines, for the diagnostics that follow a failure.
	window = 2 << 20
	// maxFailedSteps allows for steps that may fail without failing the job.
	maxFailedSteps = 4
)

// Each line that is kept begins with one of these.
const plainMark, redMark = ' ', '!'

// Reader keeps the end of each failed step of a log, and only looks into it when asked: most logs need no reason.
// A log that marks no steps is one step.
type Reader struct {
	failed  []step
	current step
	// inScript is set while Actions quotes a step's commands, and cleaning while the CI tidies up.
	inScript, cleaning bool
	// stopped is Prow's message that it ended the build.
	stopped string
}

type step struct {
	text   []byte
	failed bool
	// failedAt is zero if the log has no times.
	failedAt time.Time
}

var (
	red       = regexp.MustCompile(`\x1b\[(?:\d+;)*(?:31|91|41)(?:;\d+)*m`)
	prowStops = regexp.MustCompile(`Process did not finish before|Entrypoint received interrupt|could not start the process`)
)

// Read takes a line as the CI wrote it, and as the tool printed it.
func (r *Reader) Read(raw, line []byte) {
	stamp, marked := cutStamp(raw)
	switch {
	case scan.HasPrefix(marked, "##[group]Run "):
		r.endStep()
		r.inScript, r.cleaning = true, false
	case scan.HasPrefix(marked, "##[endgroup]"):
		r.inScript = false
	case scan.HasPrefix(line, "Post job cleanup."), scan.HasPrefix(line, "Cleaning up after docker in docker"), scan.HasPrefix(line, "Cleaning up orphan processes"):
		r.cleaning = true
	case scan.HasPrefix(line, "Done cleaning up after docker in docker"):
		r.cleaning = false
	case scan.HasPrefix(line, `{"component":`):
		if r.stopped == "" && prowStops.Match(line) {
			r.stopped = prowMessage(line)
		}
	case scan.HasPrefix(marked, "##[error]"):
		// A step that cleans up can fail the job too.
		r.current.failed = true
		r.current.failedAt, _ = time.Parse(time.RFC3339Nano, string(stamp))
		r.current.add(redMark, line)
	case r.inScript, r.cleaning, len(line) == 0:
	case bytes.IndexByte(raw, '\x1b') >= 0 && red.Match(raw[:min(len(raw), maxLine)]):
		r.current.add(redMark, line)
	default:
		r.current.add(plainMark, line)
	}
}

func (s *step) add(mark byte, line []byte) {
	if len(s.text) > 2*window {
		_, kept, _ := bytes.Cut(s.text[window:], []byte("\n"))
		s.text = append(s.text[:0], kept...)
	}
	s.text = append(append(append(s.text, mark), line[:min(len(line), redact.Reach)]...), '\n')
}

func (r *Reader) endStep() {
	if r.current.failed && len(r.failed) < maxFailedSteps {
		r.failed, r.current = append(r.failed, r.current), step{}
	}
	r.current = step{text: r.current.text[:0]}
}

// failedStep is the first that failed at or after a time. If there is none, it is the first that failed, or else the last.
func (r *Reader) failedStep(since time.Time) step {
	steps := r.failed
	if r.current.failed || len(steps) == 0 {
		steps = append(steps[:len(steps):len(steps)], r.current)
	}
	for _, s := range steps {
		if !s.failedAt.Before(since) {
			return s
		}
	}
	return steps[0]
}

// line is one line of a step, fit to show.
type line struct {
	text   string
	indent int
	red    bool
}

// lines redacts the step as a whole, since a secret can span lines.
func (s step) lines() (lines []line) {
	var text strings.Builder
	isRed := map[string]bool{}
	for raw := range bytes.Lines(s.text) {
		cleaned := withoutLogPrefix(scan.CleanText(raw[1:]))
		if raw[0] == redMark {
			isRed[strings.TrimSpace(cleaned)] = true
		}
		text.WriteString(cleaned + "\n")
	}
	for whole := range strings.Lines(redact.Text(text.String())) {
		if said := strings.TrimSpace(whole); said != "" {
			lines = append(lines, line{clip(strings.Join(strings.Fields(said), " ")), strings.Index(whole, said), isRed[said]})
		}
	}
	return lines
}

// maxLine keeps a message and drops the dump of an object after it.
const maxLine = 500

func clip(text string) string {
	if len(text) <= maxLine {
		return text
	}
	return strings.ToValidUTF8(text[:maxLine], "") + "…"
}
