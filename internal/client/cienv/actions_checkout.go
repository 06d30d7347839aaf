package cienv

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/github"
)

// ofCheckout corrects a run of a branch or tag whose job had checked out another ref when it wrote its reports.
func (b *Build) ofCheckout(git Git, reports []string) {
	if b.Kind.TestsUnmergedCode() {
		return
	}
	until := time.Now()
	if written := lastWritten(reports...); !written.IsZero() && lastWritten(filepath.Join(git("rev-parse", "--absolute-git-dir"), "HEAD")).After(written) {
		// The reflog has whole seconds, and the next step can begin in the one in which the tests ended.
		until = written.Add(-time.Second)
	}
	name, commit := lastCheckout(git("log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", "HEAD", "--"), until)
	if name == "" || name == commit {
		b.Run = github.CheckedOut(b.Run, name, commit)
		return
	}
	// Only a ref that the remote has counts. The job may have made branches and commits of its own.
	ref := strings.Replace(git("rev-parse", "--verify", "--quiet", "--symbolic-full-name", name), "refs/heads/", "refs/remotes/origin/", 1)
	if strings.HasPrefix(ref, "refs/") && git("rev-parse", "--verify", "--quiet", ref) != "" {
		b.Run = github.CheckedOut(b.Run, ref, cmp.Or(git("merge-base", commit, ref), commit))
	}
}

var reflogCheckout = regexp.MustCompile(`(?m)^(\w+) HEAD@\{(\d+)\} (?:clone: |checkout: moving from (\S+) to (\S+))`)

// lastCheckout finds what git was last asked to check out, in a reflog that has the newest first. Unlike HEAD
// and the remote's branches, that does not move when the job fetches or commits.
func lastCheckout(reflog string, until time.Time) (name, commit string) {
	cloned := "HEAD"
	for _, entry := range reflogCheckout.FindAllStringSubmatch(reflog, -1) {
		at, _ := strconv.ParseInt(entry[2], 10, 64) // The pattern allows only digits.
		from, to := entry[3], entry[4]
		if at <= until.Unix() && to != "HEAD" { // To detach changes no code.
			return cmp.Or(to, cloned), entry[1]
		}
		cloned = from
	}
	return "", ""
}

func lastWritten(files ...string) (last time.Time) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}
