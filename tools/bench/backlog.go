package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// writeBacklog writes further builds of every job as a Prow bucket, and returns their number. To spare the disk and
// the time, a job has only a few different reports, which the rest of its builds link to.
func writeBacklog(folder string, fleet simulate.Fleet, buildsOfAJob int) (int, error) {
	const differentReports = 12
	for job := range fleet.Jobs {
		var builds []simulate.Build
		var reports []string
		for n := range buildsOfAJob {
			slot := simulate.Slot{Job: job, Number: fleet.Jobs[job].Runs + n}
			if n < differentReports {
				builds = append(builds, fleet.Build(slot))
			}
			build := builds[n%differentReports]
			result := build.Run.Result
			build.Run = fleet.Run(slot)
			if build.Run.Result = result; n >= differentReports {
				build.Attempts = nil
			}
			if err := simulate.WriteBucket(folder, []simulate.Build{build}); err != nil {
				return 0, err
			}
			if reports = append(reports, reportOf(folder, build)); n < differentReports || builds[n%differentReports].Attempts == nil {
				continue
			}
			if err := os.Mkdir(filepath.Dir(reports[n]), 0o755); err != nil {
				return 0, err
			}
			if err := os.Link(reports[n%differentReports], reports[n]); err != nil {
				return 0, err
			}
		}
	}
	return len(fleet.Jobs) * buildsOfAJob, nil
}

// reportOf is where a build's report belongs.
func reportOf(folder string, build simulate.Build) string {
	for name := range simulate.BucketFiles("", []simulate.Build{{Run: build.Run}}) {
		if dir, found := strings.CutSuffix(name, "started.json"); found {
			return filepath.Join(folder, dir, "artifacts", "junit_01.xml")
		}
	}
	return ""
}
