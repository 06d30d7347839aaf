package localpg

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime"
)

// suggestedMajor is asked for where a package needs a number. Every package manager below has it.
const suggestedMajor = 17

// system is what decides the command that installs Postgres.
type system struct {
	packageManager string
	root           bool
}

func thisSystem() system {
	if runtime.GOOS == "darwin" {
		return system{packageManager: "brew"}
	}
	for _, name := range []string{"apt-get", "dnf", "zypper", "apk", "pacman", "brew"} {
		if _, err := exec.LookPath(name); err == nil {
			return system{name, isRoot()}
		}
	}
	return system{}
}

// installAdvice ends a message with the command that installs a major, or the system's own for 0.
func (s system) installAdvice(major int) string {
	sudo := "sudo "
	if s.root {
		sudo = ""
	}
	numbered := cmp.Or(major, suggestedMajor)
	var command string
	switch {
	case s.packageManager == "brew":
		command = fmt.Sprintf("brew install postgresql@%d", numbered)
	case s.packageManager == "apt-get" && major == 0:
		command = sudo + "apt-get update && " + sudo + "apt-get install -y postgresql"
	case s.packageManager == "apt-get":
		// A Debian release carries one major. The script adds the Postgres project's repository, which has all.
		command = fmt.Sprintf("%[1]sapt-get install -y postgresql-common && "+
			"%[1]s/usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y && %[1]sapt-get install -y postgresql-%[2]d", sudo, major)
	case s.packageManager == "dnf" && major == 0:
		command = sudo + "dnf install -y postgresql-server"
	case s.packageManager == "dnf", s.packageManager == "zypper":
		command = fmt.Sprintf("%s%s install -y postgresql%d-server", sudo, s.packageManager, numbered)
	case s.packageManager == "apk":
		command = fmt.Sprintf("%sapk add postgresql%d", sudo, numbered)
	case s.packageManager == "pacman" && major == 0:
		command = sudo + "pacman -S postgresql"
	default:
		return fmt.Sprintf("install Postgres %d from https://www.postgresql.org/download/ and put its initdb on PATH", numbered)
	}
	return "run: " + command
}
