package main

import (
	"bytes"
	"context"
	"fmt"

	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// side is one build of the commands and one large set, with what has been measured of them.
type side struct {
	name string
	// bin holds its commands, and dir its large set.
	bin, dir string
	// other says that it is another commit, which has its own schema and may lack some of our routes.
	other bool
	// fleet is what its large set holds.
	fleet   simulate.Fleet
	figures map[figure]float64
}

func (b *bench) chooseSides(ctx context.Context) ([]*side, error) {
	ours := &side{name: "this tree", bin: b.bin, dir: b.dir, fleet: b.fleet, figures: map[figure]float64{}}
	switch {
	case b.weeks != 0:
		aged := &side{name: fmt.Sprint(b.weeks, " weeks"), bin: b.bin, dir: filepath.Join(b.dir, fmt.Sprint(b.weeks, "-weeks")), fleet: b.fleet, figures: map[figure]float64{}}
		ours.name, aged.fleet.Earlier = "a fortnight", time.Duration(b.weeks)*7*24*time.Hour-b.fleet.Span
		return []*side{ours, aged}, os.MkdirAll(aged.dir, 0o755)
	case b.against != "":
		other, err := b.buildCommit(ctx)
		return []*side{other, ours}, err
	}
	return []*side{ours}, nil
}

// buildCommit builds the other commit's commands and its own benchmark, unless they were kept.
func (b *bench) buildCommit(ctx context.Context) (*side, error) {
	// A branch moves, so what is kept goes by the hash.
	hash, err := exec.CommandContext(ctx, "git", "rev-parse", "--verify", "--quiet", "--short=7", "--end-of-options", b.against+"^{commit}").Output()
	if err != nil {
		return nil, fmt.Errorf("git knows no commit %q here: %w", b.against, err)
	}
	name := string(bytes.TrimSpace(hash))
	s := &side{name: name, dir: filepath.Join(b.dir, name), bin: filepath.Join(b.dir, name, "bin"), other: true, fleet: b.fleet, figures: map[figure]float64{}}
	if exists(s.bin) {
		return s, nil
	}
	fmt.Fprintf(os.Stderr, "Building %s.\n", name)
	tree := filepath.Join(s.dir, "tree")
	if err := os.MkdirAll(tree, 0o755); err != nil {
		return nil, err
	}
	defer os.RemoveAll(tree)
	archive := filepath.Join(tree, "commit.tar")
	if err := runTool(ctx, "", "git", "archive", "--output", archive, name); err != nil {
		return nil, err
	}
	if err := runTool(ctx, tree, "tar", "-xf", archive); err != nil {
		return nil, err
	}
	benchmark := "./tools/bench"
	if !exists(filepath.Join(tree, benchmark)) {
		benchmark = "./internal/bench"
	}
	if err := runTool(ctx, tree, "go", "build", "-buildvcs=false", "-ldflags", "-s -w", "-o", "bin/", "./cmd/...", benchmark); err != nil {
		return nil, err
	}
	return s, os.Rename(filepath.Join(tree, "bin"), s.bin)
}

// runTool shows only what the tool writes to standard error.
func runTool(ctx context.Context, dir, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
