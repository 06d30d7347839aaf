package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/report"
)

const (
	logPath = "log"
	// A log can reach the blob store some minutes after its job has ended.
	logDelay = 10 * time.Minute
)

var errTooSoon = errors.New("the log is not there yet")

// readRun passes to deliver the executions of the entry's jobs that are not stored yet, and records how
// far that got. Of an entry in plan.green it reads the logs that were put off.
func (s *Source) readRun(ctx context.Context, entry entry, deliver func([]*ci.Delivery) error) error {
	r := &runReader{Source: s, entry: entry, workflow: s.workflowName(entry.Run), firstSeen: map[[16]byte]execution{}, declared: map[string]map[string]declaredJob{}}
	r.thorough = entry.ReadAttempts >= entry.Attempts && entry.ReadWith == s.filters()
	deliveries, fault := r.read(ctx)
	if err := deliver(deliveries); err != nil {
		return err
	}
	progress := sourcestate.Progress{ReadAttempts: entry.Attempts, ReadWith: s.filters(), LogsLeft: r.logsLeft}
	switch {
	case ctx.Err() != nil || github.IsRateLimit(fault) || fault == nil && r.tooSoon:
		return fault
	case fault != nil:
		progress, fault = entry.Progress, fmt.Errorf("cannot read run %d of %s: %w", entry.Run.ID, r.workflow, fault)
		if progress.Faults++; progress.Faults >= maxFaults {
			progress.LogsLeft = 0 // Inferred passes will do.
		}
	}
	if err := s.memory.SetProgress(ctx, entry.Run.ID, progress); err != nil {
		return err
	}
	if !github.IsForbidden(fault) {
		s.refusedRuns = 0
	} else if s.refusedRuns++; s.refusedRuns >= maxRefusals {
		return unavailable(fault)
	}
	return fault
}

// runReader reads one workflow run.
type runReader struct {
	*Source
	entry    entry
	workflow string
	// thorough reads every green job that has tests.
	thorough bool
	all      []execution
	// uploaded are the artifacts by the id of their job. It is nil until they are listed.
	uploaded map[int64][]github.Artifact
	// firstSeen is the execution that a report's content first came from.
	firstSeen map[[16]byte]execution
	// declared are the jobs of workflow files, by path.
	declared map[string]map[string]declaredJob
	logsLeft int
	// tooSoon means that some job's log is not there yet.
	tooSoon bool
}

// read returns what came before an error, too.
func (r *runReader) read(ctx context.Context) (deliveries []*ci.Delivery, err error) {
	var checkRuns []string
	r.all, checkRuns, err = r.executions(ctx, r.entry)
	if err == nil && len(checkRuns) > 0 { // An earlier version stored them as jobs.
		err = r.memory.Forget(ctx, strconv.FormatInt(r.entry.Run.ID, 10), checkRuns)
	}
	if err != nil {
		return nil, err
	}
	wanted, err := r.wanted(ctx, r.entry.Run, r.all)
	if err == nil {
		wanted, err = r.withoutUploaded(ctx, wanted)
	}
	if err != nil {
		return nil, err
	}
	for _, w := range wanted {
		delivery, err := r.look(ctx, w)
		if err != nil {
			return deliveries, err
		}
		if delivery != nil {
			deliveries = append(deliveries, delivery)
		}
	}
	return deliveries, nil
}

// The fingerprint of an execution that was read ends in checked if its log was asked what it tested, or GitHub why it was cancelled.
const inferred, checked = "actions inferred", " checked"

// look returns nil if there is nothing to store.
func (r *runReader) look(ctx context.Context, w wantedExecution) (_ *ci.Delivery, err error) {
	e, name, earlier := w.execution, w.name, w.earlier
	result, learnt := resultOf(e.Job), hint[jobHint](r.Source, jobKey+name)
	checkoutsKey := checkoutKey + r.entry.Run.Event + " " + name
	checkouts := hint[checkoutHint](r.Source, checkoutsKey)
	read, wantsLog := fmt.Sprintf("actions %d %q", e.ID, r.options.Artifacts), checkouts.wantsLog(r.entry.Run, e.Job)
	// A re-run that passes is the proof of a flake, so it is never left to inference.
	infer := result == ci.Success && e.try == 1 && !earlier.Uploaded && !wantsLog && !learnt.wantsGreen(e.Started) && (!r.thorough || !learnt.Tests)
	if wantsLog || result == ci.Aborted {
		read += checked
	}
	if earlier.Fingerprint == read || earlier.Fingerprint == read+checked {
		return nil, nil
	}
	if infer && learnt.Tests {
		r.logsLeft++
	}
	if infer && earlier.Fingerprint != "" && !earlier.Uploaded {
		return nil, nil
	}
	if result == ci.Aborted {
		if late, err := r.ranOutOfTime(ctx, e.Job, learnt.Longest); err != nil {
			return nil, err
		} else if late {
			e.Conclusion, result = "timed_out", ci.Failure
		}
	}
	delivery := &ci.Delivery{Fingerprint: read, Settled: true}
	if delivery.Run, err = r.tested(ctx, r.entry.Run); err != nil {
		return nil, err
	}
	run := &delivery.Run
	run.Job, run.Repo, run.Try, run.Result, run.URL, run.Location = w.job.Job, w.job.Repo, e.try, result, e.URL, e.URL
	run.Machine = ci.Machine{Runner: e.Runner, Platform: strings.Join(e.Labels, ", ")}
	if run.Started, run.Finished = e.Started, e.Completed; run.Started.IsZero() {
		run.Started = r.entry.Run.Started
	}
	if infer {
		delivery.Fingerprint, delivery.Inferred = inferred, true
		return delivery, nil
	}
	log, err := r.readResults(ctx, w, wantsLog, delivery)
	switch {
	case errors.Is(err, errTooSoon):
		r.tooSoon = true
		return nil, nil
	case err != nil:
		return nil, err
	case log == nil && wantsLog && earlier.Fingerprint+checked == read:
		return nil, nil // It was stored while it had its log.
	case !run.Kind.TestsUnmergedCode() && (log != nil || wantsLog):
		*run = checkouts.place(*run, cmp.Or(log, &report.JobLog{}).Checkouts)
		if err := r.setHint(ctx, checkoutsKey, checkouts); err != nil {
			return nil, err
		}
	}
	// With its log gone, a green job is no different from one that was not read.
	if delivery.Inferred = result == ci.Success && len(delivery.Reports) == 0 && !earlier.Uploaded; delivery.Inferred {
		return delivery, nil
	}
	return delivery, r.setHint(ctx, jobKey+name, learnt.after(delivery, e.ID))
}

// readResults uses the job's reports if it has any, and else its log, which it returns if it was read. An upload counts as its reports.
func (r *runReader) readResults(ctx context.Context, w wantedExecution, wantsLog bool, delivery *ci.Delivery) (_ *report.JobLog, err error) {
	e, uploaded := w.execution, w.earlier.Uploaded
	// What an aborted job was cut short in is no failure, and what it did before is not worth the quota.
	reported := uploaded || delivery.Run.Result == ci.Aborted
	if !reported {
		if delivery.Reports, err = r.readArtifacts(ctx, e); err != nil {
			return nil, err
		}
	}
	dropCutOffs(e.Job, delivery.Reports)
	reported = reported || slices.ContainsFunc(delivery.Reports, func(r ci.Report) bool { return len(r.Attempts) > 0 })
	unexplained := delivery.Run.Result == ci.Failure && !ci.AnyTestFailed(delivery.Reports)
	if reported && !unexplained && !wantsLog {
		return nil, nil
	}
	var log report.JobLog
	var damage error
	err = r.client.JobLog(ctx, r.repo.Name, e.ID, func(content io.Reader) error {
		if log, damage = report.ReadJobLog(content); report.IsBadContent(damage) {
			return nil
		}
		return damage
	})
	switch {
	case github.IsMissing(err) && r.now.Sub(e.Completed).Abs() < logDelay:
		return nil, errTooSoon
	case github.IsMissing(err):
		r.noteOnce("GitHub no longer has the logs of some jobs, so only their results are known.")
		return nil, r.explain(ctx, w, nil, delivery)
	case err != nil:
		return nil, err
	case !reported:
		delivery.Reports = append(delivery.Reports, log.Report(logPath, damage))
		dropCutOffs(e.Job, delivery.Reports)
	}
	return &log, r.explain(ctx, w, &log.End, delivery)
}

// after adds what a delivery shows.
func (h jobHint) after(delivery *ci.Delivery, id int64) jobHint {
	green := delivery.Run.Result == ci.Success
	if green {
		h.Green = max(h.Green, id)
		h.Sampled, h.Longest = delivery.Run.Started, max(h.Longest, delivery.Run.Finished.Sub(delivery.Run.Started))
	}
	for _, read := range delivery.Reports {
		h.Tests = h.Tests || read.Format != ""
		h.Reports = h.Reports || green && !read.FromLog && len(read.Attempts) > 0
		h.Retries = h.Retries || green && slices.ContainsFunc(read.Attempts, func(a ci.Attempt) bool { return a.Status == ci.Failed })
	}
	return h
}
