package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/location"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

// A pass reports this many different warnings. Each run's page has all of its own.
const maxWarnings = 20

// ReadResult is what reading a source stored.
type ReadResult struct {
	// Updated runs were stored before and have changed since.
	New, Updated int
	// Totals are the attempts of the new and updated runs.
	Totals ci.Totals
	// Unreadable counts the files, and the rows of files, that the Observer was told of.
	Unreadable int
}

// ReadSource stores the runs that are new in a source. After an error what was read is kept,
// and the next pass resumes.
func (r *Runner) ReadSource(ctx context.Context, project store.Project, s Source, schedule Schedule) (PassResult, error) {
	row, err := r.ensureSource(ctx, project, s)
	if err != nil {
		return PassResult{}, err
	}
	p := r.newSourcePass(row)
	p.onStored = schedule.OnStored
	err = p.run(ctx, func() error {
		from, err := p.open(ctx, s, sourcedb.Memory(r.Store, row), schedule.SharedQuota)
		if err != nil {
			return err
		}
		defer closeSource(from)
		if err := p.recordJobsLeft(ctx, s, from); err != nil {
			return err
		}
		return from.Read(ctx, from.Jobs(), p.save)
	})
	return PassResult{Read: p.result, Left: map[string]sourcedb.Backlog{s.Location: p.row.Backlog}}, err
}

// Preview says what a pass over a source would read. It stores nothing.
func (r *Runner) Preview(ctx context.Context, projectName string, s Source) (source.Preview, error) {
	row, err := sourcedb.FindSource(ctx, r.Store, projectName, s.Location)
	if err != nil {
		return source.Preview{}, err
	}
	if row.ID == 0 || !s.Options.Since.IsZero() {
		row.Since = new(cmp.Or(s.Options.Since, r.firstSince(s)))
	}
	from, err := r.newSourcePass(row).open(ctx, s, sourcedb.Memory(r.Store, row).ForPreview(), source.SharedQuota{})
	if err != nil {
		return source.Preview{}, err
	}
	defer closeSource(from)
	return from.Preview(ctx)
}

func (r *Runner) ensureSource(ctx context.Context, project store.Project, s Source) (sourcedb.Source, error) {
	row, err := sourcedb.EnsureSource(ctx, r.Store, project.ID, s.Location, s.Options.Since, r.firstSince(s))
	if err == nil && (row.Empty || row.Refused > 0) { // It was taken for a file of issues, as an empty report is.
		err = sourcedb.RecordContent(ctx, r.Store, row.ID, sourcedb.FileContent{})
	}
	return row, err
}

// firstSince is how far back a new source is read unless the user says otherwise.
func (r *Runner) firstSince(s Source) time.Time {
	if location.KindOf(s.Location).Remote {
		return r.Now().Add(-historydb.DefaultWindow).Truncate(time.Second)
	}
	return time.Time{}
}

func closeSource(opened source.Source) {
	if closer, ok := opened.(io.Closer); ok {
		closer.Close()
	}
}

// sourcePass is one pass over one source.
type sourcePass struct {
	*Runner
	row    sourcedb.Source
	writer *rundb.Writer
	// onStored, if not nil, is called after each transaction that changed something.
	onStored func()
	result   ReadResult
	warned   []string
	// status is nil unless the source has reported one.
	status *source.Status
}

func (r *Runner) newSourcePass(row sourcedb.Source) *sourcePass {
	return &sourcePass{Runner: r, row: row, writer: rundb.NewWriter(r.Store, row.ProjectID)}
}

// run calls read, and records that it began and how it ended. It first waits for any other pass
// over the source: two at once would do no harm, but each would read everything.
func (p *sourcePass) run(ctx context.Context, read func() error) error {
	recorded := func() error {
		if err := sourcedb.BeginPass(ctx, p.Store, p.row.ID); err != nil {
			return err
		}
		switch err := read(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case p.status != nil:
			return cmp.Or(err, sourcedb.RecordOutcome(ctx, p.Store, p.row.ID, err, err == nil && p.status.Listed))
		default:
			return cmp.Or(err, sourcedb.RecordPass(ctx, p.Store, p.row.ID, err))
		}
	}
	if err := p.Store.TryLock(ctx, p.row.LockName(), recorded); !errors.Is(err, store.ErrLocked) {
		return err
	}
	p.Observer.Note(p.row.Location, "Another process is reading this source. Waiting for its pass to end.")
	return p.Store.WithLock(ctx, p.row.LockName(), recorded)
}

func (p *sourcePass) open(ctx context.Context, s Source, memory sourcedb.SourceMemory, quota source.SharedQuota) (source.Source, error) {
	env := source.Env{Memory: memory, SetStatus: p.setStatus, Throttle: p.Throttle, GitHub: p.GitHub, Quota: quota,
		Note:     func(sentence string) { p.Observer.Note(s.Location, sentence) },
		Progress: func(unit string, done, total int) { p.Observer.Progress(s.Location, unit, done, total) }}
	kind, options := location.KindOf(s.Location), s.Options
	if options.Now = p.Now(); kind.Remote && p.row.Since != nil {
		options.Since = *p.row.Since
	}
	switch since, given := "Reading builds since "+options.Since.UTC().Format("2006-01-02 15:04 UTC")+".", !s.Options.Since.IsZero(); {
	case options.Since.Unix() <= 0:
		options.Since = time.Time{}
	case s.IsActions(): // Every repository has one, also a repository that has no runs to read.
	case given:
		env.Note(since)
	case p.row.LastSuccess == nil:
		env.Note(since + " The first pass over " + kind.Name + " goes back 14 days unless --since says otherwise.")
	}
	opened, err := location.Open(ctx, s.Location, options, env)
	if err == nil && len(opened.Jobs()) == 0 {
		env.Note(noJobLeft)
	}
	return opened, err
}

const noJobLeft = "No job is left after --job and --exclude-job."

// recordJobsLeft keeps a source whose filters leave nothing from looking read. Actions words its own notice.
func (p *sourcePass) recordJobsLeft(ctx context.Context, s Source, opened source.Source) error {
	switch {
	case s.IsActions():
		return nil
	case len(opened.Jobs()) == 0:
		return sourcedb.RecordNotice(ctx, p.Store, p.row.ID, noJobLeft)
	}
	return sourcedb.RecordNotice(ctx, p.Store, p.row.ID, "")
}

func (p *sourcePass) setStatus(ctx context.Context, status source.Status) error {
	p.status, p.row.Backlog = &status, sourcedb.Backlog{RunsLeft: status.RunsLeft, LogsLeft: status.LogsLeft, Notice: status.Notice}
	return sourcedb.RecordBacklog(ctx, p.Store, p.row.ID, p.row.Backlog, status.Behind)
}

func (p *sourcePass) save(ctx context.Context, deliveries []*ci.Delivery) error {
	var saved []rundb.Saved
	err := p.Throttle.Do(ctx, throttle.Task{}, func() (err error) {
		saved, err = p.writer.Save(ctx, deliveries)
		return err
	})
	if err != nil {
		return err
	}
	before := p.result
	for i, delivery := range deliveries {
		if saved[i].New {
			p.result.New++
		} else if saved[i].Changed {
			p.result.Updated++
		}
		p.result.Totals.Add(saved[i].Totals)
		for _, report := range delivery.Reports {
			if report.Problem != "" {
				p.result.Unreadable++
				p.Observer.Unreadable(fileAddress(delivery.Run, report), report.Problem)
			}
			p.warnOf(delivery.Run, report)
		}
	}
	if p.onStored != nil && p.result != before {
		p.onStored()
	}
	return nil
}

// warnOf reports each warning once, since a test runner repeats it in all of its reports.
func (p *sourcePass) warnOf(run ci.Run, report ci.Report) {
	for _, warning := range report.Warnings {
		if len(p.warned) > maxWarnings || slices.Contains(p.warned, warning) {
			continue
		}
		if p.warned = append(p.warned, warning); len(p.warned) > maxWarnings {
			p.Observer.Note(p.row.Location, "Further warnings are shown only on their runs' pages.")
		} else {
			p.Observer.Note(fileAddress(run, report), "warning: "+warning)
		}
	}
}

// fileAddress names a report so that a person can open it. In a plain folder its path begins with
// the name of its run's own file or subfolder.
func fileAddress(run ci.Run, report ci.Report) string {
	if run.Location == run.URL {
		return report.Path + " of " + run.URL
	}
	if first, _, _ := strings.Cut(report.Path, "/"); strings.HasSuffix(run.Location, "/"+first) {
		return strings.TrimSuffix(run.Location, first) + report.Path
	}
	return run.Location + "/" + report.Path
}
