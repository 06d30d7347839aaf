package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/flakeline/flakeline/migrations"
)

const diskFull = "53100"

// A small write can succeed on a full disk, so only this long without a refusal shows that there is room.
const fullDiskMemory = 30 * time.Second

// diskWatch remembers when Postgres last ran out of room.
type diskWatch struct{ lastFull atomic.Pointer[time.Time] }

// onError is told of every error of Postgres. Like the driver's own, it ends a connection after a fatal one.
func (d *diskWatch) onError(_ *pgconn.PgConn, err *pgconn.PgError) (keep bool) {
	if err.Code == diskFull {
		d.lastFull.Store(new(time.Now()))
	}
	return !strings.EqualFold(err.Severity, "FATAL")
}

// Ready says why this process could not serve and store now. Its error is fit for anyone to read.
func (s *Store) Ready(ctx context.Context) error {
	var readOnly bool
	var version int64
	err := s.QueryRow(ctx, `
		SELECT current_setting('transaction_read_only')::boolean, (SELECT max(version_id) FROM flakeline_migrations)`).Scan(&readOnly, &version)
	switch full := s.disk.lastFull.Load(); {
	case err != nil:
		return errors.New("the database does not answer")
	case readOnly:
		return errors.New("the database is read-only")
	case version != migrations.Newest():
		return fmt.Errorf("the database has schema version %d, and this program needs %d", version, migrations.Newest())
	case full != nil && time.Since(*full) < fullDiskMemory:
		return errors.New("the database's disk is full")
	}
	return nil
}

// Outage words an error after which the same request may well succeed. It is empty for any other.
func Outage(err error) string {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && !errors.As(err, new(*pgconn.ConnectError)):
		return "the query took longer than the server allows; ask for a shorter window or one job, or try again"
	case refused && refusal.Code == diskFull:
		return "the database's disk is full"
	// PgBouncer words all of its troubles as connection errors, whose class is 08.
	case refused && (strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P") || strings.HasPrefix(refusal.Code, "53")),
		errors.As(err, new(*pgconn.ConnectError)), errors.As(err, new(*net.OpError)),
		errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, pgconn.ErrConnClosed), errors.Is(err, errPoolerFull):
		return "the database does not answer; try again soon"
	}
	return ""
}
