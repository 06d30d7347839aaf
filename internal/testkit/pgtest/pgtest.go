// Package pgtest gives each test an empty database on a real Postgres.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store/localpg"
)

// serverVariable names a server to use instead of the private one. Its role must be able to create databases.
const serverVariable = "FLAKELINE_TEST_DATABASE_URL"

// private is shared by all of a user's test binaries. It is never closed: its keeper stops it
// when the last of them has exited.
var private = sync.OnceValues(func() (*localpg.Postgres, error) {
	// Not TMPDIR, which a test may have pointed at a folder that it will delete.
	dir := filepath.Join("/tmp", fmt.Sprintf("flakeline-test-%d", os.Geteuid()))
	if err := os.MkdirAll(dir, 0o711); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(dir); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%s belongs to another user: remove it, or set %s", dir, serverVariable)
	}
	return localpg.StartDisposable(context.Background(), dir)
})

// URL creates an empty database, which is dropped when the test ends.
// Without Postgres the test fails.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv(serverVariable)
	if server == "" {
		postgres, err := private()
		if err != nil {
			t.Fatalf("this test needs Postgres: %v", err)
		}
		server = postgres.URL()
	}
	name := "flakeline_test_" + strings.ToLower(rand.Text())
	if err := execute(server, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8'"); err != nil {
		t.Fatalf("creating a test database: %v", err)
	}
	t.Cleanup(func() {
		if err := execute(server, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"); err != nil {
			t.Errorf("dropping the test database: %v", err)
		}
	})
	return withDatabase(server, name)
}

func execute(server, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// withDatabase points a URL, or a string of keyword=value pairs, at another database.
func withDatabase(server, name string) string {
	address, err := url.Parse(server)
	if err != nil || address.Scheme == "" {
		return server + " dbname=" + name
	}
	address.Path, address.RawPath = "/"+name, ""
	if address.Query().Has("dbname") {
		query := address.Query()
		query.Del("dbname")
		address.RawQuery = query.Encode()
	}
	return address.String()
}
