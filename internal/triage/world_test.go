package triage

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
)

var noon = time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)

// world is a catalog that is clustered as a project's would be.
type world struct {
	Catalog
	index   *cluster.Index
	leaders map[cluster.Hash]int64
	builds  []BuildFailure
}

func newWorld() *world {
	return &world{Catalog: Catalog{Jobs: map[string]string{}, Began: noon.Add(-60 * day)}, index: cluster.NewIndex(), leaders: map[cluster.Hash]int64{}}
}

func (w *world) fail(job, test, text string, at time.Time) Hit {
	signature := cluster.Sign(ci.TestKey("", test), text)
	leader := w.index.Place(signature).Leader
	if w.leaders[leader] == 0 {
		w.leaders[leader] = int64(len(w.leaders) + 1)
		w.Clusters = append(w.Clusters, Cluster{w.leaders[leader], signature.Pattern, signature.Generic})
	}
	id := slices.IndexFunc(w.Tests, func(t Test) bool { return t.Name == test })
	if id < 0 {
		id, w.Tests = len(w.Tests), append(w.Tests, Test{ID: int32(len(w.Tests) + 1), Name: test})
	}
	w.Jobs[job] = job
	w.Hits = append(w.Hits, Hit{w.leaders[leader], int32(id + 1), job, 1, at, at})
	return w.Hits[len(w.Hits)-1]
}

func (w *world) link(title, body string, comments ...ci.Comment) Links {
	return w.linkWith(NewLinker(w.Catalog), ci.Issue{Title: title, Body: body, Created: noon}, comments...)
}

func (w *world) linkWith(linker *Linker, issue ci.Issue, comments ...ci.Comment) Links {
	clues := NewReader(Settings{}).Read(Thread{Issue: issue, Comments: comments}).Clues
	c := linker.Begin(issue, clues)
	for _, signature := range c.Signatures {
		c.Placed = append(c.Placed, w.leaders[w.index.Peek(signature)])
	}
	for _, failure := range w.builds {
		if slices.ContainsFunc(clues.Builds, func(b Build) bool { return b.ID == failure.Build }) {
			c.BuildFailures = append(c.BuildFailures, failure)
		}
	}
	return linker.Finish(c)
}
