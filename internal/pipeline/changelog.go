package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/foreign"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/text/plaintext"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// Kubernetes' longest has under one.
const maxChangelogSize = 16 << 20

// readText returns the start of a file.
func readText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(report.Unpack(file), limit))
	return string(content), err
}

func isChangelog(path string) bool {
	const head = 64 << 10
	may, is := release.MayBeChangelog(filepath.Base(path))
	if info, err := os.Stat(path); !may || err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, _ := readText(path, head) // Whoever reads it names the fault.
	return is || release.IsChangelog(text)
}

func (r *Runner) importChangelog(ctx context.Context, project store.Project, file FileSource) (FileResult, error) {
	return readChangelog(r.Observer, file, func(document release.Document) error {
		repoID, err := issuedb.RepoNamed(ctx, r.Store, project.ID, document.Repo)
		if err != nil {
			return err
		}
		return releasedb.SaveChangelog(ctx, r.Store, project.ID, repoID, file.Location, document)
	})
}

func tryChangelog(observer Observer, file FileSource) (FileResult, error) {
	return readChangelog(observer, file, func(release.Document) error { return nil })
}

func readChangelog(observer Observer, file FileSource, save func(release.Document) error) (FileResult, error) {
	var result FileResult
	unreadable := func(problem string) (FileResult, error) {
		result.refuse(observer, file, problem)
		return result, nil
	}
	text, err := readText(file.Location, maxChangelogSize+1)
	if damage, is := errors.AsType[*report.CorruptError](err); is {
		return unreadable(damage.Cause)
	} else if err != nil {
		return FileResult{}, err
	} else if len(text) > maxChangelogSize {
		return unreadable(fmt.Sprintf("a changelog may have %d MiB at most: split it", maxChangelogSize>>20))
	} else if err := plaintext.Validate([]byte(text)); err != nil {
		return unreadable(err.Error())
	}
	document := release.Document{Name: filepath.Base(file.Location), Version: file.Version, Repo: file.Repo, Text: text}
	if said, sure := release.RepoOf(text); ci.IsRepoName(said) && (sure || file.Repo == "") {
		if document.Repo = said; file.Repo != "" && !strings.EqualFold(said, file.Repo) {
			observer.Note(file.Location, fmt.Sprintf("Its pull requests are those of %s, so it is not stored under %s.", said, file.Repo))
		}
	}
	read := release.Parse(document)
	entries := 0
	for _, one := range read.Releases {
		entries += len(one.Entries)
	}
	switch guess := foreign.Guess([]byte(text)); {
	case len(read.Releases) == 0 && (guess == foreign.CopiedPull || guess == foreign.CopiedIssues || guess == foreign.WebPage):
		return unreadable("not a changelog: " + guess.Advice())
	case entries == 0 && len(read.Unplaced) == 0:
		return unreadable("it has no entry of a changelog, which has a heading for each version and a list of changes under it")
	case len(read.Releases) == 0:
		return FileResult{}, fault.Settings.Mark(fmt.Errorf("%s: neither it nor its name says which version it describes: add --changelog-version VERSION, or version in the config file. "+
			"If it is no changelog: %s", file.Location, foreign.WhatWorks))
	case document.Repo == "":
		return FileResult{}, fault.Settings.Mark(fmt.Errorf("%s: it does not say whose changelog it is: add --repo OWNER/REPO, or repo in the config file", file.Location))
	}
	for _, line := range read.Unplaced {
		result.refuse(observer, file, fmt.Sprintf("line %d: the entry is under no version: add --changelog-version VERSION", line))
	}
	if read.Assumed != "" {
		observer.Note(file.Location, fmt.Sprintf("Its entries are under no version, and are taken for %s by the file's name. --changelog-version gives another.", read.Assumed))
	}
	if len(read.Doubts) > 0 {
		observer.Note(file.Location, "Both numbers are kept where a link differs from its text: "+strings.Join(read.Doubts, "; ")+".")
	}
	if err := save(document); err != nil {
		return FileResult{}, err
	}
	result.Summary, result.Taken = changelogSummary(document, read, entries), entries > 0
	return result, nil
}

func changelogSummary(d release.Document, read release.Changelog, entries int) string {
	summary := fmt.Sprintf("Read %s: %s in %s of %s.", d.Name, words.Count(entries, "change"), words.Count(len(read.Releases), "release"), d.Repo)
	if read.PassedOver > 0 {
		summary += fmt.Sprintf(" Passed over %s with no change, such as contents, downloads, contributors and code.", words.Count(read.PassedOver, "block"))
	}
	return summary
}
