package actions

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// The keys of hints, and the beginnings of keys.
const (
	listedKey    = "listed"
	workflowsKey = "workflows"
	dayKey       = "day "
	jobKey       = "job "
	checkoutKey  = "checkout "
	artifactKey  = "artifact "
)

// hint is the zero value if there is none, or if another version wrote it differently.
func hint[T any](s *Source, key string) (value T) {
	if json.Unmarshal(s.hints[key], &value) != nil {
		return *new(T)
	}
	return value
}

func (s *Source) setHint(ctx context.Context, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil || bytes.Equal(encoded, s.hints[key]) {
		return err
	}
	s.hints[key] = encoded
	return s.memory.SetHint(ctx, key, encoded)
}

// jobHint is what reading a job's executions has shown.
type jobHint struct {
	// Sampled is when the last green execution that was read began.
	Sampled time.Time `json:"sampled"`
	// Green is the id of the newest of them.
	Green int64 `json:"green"`
	Tests bool  `json:"tests"`
	// Reports means that its artifacts have held tests, and Retries that a test has failed in a green execution.
	Reports bool `json:"reports"`
	Retries bool `json:"retries"`
	// Longest is the most time that a green execution that was read took.
	Longest time.Duration `json:"longest"`
}

// wantsGreen reports whether a green execution is read at once. Reports expire and retries are
// flakes, so those always are. Else one a day keeps up with the job's list of tests.
func (h jobHint) wantsGreen(started time.Time) bool {
	interval := day
	if !h.Tests {
		interval = week
	}
	return h.Reports || h.Retries || started.Sub(h.Sampled).Abs() > interval
}

// artifactHint is what downloading the artifacts of one kind has shown.
type artifactHint struct {
	Held bool `json:"held"`
	// Some reports are uploaded only after a failure, so green and red jobs are counted apart.
	Green emptyDownloads `json:"green"`
	Red   emptyDownloads `json:"red"`
}

// emptyDownloads counts downloads without a report. Last is when the latest of them was uploaded.
type emptyDownloads struct {
	Times int       `json:"times"`
	Last  time.Time `json:"last"`
}

func (h *artifactHint) emptyIn(failed bool) *emptyDownloads {
	if failed {
		return &h.Red
	}
	return &h.Green
}

const (
	// Zipped reports take kilobytes, or a few megabytes for the largest suites. More is a bundle of logs, or a build.
	smallArtifact = 10 << 20
	// A job that dies early uploads no report, so one look is too few.
	looksAtSmall = 3
)

var (
	reportWord = regexp.MustCompile(`(?i)unit|report|result|ginkgo|trx|ctrf|surefire`)
	// Versions, counters and commits differ between artifacts of one kind.
	varyingPart = regexp.MustCompile(`[0-9a-f]{7,}|\d+`)
)

func artifactKind(workflow, name string) string {
	return artifactKey + workflow + " / " + varyingPart.ReplaceAllString(name, "N")
}

// worthDownload gives an artifact whose kind has never held a report a few chances, and then one a week.
func (h artifactHint) worthDownload(name string, size int64, created time.Time, failed bool) bool {
	looks, seen := looksAtSmall, h.emptyIn(failed)
	if size > smallArtifact {
		looks = 1
	}
	plausible := size <= smallArtifact || reportWord.MatchString(name)
	return h.Held || plausible && (seen.Times < looks || created.Sub(seen.Last).Abs() > week)
}
