package upload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/retry"
)

// statement is what senders said of how a job has gone. It has a shard only where a retry can take it back, or that part alone was cancelled.
type statement struct {
	result  ci.Result
	shard   uint64
	attempt int64
}

// statements are kept as one word of the run's Fingerprint, such as "failure" or "-,aborted:9f3c:71".
type statements []statement

const unstated = "-"

func parseStatements(word string) (all statements) {
	for part := range strings.SplitSeq(word, ",") {
		result, rest, _ := strings.Cut(part, ":")
		s := statement{result: ci.Result(strings.TrimPrefix(result, unstated))}
		_, _ = fmt.Sscanf(rest, "%x:%d", &s.shard, &s.attempt) // Most have neither.
		all = append(all, s)
	}
	return all
}

func (all statements) String() string {
	parts := make([]string, len(all))
	for i, s := range all {
		if parts[i] = string(cmp.Or(s.result, unstated)); s.shard != 0 {
			parts[i] += fmt.Sprintf(":%x:%d", s.shard, s.attempt)
		}
	}
	return strings.Join(parts, ",")
}

// with adds an upload's word.
func (all statements) with(upload Upload) statements {
	given := statement{result: upload.Run.Result, attempt: upload.ShardAttempt}
	if given.attempt > 0 || given.result == ci.Aborted {
		given.shard = speakerOf(upload.Shard, upload.Leg, upload.ShardAttempt)
	}
	at := slices.IndexFunc(all, func(s statement) bool { return s.shard == given.shard && s.attempt == given.attempt })
	if at < 0 {
		return append(all, given)
	}
	all[at].result = worse(all[at].result, given.result)
	return all
}

// speakerOf is 0 for a sender that names no part of the run. A shard that counts its attempts is known by its name alone.
func speakerOf(shard, leg string, attempt int64) uint64 {
	switch {
	case attempt > 0:
		return xxh3.HashString(shard)
	case shard+leg == "":
		return 0
	}
	return xxh3.HashString(shard + "\x00" + leg)
}

// standing leaves out what a later attempt of the same shard has taken back. One that was cancelled takes back nothing.
func (all statements) standing() statements {
	return slices.DeleteFunc(slices.Clone(all), func(s statement) bool {
		return slices.ContainsFunc(all, func(later statement) bool {
			return later.shard == s.shard && later.attempt > s.attempt && later.result != ci.Aborted
		})
	})
}

// result is the run's, given what the parts that were not cancelled found. A cancelled part hides no other's failure.
func (all statements) result(found retry.Findings) ci.Result {
	var stated, cancelled ci.Result
	for _, s := range all.standing() {
		if s.result == ci.Aborted && s.shard != 0 {
			cancelled = ci.Aborted
		} else {
			stated = worse(stated, s.result)
		}
	}
	if result := found.Result(stated); result == ci.Failure || cancelled == "" {
		return result
	}
	return cancelled
}

// Cancellations are the parts of a run that were cancelled, and have not been tried again.
type Cancellations statements

// CancellationsOf reads a run's Fingerprint.
func CancellationsOf(fingerprint string) Cancellations {
	words := strings.Fields(fingerprint)
	if !strings.HasPrefix(fingerprint, Mark) || len(words) < 2 {
		return nil
	}
	return Cancellations(slices.DeleteFunc(parseStatements(words[1]).standing(), func(s statement) bool { return s.result != ci.Aborted || s.shard == 0 }))
}

// Cover reports whether one of them sent a stored report.
func (all Cancellations) Cover(storedShard, leg string, attempt int64) bool {
	return slices.Contains(all, statement{ci.Aborted, speakerOf(ShardOf(storedShard), leg, attempt), attempt})
}

func worse(a, b ci.Result) ci.Result {
	for _, result := range []ci.Result{ci.Failure, ci.Aborted, ci.Success} {
		if a == result || b == result {
			return result
		}
	}
	return ""
}
