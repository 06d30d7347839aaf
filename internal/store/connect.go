package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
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
