// Package schema opens a database: it migrates it, redacts what an earlier release stored, and makes and restores backups.
package schema

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/migrations"
)

// withMigrations gives work the version of the database's schema, which nobody else changes meanwhile.
func withMigrations(ctx context.Context, s *store.Store, work func(provider *goose.Provider, stored int64) error) error {
	return s.WithLock(ctx, "migrate", func() error {
		if err := s.CheckRights(ctx, false); err != nil {
			return err
		}
		db := stdlib.OpenDBFromPool(s.Pool)
		defer db.Close()
		provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files,
			goose.WithTableName("flakeline_migrations"), goose.WithDisableGlobalRegistry(true))
		if err != nil {
			return err
		}
		stored, _, err := provider.GetVersions(ctx)
		if err != nil {
			return fmt.Errorf("cannot read the database's schema version: %w", err)
		}
		if err := checkKnown(stored); err != nil {
			return err
		}
		if stored < migrations.Newest() {
			if err := s.CheckRights(ctx, true); err != nil {
				return err
			}
		}
		return work(provider, stored)
	})
}

func checkKnown(version int64) error {
	if known := migrations.Newest(); version > known {
		return fmt.Errorf("the database has schema version %d, and this program knows only up to %d: use a newer Flakeline", version, known)
	}
	return nil
}

// migrateUp applies our migrations and the work queue's, and then redacts what they left.
func migrateUp(ctx context.Context, s *store.Store, provider *goose.Provider) error {
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("cannot migrate the database: %w", err)
	}
	if err := migrateQueue(ctx, s); err != nil {
		return err
	}
	return RedactStored(ctx, s)
}

func migrateQueue(ctx context.Context, s *store.Store) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(s.Pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("cannot migrate the work queue: %w", err)
	}
	return nil
}

// Open connects to the database at url and brings its schema up to date.
func Open(ctx context.Context, url string) (*store.Store, error) {
	s, err := store.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	err = withMigrations(ctx, s, func(provider *goose.Provider, _ int64) error { return migrateUp(ctx, s, provider) })
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}
