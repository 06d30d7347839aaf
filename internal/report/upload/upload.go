// Package upload decides how reports that were sent to us join what is stored of their run.
package upload

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/retry"
)

// Mark begins the Version of an uploaded report, and the Fingerprint of a run that no source has stored.
const Mark = "upload "

// Upload is one request's worth of reports.
type Upload struct {
	// Run has a Result only if the sender stated how the job has gone.
	Run   ci.Run
	Shard string
	// Leg and ShardAttempt are as in ci.Report.
	Leg          string
	ShardAttempt int64
	Reports      []ci.Report
	exited       bool
}

// Stored is a run before the upload. It is zero if there is none.
type Stored struct {
	ID          int64
	Run         ci.Run
	Fingerprint string
	Settled     bool
	// LogExcerpt is the text of its job-level failure.
	LogExcerpt string
	// Reports have no Attempts. Findings tell of those, but not of what cancelled parts failed or left unfinished.
	Reports []ci.Report
	retry.Findings
}

// Merge gives the delivery that adds an upload to a run. Its result is right once stored has the
// upload's reports, so save it and merge again: that and any later delivery has no reports.
func Merge(stored Stored, upload Upload, now time.Time) *ci.Delivery {
	delivery := &ci.Delivery{Run: stored.Run, Fingerprint: stored.Fingerprint, Settled: stored.Settled, LogExcerpt: stored.LogExcerpt}
	for _, report := range upload.Reports {
		if report, isNew := place(report, upload, stored.Reports); isNew {
			report.Machine = upload.Run.Machine
			delivery.Reports = append(delivery.Reports, report)
		}
	}
	// The sender's machine is the run's too, unless it ran only one shard.
	if upload.Shard != "" {
		upload.Run.Machine = ci.Machine{}
	}
	delivery.Run.Machine = upload.Run.Machine
	words := strings.Fields(stored.Fingerprint)
	if stored.ID != 0 && (!strings.HasPrefix(stored.Fingerprint, Mark) || len(words) < 2) {
		return delivery // A source knows the build better.
	}
	var stated statements
	if stored.ID != 0 {
		stated = parseStatements(words[1])
	}
	stated = stated.with(upload)
	run := merged(stored.Run, upload.Run, now)
	// This first guess spares most uploads a second write.
	run.Result = stated.result(stored.With(delivery.Reports))
	// The same reports again do not make the job longer.
	if finished := upload.Run.Finished; finished.After(run.Started) && (run.Finished.IsZero() || len(delivery.Reports) > 0 && finished.After(run.Finished)) {
		run.Finished = finished
	}
	facts := fmt.Sprint(run.Result, run.Kind, run.Repo, run.Branch, run.Commit, run.Pulls, run.URL, run.Started.Unix()) + run.HeadBranch + run.DefaultBranch
	if !run.Finished.IsZero() {
		facts += fmt.Sprint(" ", run.Finished.Unix())
	}
	delivery.Run, delivery.Fingerprint = run, fmt.Sprintf("%s%s %x", Mark, stated, xxh3.HashString(facts))
	return delivery
}

// merged keeps what the first upload said of the build, and fills in what that left out.
func merged(stored, given ci.Run, now time.Time) ci.Run {
	run := given
	run.Kind, run.Repo, run.URL = cmp.Or(stored.Kind, given.Kind), cmp.Or(stored.Repo, given.Repo), cmp.Or(stored.URL, given.URL)
	run.Branch, run.Commit = cmp.Or(stored.Branch, given.Branch), cmp.Or(stored.Commit, given.Commit)
	run.HeadBranch, run.DefaultBranch = cmp.Or(stored.HeadBranch, given.HeadBranch), cmp.Or(stored.DefaultBranch, given.DefaultBranch)
	run.Started, run.Finished = cmp.Or(stored.Started, given.Started, now), stored.Finished
	if !given.Started.IsZero() && given.Started.Before(run.Started) {
		run.Started = given.Started
	}
	if len(stored.Pulls) > 0 {
		run.Pulls = stored.Pulls
	}
	if len(run.Pulls) > 0 && !run.Kind.TestsUnmergedCode() {
		run.Kind = ci.Presubmit
	}
	run.Kind = cmp.Or(run.Kind, ci.Postsubmit)
	return run
}
