// Command bench measures the built commands on seeded data, each figure beside a baseline from the same run.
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
	"strings"
	"syscall"
)

// bench is one run of the benchmark.
type bench struct {
	size   float64
	seed   uint64
	rounds int
	// bin holds the commands, and dir everything that the run writes.
	bin, dir string
	listen   string
	whatIf   bool
	// routes chooses among those to ask for.
	routes *regexp.Regexp
	// misses are the targets that were not met.
	misses []string
}

func main() {
	var b bench
	flag.Float64Var(&b.size, "size", 1, "the share of the full sets to use")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the simulated data")
	flag.IntVar(&b.rounds, "rounds", 40, "the requests to each route")
	flag.StringVar(&b.bin, "bin", "bin", "the folder of the built commands")
	flag.StringVar(&b.dir, "keep", "", "a folder in which to keep the large database for the next run")
	flag.StringVar(&b.listen, "listen", "127.0.0.1:0", "the server's address")
	flag.Func("routes", "a regular expression for the routes to ask for; the default is all", func(given string) (err error) {
		b.routes, err = regexp.Compile(given)
		return err
	})
	only := flag.String("only", "ingest,store,serve,whatif", "the parts to run")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *only)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, only string) (err error) {
	ingest, store, serve := strings.Contains(only, "ingest"), strings.Contains(only, "store"), strings.Contains(only, "serve")
	b.whatIf = strings.Contains(only, "whatif")
	if b.size <= 0 || b.rounds < 1 || !ingest && !store && !serve {
		return errors.New("-size and -rounds must be above 0, and -only must name ingest, store or serve")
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
	fmt.Printf("Size %g, seed %d, %d cores, %s/%s\n", b.size, b.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	if err == nil && ingest {
		err = b.ingest(ctx)
	}
	if err == nil && (store || serve) {
		err = b.large(ctx, serve)
	}
	if err == nil && len(b.misses) > 0 {
		err = fmt.Errorf("missed: %s", strings.Join(b.misses, "; "))
	}
	return err
}

// scratch returns an empty folder, and what removes it.
func (b *bench) scratch(name string) (dir string, remove func(), err error) {
	dir = filepath.Join(b.dir, name)
	if err := os.RemoveAll(dir); err != nil {
		return "", nil, err
	}
	return dir, func() { _ = os.RemoveAll(dir) }, os.Mkdir(dir, 0o755) // A leftover is removed by the next run.
}
