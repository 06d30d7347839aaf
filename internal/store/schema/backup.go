package schema

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/flate"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/migrations"
)

// A backup is a zip of a manifest, and of each table in the text form of COPY. Unlike pg_dump's, it
// needs no program of the server's major, and its schema comes from the migrations.
const (
	backupFormat = 1
	manifestName = "flakeline-backup.json"
)

// Manifest says what a backup holds.
type Manifest struct {
	Format   int       `json:"format"`
	Schema   int64     `json:"schema"`
	Made     time.Time `json:"made"`
	Projects []string  `json:"projects"`
	Runs     int       `json:"runs"`
	// Tables has the columns and the number of rows of each, and Sequences the last value of each that was used.
	Tables    []backupTable    `json:"tables"`
	Sequences map[string]int64 `json:"sequences"`
}

type backupTable struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

func (t backupTable) file() string { return t.Name + ".tsv" }

func (t backupTable) withColumns() string {
	columns := lists.Map(t.Columns, func(column string) string { return pgx.Identifier{column}.Sanitize() })
	return pgx.Identifier{t.Name}.Sanitize() + " (" + strings.Join(columns, ", ") + ")"
}

// Backup writes all that is stored, as of one moment, while others go on writing. The work queue is left out,
// and so are the sessions, which a restore would bring back after they were ended.
func Backup(ctx context.Context, s *store.Store, out io.Writer) (m Manifest, err error) {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	err = pgx.BeginTxFunc(ctx, s, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if m, err = describeBackup(ctx, tx); err != nil {
			return err
		}
		create := func(name string) (io.Writer, error) {
			return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.Made})
		}
		for i, table := range m.Tables {
			file, err := create(table.file())
			if err != nil {
				return err
			}
			copied, err := tx.Conn().PgConn().CopyTo(ctx, file, `COPY `+table.withColumns()+` TO STDOUT`)
			if m.Tables[i].Rows = copied.RowsAffected(); err != nil {
				return err
			}
		}
		file, err := create(manifestName)
		if err != nil {
			return err
		}
		return json.NewEncoder(file).Encode(m)
	})
	if err != nil {
		return m, err
	}
	return m, archive.Close()
}

func describeBackup(ctx context.Context, tx pgx.Tx) (m Manifest, err error) {
	// COPY's text must read the same on a server with other settings.
	if _, err := tx.Exec(ctx, `SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = postgres; SET LOCAL extra_float_digits = 3; SET LOCAL statement_timeout = 0`); err != nil {
		return m, err
	}
	m.Format = backupFormat
	m.Tables, err = store.All[backupTable](ctx, tx, `
		SELECT name, array_agg(attname::text ORDER BY attnum), 0::bigint FROM unnest($1::text[]) name JOIN pg_attribute ON attrelid = to_regclass(name)
		WHERE name <> 'sessions' AND attnum > 0 AND NOT attisdropped AND attgenerated = '' GROUP BY 1 ORDER BY 1`, migrations.Created("TABLE"))
	if err != nil {
		return m, err
	}
	if len(m.Tables) == 0 {
		return m, errors.New("the database holds nothing of Flakeline's")
	}
	err = tx.QueryRow(ctx, `SELECT max(version_id), now(), ARRAY(SELECT name FROM projects ORDER BY 1), (SELECT count(*) FROM runs) FROM flakeline_migrations`).
		Scan(&m.Schema, &m.Made, &m.Projects, &m.Runs)
	if err != nil {
		return m, err
	}
	if err := checkKnown(m.Schema); err != nil {
		return m, err
	}
	m.Sequences, err = store.Map[string, int64](ctx, tx, `
		SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema() AND last_value IS NOT NULL
		AND (sequencename = ANY($1) OR regexp_replace(sequencename, '_id_seq$', '') = ANY($2))`, migrations.Created("SEQUENCE"), migrations.Created("TABLE"))
	return m, err
}
