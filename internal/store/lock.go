package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/flakeline/flakeline/internal/util/pause"
)

// ErrLocked means that another process or goroutine holds the lock.
var ErrLocked = errors.New("another pass is under way")

// A lock of another process is asked for again after a pause that grows from the first of these to the second.
const firstLockPause, longestLockPause = 5 * time.Millisecond, 200 * time.Millisecond

// WithLock runs work while holding a lock that all users of the database share, waiting for it if
// need be. A process that dies lets go of it.
func (s *Store) WithLock(ctx context.Context, name string, work func() error) error {
	defer s.locks.use()()
	for wait := firstLockPause; ; {
		freed, err := s.locks.acquire(ctx, name)
		switch {
		case err == nil:
			defer s.locks.release(name)
			return work()
		case !errors.Is(err, ErrLocked):
			return err
		case freed != nil:
			select {
			case <-freed:
			case <-ctx.Done():
				return ctx.Err()
			}
		default:
			if err := pause.For(ctx, wait); err != nil {
				return err
			}
			wait = min(2*wait, longestLockPause)
		}
	}
}

// TryLock is WithLock that returns ErrLocked and does not wait.
func (s *Store) TryLock(ctx context.Context, name string, work func() error) error {
	defer s.locks.use()()
	if _, err := s.locks.acquire(ctx, name); err != nil {
		return err
	}
	defer s.locks.release(name)
	return work()
}

// CheckLock makes sure that a lock which the caller took is still its own. It is lost when the connection breaks.
func (s *Store) CheckLock(name string) error { return s.locks.check(name) }

const (
	// A statement about a lock never waits, so this long without an answer means that the connection is gone.
	lockPatience = 30 * time.Second
	// Poolers and firewalls can be set to end an idle connection.
	lockKeepAlive = 5 * time.Second
)

// pinSession opens a transaction, which makes a pooler keep us on one connection to Postgres. If the
// process dies within it, the pooler closes that connection. It holds no snapshot, so vacuum goes on.
const pinSession = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SELECT set_config(name, '0', true) FROM pg_settings WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')`

// lockSession keeps all advisory locks of a Store on one connection outside the pool, and waits for none there.
// With a connection each, holders and waiters could take all that a pooler has, and leave none for their work.
type lockSession struct {
	config *pgconn.Config
	pooled bool
	// ping uses a connection of the pool.
	ping func(context.Context) error

	mu sync.Mutex
	// conn is open only while some user holds a lock or waits for one.
	conn  *pgconn.PgConn
	users int
	held  map[string]heldLock
}

type heldLock struct {
	// on is no longer the session's conn if the lock was lost.
	on    *pgconn.PgConn
	freed chan struct{}
}

// use keeps the connection open until done is called.
func (l *lockSession) use() (done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.users--; l.users > 0 {
			return
		}
		if l.conn != nil && l.pooled {
			_, _ = l.ask(`ROLLBACK`) // It only lets the pooler use its connection again.
		}
		l.disconnect()
	}
}

// acquire takes a lock or gives ErrLocked. If the holder is in this process, freed is closed when it lets go.
func (l *lockSession) acquire(ctx context.Context, name string) (freed <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if holder, taken := l.held[name]; taken {
		return holder.freed, ErrLocked
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	statement, got := lockStatement("pg_try_advisory_lock", name), false
	if l.conn != nil {
		got, _ = l.ask(statement) // A connection that broke since its last use is replaced below.
	}
	if l.conn == nil {
		if err := l.connect(ctx); err != nil {
			return nil, err
		}
		if got, err = l.ask(statement); err != nil {
			return nil, err
		}
	}
	if !got {
		return nil, ErrLocked
	}
	l.held[name] = heldLock{l.conn, make(chan struct{})}
	return nil, nil
}

func (l *lockSession) release(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lock := l.held[name]
	if lock.on == l.conn {
		_, _ = l.ask(lockStatement("pg_advisory_unlock", name)) // A failure closes the connection, which frees it too.
	}
	delete(l.held, name)
	close(lock.freed)
}

func (l *lockSession) check(name string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil && l.held[name].on == l.conn {
		if _, err := l.ask(`SELECT`); err == nil {
			return nil
		}
	}
	return fmt.Errorf("the lock %q was lost with its connection to the database; the next pass resumes", name)
}

// lockStatement spells the name out in hex. With a parameter, the statement would keep its snapshot until the next.
func lockStatement(function, name string) string {
	return fmt.Sprintf(`SELECT %s(hashtextextended(convert_from(decode('%x', 'hex'), getdatabaseencoding()), 0))`, function, "flakeline "+Storable(name))
}

func (l *lockSession) connect(ctx context.Context) error {
	conn, err := pgconn.ConnectConfig(ctx, l.config)
	if err != nil {
		return err
	}
	l.conn = conn
	if l.pooled {
		pinning, cancel := context.WithTimeout(ctx, l.config.ConnectTimeout)
		defer cancel()
		_, err := conn.Exec(pinning, pinSession).ReadAll()
		if err == nil {
			// Had we pinned the pooler's last connection, the holders of locks would all wait for ever for one to work on.
			err = l.ping(pinning)
		}
		if err != nil {
			l.disconnect()
			return errors.Join(ctx.Err(), explainPooler(err))
		}
	}
	l.keepAlive(conn)
	return nil
}

func (l *lockSession) keepAlive(conn *pgconn.PgConn) {
	time.AfterFunc(lockKeepAlive, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.conn == conn {
			_, _ = l.ask(`SELECT`) // Holders learn of a failure from check.
			l.keepAlive(conn)
		}
	})
}

// ask reports whether a statement gave true. It takes no context, as one user's cancellation must not cost the others their locks.
// After a failure it is unknown which locks are held, so all are given up.
func (l *lockSession) ask(statement string) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	results, err := l.conn.Exec(ctx, statement).ReadAll()
	if err != nil {
		l.disconnect()
		return false, err
	}
	return len(results) == 1 && len(results[0].Rows) == 1 && len(results[0].Rows[0]) == 1 && string(results[0].Rows[0][0]) == "t", nil
}

func (l *lockSession) disconnect() {
	if l.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
		defer cancel()
		_ = l.conn.Close(ctx) // The socket is closed in any case.
		l.conn = nil
	}
}
