package pgtest

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/flakeline/flakeline/internal/store/localpg"
)

// PgBouncer starts the installed PgBouncer before a database, with further lines of its settings, and returns the URL that leads through it.
func PgBouncer(t testing.TB, database, mode string, settings ...string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("this test needs PgBouncer, which `make test` installs: %v", err)
		}
	}
	config, err := pgconn.ParseConfig(database)
	check(err)
	// A test's own folder may be too long a path for a socket.
	dir, err := os.MkdirTemp("/tmp", "flakeline-pgbouncer-")
	check(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	target := fmt.Sprintf("host='%s' port=%d user='%s'", config.Host, config.Port, config.User)
	if config.Password != "" {
		target += " password='" + strings.ReplaceAll(config.Password, "'", "''") + "'"
	}
	ini, users, log := filepath.Join(dir, "pgbouncer.ini"), filepath.Join(dir, "users"), filepath.Join(dir, "log")
	// Round robin gives each transaction another session, where the default would mostly give the last one again.
	lines := append([]string{"[databases]", config.Database + " = " + target, "[pgbouncer]", "pool_mode = " + mode, "auth_type = trust", "auth_file = " + users,
		"listen_addr =", "listen_port = 6432", "unix_socket_dir = " + dir, "logfile = " + log, "server_round_robin = 1"}, settings...)
	check(os.WriteFile(ini, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	check(os.WriteFile(users, fmt.Appendf(nil, "%q \"\"\n", config.User), 0o600))

	program, _ := exec.LookPath("pgbouncer") // /usr/sbin is often on root's PATH alone.
	command := exec.Command(cmp.Or(program, "/usr/sbin/pgbouncer"), ini)
	if os.Geteuid() == 0 {
		// PgBouncer refuses root, and no other account may use the socket of the private Postgres.
		uid, gid, err := localpg.OrdinaryAccount()
		check(err)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
		check(cmp.Or(os.Chown(dir, uid, -1), os.Chown(ini, uid, -1), os.Chown(users, uid, -1)))
	}
	check(command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("unix", filepath.Join(dir, ".s.PGSQL.6432"))
		if err == nil {
			check(conn.Close())
			break
		}
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(log)
			t.Fatalf("PgBouncer did not start: %v\n%s", err, said)
		}
	}
	address := url.URL{Scheme: "postgres", User: url.User(config.User), Path: "/" + config.Database,
		RawQuery: url.Values{"host": {dir}, "port": {"6432"}, "sslmode": {"disable"}}.Encode()}
	return address.String()
}
