// Command newsreplay prints what one route would have been told over a history of CI. It takes a folder of builds in Prow's
// layout and a new data folder, and makes a pass every six hours of that history's own time.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/schema"
)

// The first week is imported before the route begins.
const step, imported = 6 * time.Hour, news.Week

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: newsreplay BUILDS DATA-DIR")
	}
	if err := replay(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

type build struct {
	folder  string
	started time.Time
}

// buildsIn lists them by their path within root, oldest first.
func buildsIn(root string) (builds []build, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "started.json" {
			return err
		}
		var started struct{ Timestamp int64 }
		content, err := os.ReadFile(filepath.Join(root, path))
		if err == nil {
			err = json.Unmarshal(content, &started)
		}
		builds = append(builds, build{filepath.Dir(path), time.Unix(started.Timestamp, 0)})
		return err
	})
	if err == nil && len(builds) == 0 {
		err = fmt.Errorf("%s holds no started.json", root)
	}
	slices.SortFunc(builds, func(a, b build) int { return a.started.Compare(b.started) })
	return builds, err
}

func replay(ctx context.Context, root, dataDir string) error {
	builds, err := buildsIn(root)
	if err != nil {
		return err
	}
	a, err := app.Database{DataDir: dataDir}.Connect(ctx, schema.Open)
	if err != nil {
		return err
	}
	defer a.Close()
	began, out := builds[0].started.Add(imported), &printer{counts: map[news.Kind]int{}}
	now, arrived := began, filepath.Join(dataDir, "builds")
	a.Now, a.Observer = func() time.Time { return now }, out
	projects := []pipeline.Project{{Sources: []pipeline.Source{{Location: arrived}}, Bot: pipeline.BotSettings{Mode: "off"},
		Routes: []notify.Route{{Route: news.Route{Name: "all", Channel: news.Slack}, Sender: out}}}}
	projects[0].Name = "replay"
	if err := a.EnsureProjects(ctx, projects); err != nil {
		return err
	}
	// A history may have gaps, which would make the route look quieter than it is.
	weeks := map[time.Time]bool{}
	for ; len(builds) > 0; now = now.Add(step) {
		for ; len(builds) > 0 && !builds[0].started.After(now); builds = builds[1:] {
			if builds[0].started.After(began) {
				weeks[builds[0].started.Truncate(news.Week)] = true
			}
			if err := os.CopyFS(filepath.Join(arrived, builds[0].folder), os.DirFS(filepath.Join(root, builds[0].folder))); err != nil {
				return err
			}
		}
		if _, err := a.Pass(ctx, projects[0]); err != nil {
			return err
		}
	}
	fmt.Printf("In %d weeks with runs: %v\n", len(weeks), out.counts)
	return nil
}

// printer is the route's receiver, and an observer that ignores all.
type printer struct{ counts map[news.Kind]int }

func (p *printer) Send(_ context.Context, e notify.Envelope) error {
	p.counts[e.Kind]++
	_, err := fmt.Printf("%s %s\n%s\n\n", e.Created.UTC().Format(time.DateTime), e.Title, e.Body())
	return err
}

func (*printer) Note(string, string)               {}
func (*printer) Unreadable(string, string)         {}
func (*printer) Progress(string, string, int, int) {}
