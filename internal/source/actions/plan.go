package actions

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

const (
	// Runs are recent for this long: enough to tell whether a test is broken now.
	recentTime = 2 * day
	// firstFailures is how many failed runs give the first clusters, in about a hundred requests.
	// Where failures are rare, recent reaches back to cover them.
	firstFailures = 20
	// A run that this many passes could not read goes last, and keeps nothing waiting.
	maxFaults = 3
)

// plan is the workflow runs that are left to read, in order. Each part is newest first.
type plan struct {
	// failed are the recent runs that failed or were re-run, and recent are the other recent ones.
	failed, recent []entry
	// history does not put failures first, as without the passes between them they would inflate every rate.
	history []entry
	// green were read, except for some logs of green jobs.
	green []entry
	// listed counts the runs that the filters allow, read or not.
	listed int
}

func (p plan) allRecent() []entry { return slices.Concat(p.failed, p.recent) }

// nextGreen is as much of green as one pass reads.
func (p plan) nextGreen() []entry {
	logs := 0
	for i, entry := range p.green {
		if logs += entry.LogsLeft; logs >= maxGreenLogs {
			return p.green[:i+1]
		}
	}
	return p.green
}

// unread is all but green.
func (p plan) unread() []entry { return slices.Concat(p.failed, p.recent, p.history) }

// logsLeft counts the logs that green stands for.
func (p plan) logsLeft() (logs int) {
	for _, entry := range p.green {
		logs += entry.LogsLeft
	}
	return logs
}

// plan orders what is enlisted. It sends no request.
func (s *Source) plan(ctx context.Context) (plan, error) {
	rows, err := s.memory.Entries(ctx, s.options.Since, s.now.Add(-rerunWindow), s.filters())
	entries := make([]entry, len(rows))
	for i, row := range rows {
		entries[i] = entry{Attempts: row.Attempts, Progress: row.Progress}
		if err := json.Unmarshal(row.Description, &entries[i].Run); err != nil {
			return plan{}, err
		}
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		// Dynamic runs are GitHub's own, such as Dependabot's, and each has a name of its own.
		builtIn := e.Run.Event == "dynamic" && len(s.options.Workflows.Include) == 0
		return builtIn || !s.options.Workflows.Allows(s.workflowName(e.Run), workflowFile(e.Run))
	})
	return order(entries, s.filters(), s.now), err
}

// order plans entries that are newest first.
func order(entries []entry, filters string, now time.Time) (p plan) {
	p.listed = len(entries)
	horizon, failures := now.Add(-recentTime), 0
	for _, entry := range entries {
		if entry.failed() && failures < firstFailures {
			if failures++; entry.Run.Started.Before(horizon) {
				horizon = entry.Run.Started
			}
		}
	}
	var troubled []entry
	for _, entry := range entries {
		switch read := entry.ReadAttempts >= entry.Attempts && entry.ReadWith == filters; {
		case read && entry.LogsLeft > 0:
			p.green = append(p.green, entry)
		case read:
		case entry.Faults >= maxFaults:
			troubled = append(troubled, entry)
		case entry.Run.Started.Before(horizon):
			p.history = append(p.history, entry)
		case entry.failed():
			p.failed = append(p.failed, entry)
		default:
			p.recent = append(p.recent, entry)
		}
	}
	p.history = append(p.history, troubled...)
	return p
}

// failed is also true of a run that was re-run, which people do because it failed.
func (e entry) failed() bool {
	return e.Run.Attempt > 1 || e.Run.Conclusion == "failure" || e.Run.Conclusion == "timed_out"
}
