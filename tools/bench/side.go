package main

import (
	"bytes"
	"context"
	"fmt"

	"os"
	"os/exec"
	"path/filepath"
)

// side is one build of the commands, with what has been measured of it.
type side struct {
	name string
	// bin holds its commands, and dir its large set.
	bin, dir string
	// other says that it is another commit, which has its own schema and may lack some of our routes.
	other   bool
	figures map[figure]float64
}

func (b *bench) chooseSides(ctx context.Context) ([]*side, error) {
	ours := &side{name: "this tree", bin: b.bin, dir: b.dir, figures: map[figure]float64{}}
	if b.against == "" {
		return []*side{ours}, nil
	}
	other, err := buildCommit(ctx, b.against, b.dir)
	return []*side{other, ours}, err
}

// buildCommit builds a commit's commands and its own benchmark, unless they were kept.
func buildCommit(ctx context.Context, commit, keep string) (*side, error) {
	// A branch moves, so what is kept goes by the hash.
	hash, err := exec.CommandContext(ctx, "git", "rev-parse", "--verify", "--quiet", "--short=7", "--end-of-options", commit+"^{commit}").Output()
	if err != nil {
		return nil, fmt.Errorf("git knows no commit %q here: %w", commit, err)
	}
	name := string(bytes.TrimSpace(hash))
	s := &side{name: name, dir: filepath.Join(keep, name), bin: filepath.Join(keep, name, "bin"), other: true, figures: map[figure]float64{}}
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
