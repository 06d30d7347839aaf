package triage

import (
	"regexp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Catalog is what is known of a project's failures, as far as linking needs it.
type Catalog struct {
	Clusters []Cluster
	Tests    []Test
	Hits     []Hit
	Onsets   []Onset
	// Jobs holds the stable name of each name, tab and DASHBOARD#TAB.
	Jobs map[string]string
	// Began is the start of the oldest run.
	Began time.Time
}

// Cluster is a group of failures with one cause.
type Cluster struct {
	ID      int64
	Pattern string
	Generic bool
}

// Hit sums up one cluster's failures of one test in one job.
type Hit struct {
	Cluster     int64
	Test        int32
	Job         string
	Failures    int
	First, Last time.Time
}

// Onset is the run at which a cluster made a test of a job broken or flaky.
type Onset struct {
	Job     string
	Cluster int64
	At      time.Time
	Broken  bool
	// Until is when that state ended; zero if it has not.
	Until time.Time
}

// Linker links issues to the failures of a catalog. It serves one goroutine.
type Linker struct {
	catalog Catalog
	tests   *testFinder
	errors  *errorFinder
	generic map[int64]bool
	// These point into the catalog, which after months of a large project has a million hits.
	byTest    map[int32][]*Hit
	byCluster map[int64][]*Hit
}

// NewLinker prepares a catalog for many issues.
func NewLinker(catalog Catalog) *Linker {
	l := &Linker{catalog: catalog, tests: newTestFinder(catalog.Tests), errors: newErrorFinder(catalog.Clusters),
		generic: map[int64]bool{}, byTest: map[int32][]*Hit{}, byCluster: map[int64][]*Hit{}}
	for _, cluster := range catalog.Clusters {
		l.generic[cluster.ID] = cluster.Generic
	}
	for i := range catalog.Hits {
		hit := &catalog.Hits[i]
		l.byTest[hit.Test], l.byCluster[hit.Cluster] = append(l.byTest[hit.Test], hit), append(l.byCluster[hit.Cluster], hit)
	}
	l.catalog.Clusters = nil // Their patterns are large, and have been read.
	return l
}

// ResolveJobs gives each job its stable name where one is known, and else its name without the dashboard.
func ResolveJobs(jobs []string, stable map[string]string) []string {
	resolved := []string{}
	for _, job := range jobs {
		name, known := stable[job]
		if !known {
			if name, known = stable[tabOf(job)]; !known {
				name = tabOf(job)
			}
		}
		resolved = lists.AppendNew(resolved, name)
	}
	return resolved
}

// One plain word, such as "test" or "lint", is too often just that.
var jobInPhrase = regexp.MustCompile(`[\w.]+(?:[-#][\w.]*\w)+`)

// namedJobs returns the known jobs that clues name, also as JOB.Overall or as a word of the title.
func (l *Linker) namedJobs(clues Clues) []string {
	named := slices.Clone(clues.Jobs)
	for _, test := range clues.Tests {
		if job, is := jobOfOverall(test); is {
			named = append(named, job)
		}
	}
	for _, phrase := range clues.Phrases {
		named = append(append(named, phrase), jobInPhrase.FindAllString(phrase, maxPhrases)...)
	}
	return slices.DeleteFunc(ResolveJobs(named, l.catalog.Jobs), func(job string) bool { return l.catalog.Jobs[job] == "" })
}
