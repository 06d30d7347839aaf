// Package fault sorts errors by what a person can do about them. The kind is decided where the error
// arises, and never from its text, which holds names that users chose.
package fault

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"syscall"
)

// Kind is stored with a source's error, so its values never change.
type Kind string

const (
	Other       Kind = ""
	DiskFull    Kind = "disk_full"
	Quota       Kind = "quota"
	Credentials Kind = "credentials"
	// Denied and Missing are a service's answers. NoAccess and NoFile are about this machine's files.
	Denied   Kind = "denied"
	Missing  Kind = "missing"
	NoAccess Kind = "no_access"
	NoFile   Kind = "no_file"
	Network  Kind = "network"
	// Content means that the source was read, and what it holds is of no use.
	Content Kind = "content"
	// Settings means that a flag or a key of the config file is wrong or missing.
	Settings Kind = "settings"
)

var remedies = map[Kind]string{
	Other:       "Mend what the error names. The next pass tries again, and loses nothing.",
	DiskFull:    "Free some disk space. The next pass goes on from where this one stopped.",
	Quota:       "Wait for the quota to reset. A token or a GitHub App has a larger one.",
	Credentials: "Renew the token, key or password, and start again with it.",
	Denied:      "Give the token, the key or the account leave to read it.",
	Missing:     "Check the source's spelling. A private one looks missing without credentials.",
	NoAccess:    "Let the user that this process runs as read it, and the folders above it.",
	NoFile:      "Put it back or mount its disk. If it has moved, give the new path as the source.",
	Network:     "Check the network and the service's status. The next pass tries again.",
	Content:     "Mend or replace what it holds, or give another source. A changed file is read again.",
	Settings:    "Change the flag or the config file as the error says, and start again.",
}

// Remedy says what to do.
func (k Kind) Remedy() string {
	if remedy, known := remedies[k]; known {
		return remedy
	}
	return remedies[Other]
}

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() error   { return m.error }
func (m marked) FaultKind() Kind { return m.kind }

// Mark gives an error this kind, and leaves its text alone.
func (k Kind) Mark(err error) error { return marked{err, k} }

// KindOf is the kind that an error was marked with or states in a method FaultKind. Failing that, it goes by the error's type.
func KindOf(err error) Kind {
	var stated interface{ FaultKind() Kind }
	var database interface{ SQLState() string }
	var timeout interface{ Timeout() bool }
	switch {
	case errors.As(err, &stated):
		return stated.FaultKind()
	case errors.As(err, &database):
		return ofSQLState(database.SQLState())
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return DiskFull
	case errors.As(err, new(*net.OpError)), errors.As(err, new(*net.DNSError)), errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, &timeout) && timeout.Timeout():
		return Network
	case errors.Is(err, fs.ErrPermission):
		return NoAccess
	case errors.Is(err, fs.ErrNotExist):
		return NoFile
	}
	return Other
}

func ofSQLState(code string) Kind {
	switch {
	case code == "53100":
		return DiskFull
	case code == "42501":
		return Denied
	case strings.HasPrefix(code, "28"):
		return Credentials
	}
	return Other
}

// OfStatus is the kind of an HTTP answer.
func OfStatus(status int) Kind {
	switch {
	case status == http.StatusUnauthorized:
		return Credentials
	case status == http.StatusForbidden:
		return Denied
	case status == http.StatusNotFound, status == http.StatusGone:
		return Missing
	case status == http.StatusTooManyRequests:
		return Quota
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return Network
	}
	return Other
}
