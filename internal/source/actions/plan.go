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
	// FirstFailures is how many failed runs give the first clusters, in about a hundred requests.
	// Where failures are rare, recent reaches back to cover them.
	FirstFailures = 20
	// A run that this many passes could not read goes last, and keeps nothing waiting.
	mostFaults = 3
)

// Plan is the workflow runs that are left to read, in order. Each part is newest first.
type Plan struct {
	// Failed are the recent runs that failed or were re-run, and Recent are the other recent ones.
	Failed, Recent []Entry
	// History does not put failures first, as without the passes between them they would inflate every rate.
	History []Entry
	// Green were read, but for some logs of green jobs.
	Green []Entry
	// Listed counts the runs that the filters allow, read or not.
	Listed int
}

// Unread is all but Green.
func (p Plan) Unread() []Entry { return slices.Concat(p.Failed, p.Recent, p.History) }

// LogsLeft counts the logs that Green stands for.
func (p Plan) LogsLeft() (logs int) {
	for _, entry := range p.Green {
		logs += entry.LogsLeft
	}
	return logs
}

// Plan orders what is enlisted. It sends no request.
func (s *Source) Plan(ctx context.Context) (Plan, error) {
	rows, err := s.memory.Entries(ctx, s.options.Since, s.now.Add(-rerunWindow), s.options.filters())
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		entries[i] = Entry{Attempts: row.Attempts, Progress: row.Progress}
		if err := json.Unmarshal(row.Description, &entries[i].Run); err != nil {
			return Plan{}, err
		}
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		// Dynamic runs are GitHub's own, such as Dependabot's, and each has a name of its own.
		builtIn := e.Run.Event == "dynamic" && len(s.options.Workflows.Include) == 0
		return builtIn || !s.options.Workflows.Allows(s.Workflow(e.Run), workflowFile(e.Run))
	})
	return order(entries, s.options.filters(), s.now), err
}

// order plans entries that are newest first.
func order(entries []Entry, filters string, now time.Time) (plan Plan) {
	plan.Listed = len(entries)
	horizon, failures := now.Add(-recentTime), 0
	for _, entry := range entries {
		if entry.failed() && failures < FirstFailures {
			if failures++; entry.Run.Started.Before(horizon) {
				horizon = entry.Run.Started
			}
		}
	}
	var troubled []Entry
	for _, entry := range entries {
		switch read := entry.ReadAttempts >= entry.Attempts && entry.ReadWith == filters; {
		case read && entry.LogsLeft > 0:
			plan.Green = append(plan.Green, entry)
		case read:
		case entry.Faults >= mostFaults:
			troubled = append(troubled, entry)
		case entry.Run.Started.Before(horizon):
			plan.History = append(plan.History, entry)
		case entry.failed():
			plan.Failed = append(plan.Failed, entry)
		default:
			plan.Recent = append(plan.Recent, entry)
		}
	}
	plan.History = append(plan.History, troubled...)
	return plan
}

// failed is also true of a run that was re-run, which people do because it failed.
func (e Entry) failed() bool {
	return e.Run.Attempt > 1 || e.Run.Conclusion == "failure" || e.Run.Conclusion == "timed_out"
}
