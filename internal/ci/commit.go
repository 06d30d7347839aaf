package ci

import (
	"regexp"
	"strings"
)

// ReleaseTag matches a tag that stands for a run's commit where the hash is unknown, in Go and in Postgres.
const ReleaseTag = `^v\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?$`

var releaseTag = regexp.MustCompile(ReleaseTag)

// IsReleaseTag reports whether name is a ReleaseTag.
func IsReleaseTag(name string) bool { return releaseTag.MatchString(name) }

// ShortCommit abbreviates a hash to so many digits, and leaves a release's tag whole.
func ShortCommit(commit string, digits int) string {
	if IsReleaseTag(commit) {
		return commit
	}
	return commit[:min(len(commit), digits)]
}

// ShortestHash is the least length to which Git abbreviates a commit.
const ShortestHash = 7

// SameCommit reports whether two names are known to be of one commit. Either may be an abbreviated hash.
func SameCommit(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a != "" && a == b || len(a) >= ShortestHash && strings.HasPrefix(b, a) && strings.Trim(b, "0123456789abcdef") == ""
}

// Merges are the pull requests merged in a range of commits. They are stored, so their JSON never changes.
type Merges struct {
	// Pulls are the latest first.
	Pulls []MergedPull `json:"pulls"`
	// Partial means that the range was too long, and only its latest part was read.
	Partial bool `json:"partial"`
}

// MergedPull is a pull request that was merged.
type MergedPull struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Author string `json:"author"`
	// URL is http or https, or empty.
	URL string `json:"url"`
	// Files are those that it changed, also by their former names; of a very large one, only the first.
	Files []string `json:"files"`
}
