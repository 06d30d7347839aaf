package store

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/flakeline/flakeline/migrations"
)

// migrate applies our migrations and the work queue's, one process at a time.
func (s *Store) migrate(ctx context.Context) error {
	return s.withMigrations(ctx, func(provider *goose.Provider, _ int64) error { return s.migrateUp(ctx, provider) })
}

// withMigrations gives work the version of the database's schema, which nobody else changes meanwhile.
func (s *Store) withMigrations(ctx context.Context, work func(provider *goose.Provider, stored int64) error) error {
	return s.WithLock(ctx, "migrate", func() error {
		if err := s.CheckRights(ctx); err != nil {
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
			if err := s.checkRights(ctx, true); err != nil {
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

func (s *Store) migrateUp(ctx context.Context, provider *goose.Provider) error {
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("cannot migrate the database: %w", err)
	}
	if err := s.migrateQueue(ctx); err != nil {
		return err
	}
	return s.redactStored(ctx)
}

func (s *Store) migrateQueue(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(s.Pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("cannot migrate the work queue: %w", err)
	}
	return nil
}
