package cluster

import (
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/excerpt"
)

func isBuild(test string) bool { return strings.HasSuffix(test, " "+ci.JobLevelTest) }

// reasonOfBuild leaves out the lines of a job-level failure that are only there for people to read.
func reasonOfBuild(text string) string {
	reason, _, _ := strings.Cut(text, "\n"+ci.MoreOfTheLog+"\n")
	return reason
}

// readBuild takes every line of a build's reason, as they were chosen already. Tools that run at once print in any order.
func (s *Signer) readBuild(text string) {
	s.reader.Excerpt = excerpt.Excerpt{Lines: s.reader.Lines[:0], Unordered: true}
	for line := range strings.Lines(reasonOfBuild(text)) {
		s.reader.Lines = append(s.reader.Lines, excerpt.Line{Text: strings.TrimSpace(line), Stated: true})
	}
}
