package signal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Report is the signal of a set.
type Report struct {
	Set Set
	// To ends the week of the figures, and staleness is judged at AsOf.
	To, AsOf time.Time
	Go       bool
	Jobs     []Job
}

// Decide says no-go if a blocking job is broken or stale, or if the set has no job at all.
func Decide(set Set, evidence []Evidence, to, asOf time.Time) Report {
	report := Report{Set: set, To: to, AsOf: asOf}
	for _, e := range evidence {
		report.Jobs = append(report.Jobs, judge(e, set.Limits, to, asOf))
	}
	report.Go = len(report.Jobs) > 0 && !slices.ContainsFunc(report.Jobs, Job.stops)
	return report
}

func (j Job) stops() bool { return j.Blocking && (j.State == ci.Broken || j.State == Stale) }

// Role is blocking or informing.
func (m Member) Role() string {
	if m.Blocking {
		return "blocking"
	}
	return "informing"
}

// Label is the job with its branch.
func (m Member) Label() string {
	if m.Branch == "" {
		return m.Job
	}
	return m.Job + " on " + m.Branch
}

// Verdict is go or no-go.
func (r Report) Verdict() string {
	if r.Go {
		return "go"
	}
	return "no-go"
}

// Reasons explain the verdict, a line each.
func (r Report) Reasons() []string { return r.reasons(func(name string) string { return name }) }

func (r Report) reasons(quote func(string) string) []string {
	var reasons []string
	blocking := 0
	for _, job := range r.Jobs {
		if job.stops() {
			reasons = append(reasons, fmt.Sprintf("Blocking job %s is %s. %s", quote(job.Label()), job.State, job.Reason))
		}
		if job.Blocking {
			blocking++
		}
	}
	switch {
	case len(r.Jobs) == 0:
		return []string{"The set has no job that has run."}
	case blocking == 0:
		return []string{"The set has no blocking job."}
	case r.Go:
		return []string{fmt.Sprintf("Of %s, none is broken or stale.", words.Count(blocking, "blocking job"))}
	}
	return reasons
}

// Gap is something amiss that no open issue covers: a test, or with none a whole job.
type Gap struct {
	Job   *Job
	Test  *Test
	State ci.State
}

// Gaps lists what has no open issue.
func (r Report) Gaps() []Gap {
	var gaps []Gap
	for i := range r.Jobs {
		job := &r.Jobs[i]
		if job.State == Stale || job.State == ci.Broken && (len(job.Tests) == 0 || job.Tests[0].State != ci.Broken) {
			gaps = append(gaps, Gap{job, nil, job.State})
		}
		for k := range job.Tests {
			if test := &job.Tests[k]; !test.Tracked() {
				gaps = append(gaps, Gap{job, test, test.State})
			}
		}
	}
	return gaps
}

const (
	// These keep a report within the 65,536 characters of a GitHub comment for a set of usual size.
	longestName, maxTestsOfAJob, maxGaps = 300, 10, 50
)

func quoted(text string) string { return bot.InlineCode(text, longestName) }

// Markdown is the report to paste. Every name stands in code, where it means nothing.
func (r Report) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## Release signal for %s: %s\n\n", quoted(r.Set.Name), strings.ToUpper(r.Verdict()))
	for _, reason := range r.reasons(quoted) {
		fmt.Fprintf(&b, "- %s\n", reason)
	}
	if len(r.Jobs) == 0 {
		return b.String()
	}
	const minute = "2006-01-02 15:04 UTC"
	limits := r.Set.Limits
	fmt.Fprintf(&b, "\nAs of %s. Figures are for the week up to %s.\n\n", r.AsOf.UTC().Format(minute), r.To.UTC().Format(minute))
	fmt.Fprintf(&b, "| Job | Role | State | Passed (least %d%%) | Duration (most %s) | Interval (most %s) |\n|---|---|---|--:|--:|--:|\n",
		limits.MinPassPercent, words.Span(limits.MaxDuration), words.Span(limits.MaxInterval))
	for _, job := range r.Jobs {
		passed := "–"
		if job.Runs > 0 {
			passed = words.Percent(job.Passed, job.Runs) + " of " + words.Number(job.Runs)
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s | %s |\n", strings.ReplaceAll(quoted(job.Label()), "|", `\|`), job.Role(), job.State,
			passed, spanOrDash(job.Duration), spanOrDash(job.Interval))
	}
	for _, job := range r.Jobs {
		if job.State != ci.Passing || len(job.Breaches) > 0 {
			job.writeDetails(&b)
		}
	}
	r.writeGaps(&b)
	return b.String()
}

func (j Job) writeDetails(b *strings.Builder) {
	fmt.Fprintf(b, "\n### %s: %s\n\n%s\n", quoted(j.Label()), j.State, strings.Join(append([]string{j.Reason}, j.Breaches...), " "))
	for i, test := range j.Tests {
		if i == 0 {
			b.WriteString("\n")
		} else if i == maxTestsOfAJob {
			fmt.Fprintf(b, "- and %d more\n", len(j.Tests)-i)
			break
		}
		if fmt.Fprintf(b, "- %s: %s, ", test.State, quoted(test.Name)); test.Runs == 0 {
			b.WriteString("not run this week")
		} else {
			fmt.Fprintf(b, "failed in %s of %s", words.Number(test.CountedFailures()), words.Count(test.CountedRuns(), "run"))
		}
		if test.FirstBadBuild != "" {
			fmt.Fprintf(b, ", since build %s", quoted(test.FirstBadBuild))
		}
		for _, issue := range test.Issues {
			if ci.IsRepoName(issue.Repo) {
				fmt.Fprintf(b, "; %s#%d%s", issue.Repo, issue.Number, map[bool]string{true: " (closed)"}[issue.Closed])
			}
		}
		b.WriteString("\n")
	}
}

func (r Report) writeGaps(b *strings.Builder) {
	gaps := r.Gaps()
	for i, gap := range gaps {
		if i == 0 {
			b.WriteString("\n### Without an open issue\n\n")
		} else if i == maxGaps {
			fmt.Fprintf(b, "- and %d more\n", len(gaps)-i)
			break
		}
		what := "the job"
		if gap.Test != nil {
			what = quoted(gap.Test.Name) + " in"
		}
		fmt.Fprintf(b, "- %s: %s %s\n", gap.State, what, quoted(gap.Job.Label()))
	}
}

func spanOrDash(d time.Duration) string {
	if d == 0 {
		return "–"
	}
	return words.Span(d)
}

// The states of a set of jobs. The values are stored.
const (
	SetSound  = "sound"
	SetBroken = "broken"
	SetStale  = "stale"
)

// SetState is how a set of jobs stands.
type SetState struct {
	Name, State string
	Reasons     []string
	// AsOf is the past for an archive.
	AsOf time.Time
}

// Alert is the state of the set that people are told of. Only its blocking jobs count, and a broken one outweighs a stale one.
func (r Report) Alert() SetState {
	state := SetState{Name: r.Set.Name, State: SetSound, Reasons: r.Reasons(), AsOf: r.AsOf}
	for _, job := range r.Jobs {
		if job.Blocking && job.State == ci.Broken {
			state.State = SetBroken
		} else if job.Blocking && job.State == Stale && state.State == SetSound {
			state.State = SetStale
		}
	}
	return state
}
