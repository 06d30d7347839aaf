package schema

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/migrations"
)

// ErrNotEmpty means that a restore would have had to overwrite something.
var ErrNotEmpty = errors.New("the database is already in use, and a restore overwrites nothing: give a new --data-dir, or an empty database")

// ReadManifest checks that this program can restore a backup.
func ReadManifest(archive *zip.Reader) (m Manifest, err error) {
	content, err := fs.ReadFile(archive, manifestName)
	switch {
	case err != nil || json.Unmarshal(content, &m) != nil || m.Schema < 1:
		return m, errors.New("it is no backup of Flakeline")
	case m.Format > backupFormat || m.Schema > migrations.Newest():
		return m, errors.New("a newer Flakeline made it: restore it with that one")
	}
	return m, nil
}

// Restore loads a backup into an empty database at the backup's own schema version, all or nothing, and then migrates it.
func Restore(ctx context.Context, s *store.Store, archive *zip.Reader) error {
	m, err := ReadManifest(archive)
	if err != nil {
		return err
	}
	return withMigrations(ctx, s, func(provider *goose.Provider, stored int64) error {
		used := stored > m.Schema
		if stored > 0 && !used {
			if err := s.QueryRow(ctx, `SELECT EXISTS (SELECT FROM projects)`).Scan(&used); err != nil {
				return err
			}
		}
		if used {
			return ErrNotEmpty
		}
		if _, err := provider.UpTo(ctx, m.Schema); err != nil {
			return err
		}
		if err := pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error { return loadBackup(ctx, tx, archive, m) }); err != nil {
			return err
		}
		if err := migrateUp(ctx, s, provider); err != nil {
			return err
		}
		return notifydb.AfterRestore(ctx, s)
	})
}

func loadBackup(ctx context.Context, tx pgx.Tx, archive *zip.Reader, m Manifest) error {
	// Without keys and triggers the tables load in any order, and as they were. Adding the keys again checks them.
	type detour struct{ Before, After string }
	detours, err := store.All[detour](ctx, tx, `
		WITH ours AS (SELECT to_regclass(name) AS id FROM unnest($1::text[]) name WHERE to_regclass(name) IS NOT NULL)
		SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', id, conname), format('ALTER TABLE %s ADD CONSTRAINT %I %s', id, conname, pg_get_constraintdef(oid))
		FROM ours JOIN pg_constraint ON conrelid = id WHERE contype = 'f'
		UNION ALL SELECT format('ALTER TABLE %s DISABLE TRIGGER USER', id), format('ALTER TABLE %s ENABLE TRIGGER USER; ANALYZE %1$s', id) FROM ours`,
		migrations.Created("TABLE"))
	if err != nil {
		return err
	}
	before, after := "SET LOCAL statement_timeout = 0", "SELECT"
	for _, d := range detours {
		before, after = before+"; "+d.Before, after+"; "+d.After
	}
	if _, err := tx.Exec(ctx, before); err != nil {
		return err
	}
	for _, table := range m.Tables {
		if err := loadTable(ctx, tx, archive, table); err != nil {
			return fmt.Errorf("cannot load %s: %w", table.file(), err)
		}
	}
	for name, last := range m.Sequences {
		if _, err := tx.Exec(ctx, `SELECT setval($1::text, $2)`, pgx.Identifier{name}.Sanitize(), last); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, after)
	return err
}

func loadTable(ctx context.Context, tx pgx.Tx, archive *zip.Reader, table backupTable) error {
	file, err := archive.Open(table.file())
	if err != nil {
		return err
	}
	defer file.Close()
	// A database without projects may have been opened, which gives it a key that the backup's must replace.
	if _, err := tx.Exec(ctx, `DELETE FROM `+pgx.Identifier{table.Name}.Sanitize()); err != nil {
		return err
	}
	copied, err := tx.Conn().PgConn().CopyFrom(ctx, file, `COPY `+table.withColumns()+` FROM STDIN`)
	if err == nil && copied.RowsAffected() != table.Rows {
		err = fmt.Errorf("it has %d rows of %d", copied.RowsAffected(), table.Rows)
	}
	return err
}
