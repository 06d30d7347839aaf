package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/client/offline"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/location"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/localpg"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/fault"
)

type checkCommand struct{ app.Flags }

// checklist prints a line for each thing that it is told of.
type checklist struct{ failed int }

func (l *checklist) note(subject, found string, err error) {
	if err == nil {
		fmt.Println(app.Printable("ok    " + subject + ": " + found))
		return
	}
	l.failed++
	fmt.Printf("%s\n      %s\n", app.Printable("FAIL  "+subject+": "+err.Error()), fault.KindOf(err).Remedy())
}

func (c *checkCommand) Run(ctx context.Context) error {
	settings, err := c.Settings(time.Now())
	if err != nil {
		return err
	}
	if c.Config == "" && len(settings.Projects) == 0 && c.Database == (app.Database{}) {
		return app.Usage(errors.New("there is nothing to check: give --config, --database-url, --data-dir or a source, as you would to server"))
	}
	settings.Warn(notes{})
	client, err := c.GitHub(settings, notes{})
	if err != nil {
		return err
	}
	var list checklist
	if c.Config != "" {
		list.note(c.Config, words.Count(len(settings.Projects), "project"), nil)
	}
	checkDatabase(ctx, &list, c.Database)
	for _, project := range settings.Projects {
		checkProject(ctx, &list, client, project)
	}
	if list.failed > 0 {
		return fmt.Errorf("%s failed", words.Count(list.failed, "check"))
	}
	return nil
}

// checkDatabase starts a private Postgres that exists, and makes none.
func checkDatabase(ctx context.Context, list *checklist, database app.Database) {
	connect := func() error {
		return using(ctx, database, store.Connect, func(a *app.App) error { return a.Store.CheckRights(ctx, false) })
	}
	if database.DatabaseURL != "" {
		list.note("the database", "it answers", connect())
		return
	}
	dir, err := database.Folder()
	if err != nil {
		list.note("the data folder", "", err)
		return
	}
	major, exists, err := localpg.Check(dir)
	found := fmt.Sprintf("it has no database yet, and Postgres %d is there to make one", major)
	if err == nil && exists {
		found, err = fmt.Sprintf("its Postgres %d answers", major), connect()
	}
	list.note("the data folder "+dir, found, err)
}

func checkProject(ctx context.Context, list *checklist, client *github.Client, project pipeline.Project) {
	if c := project.Conventions; c != nil && len(c.Mainlines) > 0 {
		list.note("the further mainlines of "+project.Name, strings.Join(c.Mainlines, ", "), nil)
	}
	for _, s := range project.Sources {
		if !s.IsActions() { // Those are checked with their repository.
			jobs, err := countJobs(ctx, s)
			list.note(s.Location, words.Count(jobs, "job"), err)
		}
	}
	for _, file := range project.Files {
		result, err := file.Try(notes{})
		if err == nil && result.Refused > 0 {
			err = fault.Content.Mark(fmt.Errorf("as %s it has %s, named above", file.Kind.Name, words.Count(result.Refused, "unreadable part")))
		}
		list.note(file.Location, result.Summary, err)
	}
	for _, name := range project.Repos {
		found, err := checkRepo(ctx, client, name, project)
		list.note(pipeline.IssuesLocation(name), found, err)
	}
	if project.Bot.Repo == "" || project.Bot.Mode == bot.ModeOff {
		return
	}
	_, err := client.Repo(ctx, project.Bot.Repo)
	found := fmt.Sprintf("it would %s in %s", map[bool]string{true: "write", false: "only draft"}[project.Bot.Mode == bot.ModeLive], project.Bot.Repo)
	if err == nil && client.HasToken() {
		account, _, asking := client.Self(ctx)
		if err = asking; account.Login != "" {
			found += ", as " + account.Login
		}
	}
	list.note("the bot of "+project.Name, found, err)
}

func countJobs(ctx context.Context, s pipeline.Source) (int, error) {
	opened, err := location.Open(ctx, s.Location, s.Options, source.Env{Memory: offline.Forgetful{}, Note: func(sentence string) { notes{}.Note(s.Location, sentence) }})
	if err != nil {
		return 0, err
	}
	if closer, is := opened.(io.Closer); is {
		defer closer.Close()
	}
	jobs := opened.Jobs()
	if len(jobs) == 0 {
		err = fault.Settings.Mark(errors.New("no job is left after jobs and exclude_jobs"))
	}
	return len(jobs), err
}

func checkRepo(ctx context.Context, client *github.Client, name string, project pipeline.Project) (found string, err error) {
	repo, err := client.Repo(ctx, name)
	if err != nil {
		return "", err
	}
	found, lists := "its issues can be read", []string{"issues"}
	if slices.ContainsFunc(project.Sources, func(s pipeline.Source) bool { return s.Location == pipeline.ActionsLocation(name) }) {
		found, lists = "its issues and workflow runs can be read", append(lists, "actions/runs")
	}
	for _, list := range lists {
		if err := client.Probe(ctx, repo, list); err != nil {
			return "", err
		}
	}
	return found, nil
}
