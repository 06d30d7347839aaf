package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// startDetached starts a process that may outlive us. It gets a session of its own, out of reach of
// the terminal's Ctrl-C, and none of our pipes, our working folder or the tokens in our environment.
func startDetached(cmd *exec.Cmd, as *syscall.Credential) error {
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "LOCALE_ARCHIVE"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: as}
	// Go closes its own files on exec, but not those that a shell or make handed to us.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return cmd.Start()
}

// parsePid gives 0 for anything but a process id.
func parsePid(text string) int {
	pid, _ := strconv.Atoi(strings.TrimSpace(text))
	return max(pid, 0)
}

// isPostgres reports whether pid is a live Postgres. A recorded id may have passed to anything.
func isPostgres(pid int) bool {
	if pid == 0 {
		return false
	}
	if runtime.GOOS == "linux" {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		_, state, named := strings.Cut(string(stat), " (postgres) ")
		return err == nil && named && !strings.HasPrefix(state, "Z")
	}
	out, err := exec.Command("/bin/ps", "-o", "state=", "-o", "comm=", "-p", strconv.Itoa(pid)).Output()
	state, command, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	return err == nil && !strings.HasPrefix(state, "Z") && filepath.Base(strings.TrimSpace(command)) == "postgres"
}

// mayWorkIn reports whether dir is the working folder of a process, or the system will not say.
func mayWorkIn(pid int, dir string) bool {
	cwd, err := os.Stat(fmt.Sprintf("/proc/%d/cwd", pid))
	if errors.Is(err, fs.ErrPermission) && !isRoot() {
		return false // It is another account's, which cannot enter our folder.
	} else if err != nil {
		return true
	}
	info, err := os.Stat(dir)
	return err != nil || os.SameFile(cwd, info)
}
