package sourcedb

import (
	"strings"

	"github.com/flakeline/flakeline/internal/util/fault"
)

// State says in a word how much of a source is stored.
type State string

const (
	Waiting    State = "waiting"
	CatchingUp State = "catching_up"
	Read       State = "read"
	ReadInPart State = "read_in_part"
	// Refused means that nothing in it could be taken.
	Refused State = "refused"
	Empty   State = "empty"
	// NotRead means that the last pass found nothing to read, or could not look, and its Notice says why.
	NotRead State = "not_read"
	Failing State = "failing"
)

// State knows only of what a file refused. Runs keep their unreadable reports themselves: see UnreadableReports.
func (s Source) State() State {
	switch {
	case s.ErrorKind == fault.Content && s.Refused > 0:
		return Refused
	case s.LastError != "":
		return Failing
	case s.Refused > 0:
		return ReadInPart
	case s.Empty:
		return Empty
	case s.RunsLeft > 0, s.Unfinished && (s.Configured || s.Notice != ""):
		return CatchingUp
	case s.Unfinished: // Its pass was cut short or is an ingest's, and no server will go on with it.
		return ReadInPart
	case s.LogsLeft > 0:
		return CatchingUp
	case s.Notice != "":
		return NotRead
	case s.LastSuccess != nil:
		return Read
	}
	return Waiting
}

// Dropped reports whether a server had the source, and none has now.
func (s Source) Dropped() bool { return !s.Configured && s.ReadBy == ByServer }

// Problem is LastError for a place that already names the source.
func (s Source) Problem() string { return strings.TrimPrefix(s.LastError, s.Location+": ") }
