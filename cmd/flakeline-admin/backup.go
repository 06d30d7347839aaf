package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/text/words"
)

type backupCommand struct {
	app.Database
	File string `arg:"" help:"The zip file to write, or - for standard output. An older one is replaced only by a whole one."`
}

func (c *backupCommand) Run(ctx context.Context) error {
	return using(ctx, c.Database, store.Connect, func(a *app.App) error {
		manifest, err := c.write(ctx, a.Store)
		if err == nil {
			fmt.Fprintf(os.Stderr, "Backed up %s.\n", contentOf(manifest))
		}
		return err
	})
}

func (c *backupCommand) write(ctx context.Context, st *store.Store) (schema.Manifest, error) {
	if c.File == "-" {
		return schema.Backup(ctx, st, os.Stdout)
	}
	// Only its owner can read such a file, which suits one that holds private projects.
	draft, err := os.CreateTemp(filepath.Dir(c.File), filepath.Base(c.File)+".part-*")
	if err != nil {
		return schema.Manifest{}, fmt.Errorf("cannot write %s: %w", c.File, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	manifest, err := schema.Backup(ctx, st, draft)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return manifest, err
	}
	return manifest, os.Rename(draft.Name(), c.File)
}

func contentOf(m schema.Manifest) string {
	return words.Count(len(m.Projects), "project") + " with " + words.Count(m.Runs, "run")
}

type restoreCommand struct {
	app.Database
	File string `arg:"" help:"A file that backup wrote, in this release or an earlier one."`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	archive, err := zip.OpenReader(c.File)
	if errors.Is(err, zip.ErrFormat) {
		return fmt.Errorf("%s: it is no backup of Flakeline, or only a part of one", c.File)
	} else if err != nil {
		return app.Usage(err)
	}
	defer archive.Close()
	manifest, err := schema.ReadManifest(&archive.Reader)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return using(ctx, c.Database, store.Connect, func(a *app.App) error {
		err := schema.Restore(ctx, a.Store, &archive.Reader)
		if err == nil {
			fmt.Printf("Restored %s, as of %s.\n", contentOf(manifest), manifest.Made.UTC().Format("2006-01-02 15:04 UTC"))
		}
		return err
	})
}
