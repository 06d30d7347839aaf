// Package local opens a folder or a file of this machine as a source. It links no client of any bucket.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/source/folder"
	"github.com/flakeline/flakeline/internal/source/prow"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// open reads a folder as Prow builds if it has any, and else as plain reports. Their job is by default the folder's name,
// and their repository that of the git checkout around it.
func open(ctx context.Context, location string, options source.Options, env source.Env) (source.Source, error) {
	info, err := os.Stat(location)
	if err != nil {
		return nil, err
	}
	root := location
	if !info.IsDir() {
		root = filepath.Dir(location)
	}
	disk, dir, err := blob.NewDisk(root)
	if err != nil {
		return nil, err
	}
	options.JobName = cmp.Or(report.CleanName(options.JobName), report.CleanName(path.Base(dir)), "reports")
	options.Repo = cmp.Or(options.Repo, checkoutRepo(disk.Address(dir)))
	options.Layout = cmp.Or(options.Layout, folder.Auto)
	if !info.IsDir() {
		one, err := folder.OpenFile(ctx, disk, dir, blob.DiskObject(info), options, env)
		if errors.Is(err, folder.ErrNoReports) {
			err = fault.Content.Mark(fmt.Errorf("%s: nothing to read: %w", location, whyNoReport(location)))
		}
		return one, err
	}
	// The search for Prow builds would go through every subfolder.
	if known, err := folder.Resume(ctx, disk, dir, options, env); known != nil || err != nil {
		return known, err
	}
	builds, err := prow.Open(ctx, disk, dir, options, env)
	if !errors.Is(err, prow.ErrNoBuilds) {
		return builds, err
	}
	reports, err := folder.Open(ctx, disk, dir, options, env)
	if errors.Is(err, folder.ErrNoReports) {
		err = fault.Content.Mark(fmt.Errorf("%s: nothing to read: no Prow builds and no test reports. "+
			"A folder is not searched for files of issues or changelogs: give each as a source of its own", location))
	}
	return reports, err
}

// whyNoReport says what a file is instead, and what would work.
func whyNoReport(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	why := report.NoReportInArchive(path)
	err = report.Walk(file, func(entry report.Entry) error {
		why = cmp.Or(entry.Err, why)
		return nil
	})
	return cmp.Or(err, why)
}
