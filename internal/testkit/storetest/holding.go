package storetest

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/store/schema"
)

// Holding lists the tables of a backup in which a regular expression matches, in any letter case. The deflated texts count as one more.
func Holding(t testing.TB, st *store.Store, expression string) (tables []string) {
	t.Helper()
	pattern := regexp.MustCompile(`(?i)` + expression)
	var backup bytes.Buffer
	Must(schema.Backup(t.Context(), st, &backup))
	archive := Must(zip.NewReader(bytes.NewReader(backup.Bytes()), int64(backup.Len())))
	for _, file := range archive.File {
		if pattern.Match(Must(fs.ReadFile(archive, file.Name))) {
			tables = append(tables, strings.TrimSuffix(file.Name, ".tsv"))
		}
	}
	var data []byte
	var example string
	rows, _ := st.Query(t.Context(), `SELECT a.text, s.example FROM attempts a JOIN signatures s ON s.id = a.signature_id`)
	Must(pgx.ForEachRow(rows, []any{&data, &example}, func() error {
		if pattern.MatchString(Must(packed.ReadText(data, example))) {
			tables = append(tables, "failures' texts")
		}
		return nil
	}))
	slices.Sort(tables)
	return slices.Compact(tables)
}
