package sourcedb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/rundb"
)

// What had a source last.
const (
	ByServer = "server"
	ByIngest = "ingest"
)

// isConfigured is a condition on the source s.
const isConfigured = `EXISTS (SELECT FROM source_leases l WHERE (l.project_id, l.location) = (s.project_id, s.location) AND l.expires > now())`

// RenewLeases notes that a server has these sources, for a while.
func RenewLeases(ctx context.Context, s *store.Store, server string, projectID int32, locations []string, length time.Duration) error {
	_, err := s.Exec(ctx, `
		INSERT INTO source_leases SELECT DISTINCT id, unnest($2::text[]), $3::text, now() + $4::interval FROM projects WHERE id = $1
		ON CONFLICT (project_id, location, server) DO UPDATE SET expires = excluded.expires`, projectID, s.NamesOf(projectID).List(locations), server, length)
	if err != nil {
		return err
	}
	return NoteReader(ctx, s, projectID, locations, ByServer)
}

// EndLeases ends a server's leases, and drops those that have expired.
func EndLeases(ctx context.Context, s *store.Store, server string) error {
	_, err := s.Exec(ctx, `DELETE FROM source_leases WHERE server = $1 OR expires < now()`, server)
	return err
}

// NoteReader stores what has had these sources last: ByServer or ByIngest.
func NoteReader(ctx context.Context, s *store.Store, projectID int32, locations []string, reader string) error {
	_, err := s.Exec(ctx, `
		UPDATE sources SET read_by = $3 WHERE id IN (
			SELECT id FROM sources WHERE project_id = $1 AND location = ANY($2) AND read_by <> $3 ORDER BY id FOR NO KEY UPDATE)`,
		projectID, s.NamesOf(projectID).List(locations), reader)
	return err
}

// LockName names the lock that a pass over the source holds.
func (s Source) LockName() string { return fmt.Sprint("source ", s.ID) }

// ErrInUse refuses to forget a source that would be back at once.
var ErrInUse = errors.New("the source is still read: take it off the command line or the config file of every running server, and let any ingest of it end")

// Forget deletes what is noted of a source that nothing reads, and keeps all that it brought. Its error can be ErrNotFound or ErrInUse.
func Forget(ctx context.Context, s *store.Store, projectID int32, location string) error {
	source, err := store.One[Source](ctx, s, `SELECT `+sourceColumns+` FROM sources s WHERE project_id = $1 AND location = ANY($2) LIMIT 1`,
		projectID, s.NamesOf(projectID).Forms(location))
	if err != nil {
		return err
	}
	if source.Configured {
		return ErrInUse
	}
	err = s.TryLock(ctx, source.LockName(), func() error { return rundb.DeleteSource(ctx, s, projectID, source.Location) })
	if errors.Is(err, store.ErrLocked) {
		return ErrInUse
	}
	return err
}
