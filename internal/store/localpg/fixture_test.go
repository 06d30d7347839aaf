package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const userVariable = "LOCALPG_TEST_DATA_DIR"

// TestActAsUser is the body of the processes that startUser starts.
func TestActAsUser(t *testing.T) {
	dir := os.Getenv(userVariable)
	if dir == "" {
		dir = t.TempDir()
	}
	p := mustStart(t, dir)
	if got := query(t, p, "SELECT current_user::text"); got != role {
		t.Fatalf("connected as %q, want %q", got, role)
	}
	if os.Getenv(userVariable) != "" {
		// Without a handler, tests that a shell runs in the background would ignore Ctrl-C.
		interrupted, leave := signal.NotifyContext(t.Context(), os.Interrupt)
		defer leave()
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			leave()
		}()
		fmt.Println("ready")
		<-interrupted.Done()
	}
}

// otherUser is another process that holds the Postgres until its input is closed.
type otherUser struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func startUser(t *testing.T, dir string, inherited ...*os.File) otherUser {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, "-test.run=^TestActAsUser$")
	cmd.Env = append(os.Environ(), userVariable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.ExtraFiles = inherited
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	u := otherUser{cmd, input, bufio.NewReader(output)}
	t.Cleanup(func() { u.signal(syscall.SIGKILL) })
	return u
}

func (u otherUser) awaitReady(t *testing.T) {
	t.Helper()
	if line, _ := u.output.ReadString('\n'); line != "ready\n" {
		rest, _ := io.ReadAll(u.output)
		t.Fatalf("the other user did not start: %s%s", line, rest)
	}
}

// signal reaches the user's whole process group, as a terminal's does.
func (u otherUser) signal(which syscall.Signal) {
	if u.ProcessState == nil {
		_ = syscall.Kill(-u.Process.Pid, which)
		_ = u.Wait()
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustStart(t *testing.T, dir string) *Postgres {
	t.Helper()
	p, err := Start(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

// query runs statements and returns the one text value of the last.
func query(t *testing.T, p *Postgres, statements ...string) (value string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, p.URL())
	must(t, err)
	defer conn.Close(ctx)
	last := len(statements) - 1
	for _, statement := range statements[:last] {
		_, err := conn.Exec(ctx, statement)
		must(t, err)
	}
	must(t, conn.QueryRow(ctx, statements[last]).Scan(&value))
	return value
}

func writeNote(t *testing.T, p *Postgres) {
	t.Helper()
	query(t, p, "CREATE TABLE notes (note text)", "INSERT INTO notes VALUES ('kept') RETURNING note")
}

func checkNote(t *testing.T, p *Postgres) {
	t.Helper()
	if got := query(t, p, "SELECT note FROM notes"); got != "kept" {
		t.Errorf("the stored note is %q", got)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// childPid is the id of the initdb or Postgres that was last started in dir.
func childPid(dir string) int {
	text, _ := os.ReadFile(filepath.Join(dir, folderName, runningLock))
	return parsePid(string(text))
}

func kill(t *testing.T, pid int) {
	t.Helper()
	if pid == 0 {
		t.Fatal("no process to kill")
	}
	must(t, syscall.Kill(pid, syscall.SIGKILL))
}

// keeperPid finds the keeper among the children of the user that started it.
func keeperPid(t *testing.T, parent int, socketDir string) int {
	t.Helper()
	if children, _ := filepath.Glob("/proc/[0-9]*/cmdline"); len(children) > 0 {
		for _, path := range children {
			if command, _ := os.ReadFile(path); string(command) == keeperName+"\x00"+socketDir+"\x00" {
				return parsePid(filepath.Base(filepath.Dir(path)))
			}
		}
		return 0
	}
	out, _ := exec.Command("pgrep", "-P", fmt.Sprint(parent), "-f", keeperName+" "+socketDir).Output()
	first, _, _ := strings.Cut(string(out), "\n")
	return parsePid(first)
}

// unheld reports whether no process holds one of dir's locks.
func unheld(t *testing.T, dir, name string) bool {
	t.Helper()
	file, err := os.Open(filepath.Join(dir, folderName, name))
	must(t, err)
	defer file.Close()
	free, err := lock{file}.free()
	must(t, err)
	return free
}

func awaitAllStopped(t *testing.T, dir string) {
	t.Helper()
	eventually(t, "Postgres and its keeper stop", func() bool {
		return unheld(t, dir, runningLock) && unheld(t, dir, keeperLock)
	})
}
