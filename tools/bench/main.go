// Command bench measures the built commands on seeded data, alone or in turn with those of another commit.
// docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// bench is one run of the benchmark.
type bench struct {
	size                   float64
	seed                   uint64
	rounds, backlog, weeks int
	// bin holds our commands, and dir everything that the run writes.
	bin, dir        string
	against, issues string
	listen          string
	// routes chooses among those to ask for.
	routes *regexp.Regexp

	// fleet is what lies in the window of every side.
	fleet simulate.Fleet
	// sides are measured in turn. Of two, the first is the baseline.
	sides []*side
}

// part takes some of the figures of every side.
type part struct {
	name    string
	measure func(*bench, context.Context) error
}

var parts = []part{
	{"ingest", (*bench).ingest},
	{"import", (*bench).importIssues},
	{"store", (*bench).store},
	{"serve", (*bench).serve},
	{"upkeep", (*bench).upkeep},
	{"whatif", (*bench).whatIfs},
	{"uploads", func(b *bench, ctx context.Context) error { return b.uploads(ctx, 1, uploadRate) }},
	{"servers", func(b *bench, ctx context.Context) error { return b.uploads(ctx, 2, uploadRateOfTwo) }},
}

const weeksParts = "store,serve,upkeep"

func main() {
	var b bench
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	flag.Float64Var(&b.size, "size", 1, "the share of the full sets to use")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the simulated data")
	flag.IntVar(&b.rounds, "rounds", 40, "the requests to each route")
	flag.IntVar(&b.backlog, "backlog", 2000, "the builds that wait to be ingested, for each round of requests")
	flag.StringVar(&b.bin, "bin", "bin", "the folder of the built commands")
	flag.StringVar(&b.dir, "keep", "", "a folder in which to keep the large set for the next run; the other commit's build and set go in a folder of its name")
	flag.StringVar(&b.against, "against", "", "a commit to build and measure in turn with ours")
	flag.IntVar(&b.weeks, "weeks", 0, "measure the large set in turn with one that has this many weeks in all, the last of them the same")
	flag.StringVar(&b.issues, "issues", "", "a file of issues, for the part import")
	flag.StringVar(&b.listen, "listen", anyPort, "the address of the server whose routes are timed")
	flag.Func("routes", "a regular expression for the routes to ask for; the default is all", func(given string) (err error) {
		b.routes, err = regexp.Compile(given)
		return err
	})
	only := flag.String("only", "", "the parts to run, of "+strings.Join(names, ",")+"; the default is all, and with -weeks "+weeksParts)
	flag.Parse()
	if *only == "" && b.weeks != 0 {
		*only = weeksParts
	}
	if *only != "" {
		names = strings.Split(*only, ",")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, names)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, only []string) (err error) {
	if b.size <= 0 || b.rounds < 1 || b.backlog < 1 {
		return errors.New("-size, -rounds and -backlog must be above 0")
	}
	if b.weeks != 0 && (b.weeks < 3 || b.against != "") {
		return errors.New("-weeks must be 3 at least, and does not go with -against")
	}
	for _, name := range only {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("there is no part %q: -help lists them", name)
		}
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "flakeline-bench"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
		// As root, the private Postgres runs under another account.
		err = os.Chmod(b.dir, 0o755)
	} else if err = os.MkdirAll(b.dir, 0o755); err == nil {
		b.dir, err = filepath.Abs(b.dir)
	}
	if err != nil {
		return err
	}
	b.fleet = simulate.LargeFleet(b.seed, b.size)
	if b.sides, err = b.chooseSides(ctx); err != nil {
		return err
	}
	fmt.Printf("Size %g, seed %d, %d cores, %s/%s\n", b.size, b.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	for _, p := range parts {
		if !slices.Contains(only, p.name) {
			continue
		}
		// A run is long, so a part that fails does not take the others' figures with it.
		if failed := p.measure(b, ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if failed != nil {
			fmt.Fprintf(os.Stderr, "The part %s failed: %v\n", p.name, failed)
			err = errors.Join(err, fmt.Errorf("the part %s failed", p.name))
		}
	}
	return errors.Join(err, b.summarize())
}

// scratch returns an empty folder, and what removes it.
func (b *bench) scratch(name string) (dir string, remove func(), err error) {
	dir = filepath.Join(b.dir, name)
	if err := os.RemoveAll(dir); err != nil {
		return "", nil, err
	}
	return dir, func() { _ = os.RemoveAll(dir) }, os.Mkdir(dir, 0o755) // A leftover is removed by the next run.
}
