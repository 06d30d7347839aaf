package prow

import (
	"path"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source/blob"
)

const (
	startedFile  = "started.json"
	finishedFile = "finished.json"
	prowJobFile  = "prowjob.json"
	latestFile   = "latest-build.txt"
	buildLogFile = "build-log.txt"
)

func isNumber(name string) bool { return name != "" && strings.Trim(name, "0123456789") == "" }

// underPRLogs splits dir after its last pr-logs.
func underPRLogs(dir string) (prLogs string, rest []string, ok bool) {
	parts := strings.Split(dir, "/")
	for i, part := range slices.Backward(parts) {
		if part == "pr-logs" {
			return strings.Join(parts[:i+1], "/"), parts[i+1:], true
		}
	}
	return "", nil, false
}

// pullOf is the pull request's number, or "batch", if jobDir is pr-logs/pull/[REPO/]PULL/JOB.
func pullOf(jobDir string) string {
	_, rest, _ := underPRLogs(jobDir)
	if len(rest) < 3 || len(rest) > 4 || rest[0] != "pull" {
		return ""
	}
	if pull := rest[len(rest)-2]; pull == "batch" || isNumber(pull) {
		return pull
	}
	return ""
}

// isJobPath reports whether dir is where Prow puts the builds of a job.
func isJobPath(dir string) bool {
	return path.Base(path.Dir(dir)) == "logs" || pullOf(dir) != ""
}

// mayBeBuild reports whether the directory name in jobDir could be one of its builds.
func mayBeBuild(jobDir, name string) bool { return isNumber(name) || isJobPath(jobDir) }

// isMetadata is true of the files at the top of a build that describe it.
func isMetadata(file blob.Object) bool {
	name := strings.TrimSuffix(file.Name, ".gz")
	return name == startedFile || name == finishedFile || name == prowJobFile
}

func isCustomMetadata(file blob.Object) bool {
	return strings.TrimSuffix(file.Name, ".gz") == "artifacts/metadata.json"
}

// isLog includes CONTAINER-build-log.txt.
func isLog(file blob.Object) bool {
	return !strings.Contains(file.Name, "/") && strings.HasSuffix(blob.PlainName(file), buildLogFile)
}

// isReport follows Prow's own rule, and adds the failed tries that Bazel keeps. Other XML in a build is often a copy, such as the parts of a merged report.
func isReport(file blob.Object) bool {
	name := blob.PlainName(file)
	isBazelTry := path.Base(path.Dir(file.Name)) == "test_attempts" && strings.HasPrefix(name, "attempt_") && strings.HasSuffix(name, ".xml")
	return file.Closed || isBazelTry || name == "test.xml" || strings.HasPrefix(name, "junit") && strings.HasSuffix(name, ".xml")
}

// mayBeReport is true of a file that is worth a look, and is passed over if it turns out to be no report.
// Downloading every artifact to look would cost gigabytes a build.
func mayBeReport(file blob.Object) bool {
	return !isReport(file) && !isMetadata(file) && report.UsualName.MatchString(blob.PlainName(file))
}

// isBuild reports whether dir, with these entries, is a build. Without metadata only its path can tell.
func isBuild(dir string, entries blob.Entries) bool {
	if slices.ContainsFunc(entries.Files, isMetadata) {
		return true
	}
	return isJobPath(path.Dir(dir)) && isNumber(path.Base(dir)) &&
		(slices.Contains(entries.Dirs, "artifacts") || slices.ContainsFunc(entries.Files, isLog))
}

// pointedDir is the build that a pointer in prLogs links to, or "". Only the link's end is used,
// since the pointers in a copy name the original bucket.
func pointedDir(prLogs, link string) string {
	_, rest, _ := underPRLogs(strings.TrimRight(strings.TrimSpace(link), "/"))
	if len(rest) < 4 || rest[0] != "pull" || slices.Contains(rest, "..") {
		return ""
	}
	return prLogs + "/" + strings.Join(rest, "/")
}
