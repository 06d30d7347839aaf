package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/text/words"
)

// What fits on a screen. The dashboard has the rest.
const shownTests, shownDrafts = 5, 10

// summarise says what a pass stored, what is broken and what the bot did.
func summarise(ctx context.Context, out io.Writer, q *query.Reader, project pipeline.Project, result pipeline.PassResult, took time.Duration) error {
	total, err := q.Summary(ctx, project.ID)
	if err != nil {
		return err
	}
	say := func(format string, args ...any) { fmt.Fprintln(out, app.Printable(fmt.Sprintf(format, args...))) }
	say("Project %s, in %.1f s", project.Name, took.Seconds())
	if read := result.Read; read.New+read.Updated > 0 {
		say("  Stored %s and updated %s: %s passed, %s failed, %s skipped.", words.Count(read.New, "new run"), words.Number(read.Updated),
			words.Number(read.Totals.Passed), words.Number(read.Totals.Failed), words.Number(read.Totals.Skipped))
	} else if len(project.Sources) > 0 {
		say("  No new runs.")
	}
	for _, sent := range result.Sent {
		say("  Told %s: %s", sent.Route, sent.Title)
	}
	for _, sentence := range result.Files {
		say("  %s", sentence)
	}
	for _, mirror := range result.Mirrors {
		say("  Mirrored %s: %s, %s new or changed.", mirror.Repo.GitHub.Name, words.Count(mirror.Total, "issue"), words.Number(mirror.Changed))
	}
	for _, repo := range project.Repos {
		if left := result.Left[pipeline.IssuesLocation(repo)]; left.Notice != "" {
			say("  Left to fetch from %s. %s", pipeline.IssuesLocation(repo), left.Notice)
		}
	}
	for _, source := range project.Sources {
		if left := result.Left[source.Location]; left.Summary() != "" {
			say("  %s", strings.TrimSpace(fmt.Sprintf("Left to fetch from %s: %s. %s", source.Location, left.Summary(), left.Notice)))
		}
	}
	if total.Runs == 0 {
		issues, err := issuedb.CountIssues(ctx, q.Store, project.ID)
		if err != nil {
			return err
		} else if issues > 0 {
			say("  It holds %s. Start server, and its Issues page sorts them into queues.", words.Count(issues, "issue"))
		}
		say("  It has no runs yet. Give it a folder of reports, a bucket or a repository that uses GitHub Actions.")
		sayBot(say, project.Bot.Mode, result.Bot)
		return nil
	}
	say("  It holds %s of %s, from %s to %s.", words.Count(total.Runs, "run"), words.Count(total.Jobs, "job"),
		total.First.UTC().Format(time.DateOnly), total.Last.UTC().Format(time.DateOnly))
	if total.Unreadable > 0 {
		say("  %s could not be read. A run with such a file is marked incomplete.", words.Count(total.Unreadable, "file"))
	}
	if err := sayStates(ctx, say, q, project.ID); err != nil {
		return err
	}
	sayBot(say, project.Bot.Mode, result.Bot)
	return nil
}

type sayFunc func(format string, args ...any)

func sayStates(ctx context.Context, say sayFunc, q *query.Reader, projectID int32) error {
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return err
	}
	headings := map[ci.State]string{ci.Broken: "Broken", ci.Flaky: "Flaky", ci.Unknown: "Failed lately, too soon to judge"}
	for _, state := range []ci.State{ci.Broken, ci.Flaky, ci.Unknown} {
		tests, total, err := q.WorstTests(ctx, scope, "", []ci.State{state}, query.TestPage{Limit: shownTests, Jobs: shownJobs})
		switch {
		case err != nil:
			return err
		case total > 0:
			say("")
			say("%s: %s", headings[state], words.Count(total, "test"))
		case state == ci.Broken:
			say("")
			say("No test is broken.")
		}
		for _, test := range tests {
			sayTest(say, test)
		}
		sayRest(say, total-len(tests))
	}
	return nil
}

const shownJobs = 3

func sayTest(say sayFunc, test query.TestGroup) {
	say("  %s", test.Jobs[0].Name)
	for _, job := range test.Jobs {
		since := ""
		if job.State == ci.Broken {
			since = ", since build " + job.FirstBad.Build
		} else if job.Flakes > 0 {
			since = ", and also passed in " + words.Number(job.Flakes)
		}
		say("    in %s: failed %s of %s%s", job.Job, words.Number(job.CountedFailures()), words.Count(job.CountedRuns(), "run"), since)
	}
	if test.MoreJobs > 0 {
		say("    and in %s", words.Count(test.MoreJobs, "more job"))
	}
}

func sayBot(say sayFunc, mode bot.Mode, result pipeline.BotResult) {
	if len(result.Filed) > 0 {
		say("")
		say("Filed in %s: %s", result.Repo, words.Count(len(result.Filed), "issue"))
	}
	for _, issue := range result.Filed {
		say("  #%d %s", issue.Issue, issue.Title)
	}
	if len(result.Done) > len(result.Filed) {
		say("")
		say("Also done:")
	}
	for _, entry := range result.Done {
		if entry.Action != bot.File {
			say("  %s #%d: %s", entry.Action, entry.Issue, entry.Reason)
		}
	}
	if len(result.Upkeep) > 0 {
		say("")
		say("Not sent: %s to issues that exist. The Bot page has them.", words.Count(len(result.Upkeep), "write"))
	}
	if len(result.Drafts) == 0 {
		return
	}
	say("")
	if mode == bot.ModeLive {
		say("Held back: %s", words.Count(len(result.Drafts), "draft"))
	} else {
		say("Drafted, not filed: %s. To file them, add --bot live --bot-repo %s", words.Count(len(result.Drafts), "issue"), cmp.Or(result.Repo, "OWNER/REPO"))
	}
	said := map[string]bool{"": true}
	for _, draft := range result.Drafts[:min(len(result.Drafts), shownDrafts)] {
		say("  %s", draft.Title)
	}
	sayRest(say, len(result.Drafts)-shownDrafts)
	for _, draft := range result.Drafts {
		if !said[draft.Held] && result.Repo != "" {
			said[draft.Held] = true
			say("  Held: %s", draft.Held)
		}
	}
}

func sayRest(say sayFunc, rest int) {
	if rest > 0 {
		say("  and %s more", words.Number(rest))
	}
}
