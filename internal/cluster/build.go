package cluster

import (
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/excerpt"
	"github.com/flakeline/flakeline/internal/cluster/title"
)

// build is the text of a job-level failure, taken apart. It is zero for a test.
type build struct {
	// step is the heading that names the step which failed, or empty.
	step string
	// reason leaves out the lines that are only there for people to read.
	reason string
	// ranked means that the likeliest line is first. In a text of another origin it may be anywhere.
	ranked, noReason bool
}

func isBuild(test string) bool { return strings.HasSuffix(test, " "+ci.JobLevelTest) }

func parseBuild(text string) (b build) {
	b.reason, _, b.ranked = strings.Cut(text, "\n"+ci.MoreOfTheLog+"\n")
	if first, rest, found := strings.Cut(b.reason, "\n"); found && strings.HasPrefix(first, ci.InStep) && strings.HasSuffix(first, ":") {
		b.step, b.reason, b.ranked = strings.TrimSuffix(first, ":"), rest, true
	}
	b.noReason = strings.HasSuffix(b.reason, ci.NoReason)
	return b
}

// cause is the text to sign. One cause can strike any step, but where none was found, the step is all that is known.
func (b build) cause() string {
	if b.noReason {
		return strings.TrimPrefix(b.step, ci.InStep) + strings.TrimSuffix(b.reason, ci.NoReason)
	}
	return b.reason
}

// excerpt has every line of the reason, as they were chosen already. Tools that run at once print them in any order.
func (b build) excerpt() excerpt.Excerpt {
	const most = 48
	whole := excerpt.Excerpt{Unordered: true}
	for line := range strings.Lines(b.reason) {
		if line = strings.TrimSpace(line); line != "" && len(whole.Lines) < most {
			whole.Lines = append(whole.Lines, excerpt.Line{Text: line, Stated: true})
		}
	}
	return whole
}

// lineTag is a level or a bullet before a line of a log.
var lineTag = regexp.MustCompile(`^(?:\[(?i:error|fatal)\] +|npm (?:ERR!|error) +|[-*>❌✖] +)+`)

// quoteBuild words a build's reason for a title. It is empty if the text is to be quoted as a test's is.
func (s *Signer) quoteBuild() string {
	first, rest, _ := strings.Cut(s.build.reason, "\n")
	switch {
	case first == ci.NoReason && s.build.step != "":
		return "failed in step " + strings.TrimPrefix(s.build.step, ci.InStep) + " with no clear error in its log"
	case first == ci.NoReason:
		return "failed with no clear error in its log"
	case !s.build.ranked && !s.build.noReason:
		return ""
	}
	quote := func(line string) string { return title.Line(lineTag.ReplaceAllString(line, ""), false, &s.scratch) }
	text := quote(first)
	if second, _, _ := strings.Cut(rest, "\n"); second != ci.NoReason && (strings.HasSuffix(first, ":") || !isDistinctive([]byte(first))) {
		text = title.Join(text, quote(second))
	}
	return title.Tidy(text)
}
