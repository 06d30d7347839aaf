package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/flakeline/flakeline/internal/verdict"
)

// ErrMalformedURL means that Connect was given no address of a database.
var ErrMalformedURL = errors.New("the database URL is malformed: write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE")

const (
	// pgx's default of one connection a core is too few for pages, workers and the queue together.
	defaultConnections = 12
	// Without a limit, an address that drops packets looks like a hang.
	defaultConnectTimeout = 10 * time.Second
	// In session mode an idle connection takes one of a pooler's few, for which another process may be waiting.
	pooledIdleTime = 2 * time.Second
	oldestPostgres = 15
)

// Connect leaves the schema as it is, for a backup, a restore or a check. All else uses schema.Open.
func Connect(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx cannot always hide the password in a malformed URL, so its message is not repeated.
		return nil, ErrMalformedURL
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = defaultConnectTimeout
	}
	major, pooled, err := probe(ctx, config.ConnConfig)
	if err != nil {
		return nil, explainConnect(config.ConnConfig, err)
	}
	if major < oldestPostgres {
		return nil, fmt.Errorf("the database is Postgres %d, and Flakeline needs %d or later: upgrade it, or leave out --database-url for a private one", major, oldestPostgres)
	}
	if pooled {
		config.MaxConnIdleTime, config.HealthCheckPeriod = pooledIdleTime, pooledIdleTime
		// A statement that is prepared under a name stays with the session.
		if config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
			config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
	}
	s := &Store{Horizon: verdict.Horizon, locks: lockSession{config: config.ConnConfig.Config.Copy(), pooled: pooled, held: map[string]heldLock{}}}
	config.AfterConnect, config.ConnConfig.OnPgError = configureSession, s.disk.onError
	if s.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	s.locks.ping = s.Ping
	return s, nil
}

// probe knows a pooler by the process id that it greets a client with, which it makes up. That tells nothing
// of its mode, and no test from outside does so for sure, so every pooler is taken to keep no session.
func probe(ctx context.Context, config *pgx.ConnConfig) (major int, pooled bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return 0, false, err
	}
	defer conn.Close(ctx)
	ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
	defer cancel()
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&major, &pid)
	return major, pid != conn.PgConn().PID(), explainPooler(err)
}

// configureSession makes days UTC days. It also has each query planned for its arguments, as most
// have optional filters, and compiled never, which costs more than any of them takes.
// In transaction mode PgBouncer keeps only the time zone for us. The others only concern speed.
func configureSession(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SET timezone = 'UTC'; SET plan_cache_mode = force_custom_plan; SET jit = off`)
	return err
}

// Postgres's codes of errors.
const (
	notAuthorized  = "28000"
	wrongPassword  = "28P01"
	noSuchDatabase = "3D000"
	noPrivilege    = "42501"
)

func sqlName(name string) string { return pgx.Identifier{name}.Sanitize() }

func createDatabase(name, owner string) string {
	return fmt.Sprintf("CREATE DATABASE %s OWNER %s ENCODING 'UTF8' LOCALE 'C.UTF-8' TEMPLATE template0", sqlName(name), sqlName(owner))
}

// explainConnect words in one line why a first connection failed, and what to do.
func explainConnect(config *pgx.ConnConfig, err error) error {
	// pgx lists every address and TLS mode that it tried.
	lines := strings.Split(err.Error(), "\n")
	cause, code := strings.TrimSpace(lines[len(lines)-1]), ""
	if refusal, refused := errors.AsType[*pgconn.PgError](err); refused {
		cause, code = refusal.Message, refusal.Code
	}
	// PgBouncer gives one code to all of its errors, so the words have to tell.
	switch {
	case code == noSuchDatabase:
		cause += ". Check the name, or have an administrator run: " + createDatabase(config.Database, config.User)
	case strings.Contains(cause, "no such database"):
		cause += ". Check the name, or add it under [databases] in pgbouncer.ini"
	case strings.Contains(cause, "unsupported startup parameter"):
		cause += ". PgBouncer does not pass it on: take it out of the URL or PGOPTIONS, and set it with ALTER ROLE " + sqlName(config.User) + " SET"
	case strings.Contains(cause, "pg_hba.conf"):
		cause += ". The server's pg_hba.conf must admit this machine and role, and may ask for sslmode=require in the URL"
	case code == wrongPassword, code == notAuthorized, strings.Contains(cause, "authentication failed"):
		cause += ". Check the role and its password, which goes in PGPASSWORD or, percent-encoded, in the URL"
	case code == noPrivilege:
		cause += fmt.Sprintf(". Have an administrator run: GRANT CONNECT ON DATABASE %s TO %s", sqlName(config.Database), sqlName(config.User))
	case strings.Contains(cause, "server refused TLS"):
		cause += ". The server has no TLS: turn it on there, or change sslmode in the URL"
	case code == "" && errors.As(err, new(*pgconn.ConnectError)) && !strings.Contains(cause, "tls"):
		cause += ". Check the host and port, and that Postgres runs and listens there"
	}
	return fmt.Errorf("cannot connect to database %q at %s:%d: %s", config.Database, config.Host, config.Port, cause)
}

// errPoolerFull does not wrap the time-out that shows it, or it would pass for a slow query.
var errPoolerFull = fmt.Errorf("the connection pooler has no connection to spare: check that it reaches Postgres, and raise its pool_size to %d for each Flakeline process",
	defaultConnections+1)

// explainPooler words the failure of a statement that had to get a connection from a pooler.
func explainPooler(err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errPoolerFull
	case err != nil && strings.Contains(err.Error(), "statement pooling"):
		return fmt.Errorf("the connection pooler allows no transactions: set its pool_mode to transaction or session (%w)", err)
	}
	return err
}
