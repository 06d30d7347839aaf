package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	role = "flakeline"
	// port only names the socket: nothing listens on the network.
	port       = "5432"
	socketName = ".s.PGSQL." + port
	socketsDir = "run"
	// maxSocketPath is macOS's limit. Linux allows four bytes more.
	maxSocketPath = 103
)

// socketDirFor prefers the folder itself, which all users see alike even with a /tmp of their own.
// Commas and quotes would be read as a list of addresses.
func socketDirFor(path string, info fs.FileInfo) string {
	inside := filepath.Join(path, socketsDir)
	if len(filepath.Join(inside, socketName)) <= maxSocketPath && !strings.ContainsAny(inside, `,"`) {
		return inside
	}
	// Every user of the folder arrives at this name, and no copy of the folder does.
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("/tmp/flakeline-%d-%x-%x", stat.Uid, stat.Dev, stat.Ino)
}

func socketURL(socketDir string) string {
	// libpq does not read a plus as a space.
	host := strings.ReplaceAll(url.QueryEscape(socketDir), "+", "%20")
	return "postgres://" + role + "@/postgres?host=" + host + "&port=" + port + "&sslmode=disable"
}

// makeSocketDir leaves an empty folder that only owner can enter. Postgres trusts whoever can.
func makeSocketDir(dir string, owner account) error {
	removeSocketDir(dir)
	// Mkdir refuses a folder that somebody else has put there.
	if err := os.Mkdir(dir, 0o700); err != nil {
		return fmt.Errorf("making a folder for Postgres's socket: %w", err)
	}
	if isRoot() {
		return os.Lchown(dir, owner.uid, owner.gid)
	}
	return nil
}

func removeSocketDir(dir string) {
	// What cannot be removed is reported by the next makeSocketDir.
	_ = os.RemoveAll(dir)
}

// ping returns nil if Postgres is ready for queries.
func ping(ctx context.Context, socketDir string) error {
	conn, err := pgconn.Connect(ctx, socketURL(socketDir))
	if err == nil {
		return conn.Close(ctx)
	}
	const tooManyConnections = "53300"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == tooManyConnections {
		return nil
	}
	return err
}

// isRecovering reports whether Postgres answered that it is starting or stopping.
func isRecovering(err error) bool {
	const cannotConnectNow = "57P03"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == cannotConnectNow
}
