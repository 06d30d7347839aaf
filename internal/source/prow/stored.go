package prow

import (
	"bytes"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// storedReports are what earlier passes and uploads stored of a build.
type storedReports []sourcestate.StoredReport

func isUploaded(old sourcestate.StoredReport) bool {
	return strings.HasPrefix(old.Version, upload.Mark)
}

// versions are those of its files, by path.
func (stored storedReports) versions() map[string]string {
	versions := map[string]string{}
	for _, old := range stored {
		if !isUploaded(old) {
			versions[old.Path] = old.Version
		}
	}
	return versions
}

func pathsOf(files []blob.Object) map[string]bool {
	paths := map[string]bool{}
	for _, file := range files {
		paths[blob.ReportPath(file)] = true
	}
	return paths
}

// outliveTheirFiles reports whether the build has a report that is not among its files, so that its log is not needed for tests.
func (stored storedReports) outliveTheirFiles(files []blob.Object) bool {
	present := pathsOf(files)
	return slices.ContainsFunc(stored, func(old sourcestate.StoredReport) bool { return !present[old.Path] && !old.FromLog && !old.Worthless() })
}

// deliver puts into delivery the reports that differ from the stored ones. unchanged are the paths that were not read.
// A stored report outlives its file, unless it is now there under another name or was no more than a stand-in.
func (stored storedReports) deliver(delivery *ci.Delivery, reports []ci.Report, unchanged map[string]bool, files []blob.Object) {
	versions, present, read := stored.versions(), pathsOf(files), map[string]ci.Report{}
	for _, report := range reports {
		if read[report.Path] = report; versions[report.Path] != report.Version {
			delivery.Reports = append(delivery.Reports, report)
		}
	}
	if slices.ContainsFunc(reports, blob.IsDenied) {
		delivery.Fingerprint += blob.DeniedVersion
	}
	hasReports := len(unchanged) > 0 || slices.ContainsFunc(reports, func(r ci.Report) bool { return !r.FromLog && r.Format != "" })
	for _, old := range stored {
		now, isRead := read[old.Path]
		switch {
		case isRead && !isUploaded(old):
			if !old.FromLog && !bytes.Equal(now.Hash[:], old.Hash) && !source.CanReplace(old, now) {
				delivery.Overwritten = append(delivery.Overwritten, old.Path)
			}
		case unchanged[old.Path]:
		case slices.ContainsFunc(delivery.Reports, func(r ci.Report) bool { return bytes.Equal(r.Hash[:], old.Hash) }),
			!isUploaded(old) && (present[old.Path] || old.Worthless() || old.FromLog && hasReports):
			delivery.Dropped = append(delivery.Dropped, old.Path)
		}
	}
}
