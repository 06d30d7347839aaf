package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/flakeline/flakeline/internal/app/datadir"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/client"
	"github.com/flakeline/flakeline/internal/client/offline"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/local"
	"github.com/flakeline/flakeline/internal/text/glob"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// listFlags are those of the commands that list from a server or a folder.
type listFlags struct {
	client.Flags
	Job    string `placeholder:"NAME" help:"Only this job."`
	JSON   bool   `help:"Print a line of JSON for each."`
	Layout string `enum:"auto,runs,shards" default:"auto" help:"Whether the loose files of a plain folder are separate runs or shards of one."`
	Folder string `arg:"" optional:"" help:"Test reports or a copy of a Prow bucket, to read with no server or database."`
}

// As far back as the server's lists look.
const listWindow = 14 * 24 * time.Hour

type testsCommand struct {
	State []ci.State `enum:"broken,flaky,unknown" default:"broken,flaky" help:"The states to list."`
	listFlags
}

// listedTest has the API's names for its fields.
type listedTest struct {
	State         ci.State `json:"state"`
	Job           string   `json:"job"`
	Branch        string   `json:"branch"`
	Presubmit     bool     `json:"presubmit"`
	Suite         string   `json:"suite"`
	Name          string   `json:"name"`
	Origin        string   `json:"origin,omitempty"`
	Runs          int      `json:"runs"`
	Failures      int      `json:"failures"`
	Excused       int      `json:"excused"`
	LastGoodBuild string   `json:"last_good_build"`
	FirstBadBuild string   `json:"first_bad_build"`
	Reason        string   `json:"reason"`
}

func (c *testsCommand) Run(std *streams) (err error) {
	var tests []listedTest
	var unreadable error
	if c.Folder != "" {
		project, err := c.read(std)
		if err != nil {
			return err
		}
		judged, _ := project.Judge(listWindow)
		for _, t := range judged {
			if slices.Contains(c.State, t.State) {
				tests = append(tests, listedTest{t.State, t.Job, t.Branch, t.Presubmit, t.Suite, t.Name, t.Origin, t.Runs, t.Failures, t.Excused, t.LastGood.Build, t.FirstBad.Build, t.Reason()})
			}
		}
		unreadable = nameUnreadable(project, std)
	}
	for _, state := range c.State {
		if c.Folder == "" && err == nil {
			tests, err = appendAll(tests, c.listFlags, "tests", url.Values{"state": {string(state)}}, std)
		}
	}
	if err != nil {
		return err
	}
	slices.SortFunc(tests, func(a, b listedTest) int {
		return cmp.Or(ci.WorseFirst(a.State, b.State), b.Failures-a.Failures, cmp.Compare(a.Job, b.Job), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Suite, b.Suite))
	})
	none := "No test is " + strings.Join(lists.Map(c.State, func(s ci.State) string { return string(s) }), " or ") + ". --state chooses others."
	return cmp.Or(printList(std.out, c.JSON, tests, none, "STATE\tFAILED\tSINCE BUILD\tJOB\tTEST", func(t listedTest) []any {
		return []any{t.State, fmt.Sprint(t.Failures-t.Excused, " of ", t.Runs-t.Excused), cmp.Or(t.FirstBadBuild, "-"), t.Job, verdict.Test{Name: t.Name, Origin: t.Origin}.Label()}
	}), unreadable)
}

func (f listFlags) read(std *streams) (*offline.Project, error) {
	var filter glob.Filter
	if f.Job != "" {
		filter.Include = []string{f.Job}
	}
	if err := filter.Check("job"); err != nil {
		return nil, usageError{err}
	}
	ctx := context.Background()
	from, err := local.Kind.Open(ctx, f.Folder, source.Options{Jobs: filter, Layout: f.Layout}, source.Env{Memory: offline.Forgetful{}, Note: std.warn})
	if err != nil {
		return nil, err
	}
	return offline.Read(ctx, from)
}

func nameUnreadable(project *offline.Project, std *streams) (err error) {
	for _, problem := range project.Unreadable {
		std.warn(problem)
		err = errReported
	}
	return err
}

func (std *streams) warn(message string) {
	fmt.Fprintln(std.err, "flakeline:", report.CleanName(message))
}

func connect(flags client.Flags, std *streams) (*client.Client, error) {
	options := client.Options{Flags: flags, Token: os.Getenv("FLAKELINE_TOKEN"), Announce: std.warn}
	if dir, err := datadir.Path(flags.DataDir); err == nil {
		options.OwnerToken, _ = datadir.OwnerToken(dir) // Most machines have none, and a refusal says what to do.
	}
	server, err := client.New(options)
	if err != nil {
		return nil, usageError{err}
	}
	return server, nil
}

// appendAll follows a list's cursors.
func appendAll[T any](items []T, f listFlags, route string, query url.Values, std *streams) ([]T, error) {
	server, err := connect(f.Flags, std)
	if err != nil {
		return nil, err
	}
	if query.Set("limit", "1000"); f.Job != "" {
		query.Set("job", f.Job)
	}
	for {
		var page struct {
			Items []T
			Next  string
		}
		err := server.Get(context.Background(), route, query, &page)
		if items = append(items, page.Items...); err != nil || page.Next == "" {
			return items, err
		}
		query.Set("cursor", page.Next)
	}
}

func printList[T any](out io.Writer, asJSON bool, items []T, ifNone, header string, cells func(T) []any) error {
	if asJSON {
		for _, item := range items {
			if err := json.NewEncoder(out).Encode(item); err != nil {
				return err
			}
		}
		return nil
	}
	if len(items) == 0 {
		header = ifNone
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, item := range items {
		var line []string
		for _, cell := range cells(item) {
			// A name must not move the terminal's cursor.
			line = append(line, report.CleanName(fmt.Sprint(cell)))
		}
		fmt.Fprintln(table, strings.Join(line, "\t"))
	}
	return table.Flush()
}
