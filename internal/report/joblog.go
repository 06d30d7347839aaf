package report

import (
	"cmp"
	"io"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/buildlog"
	"github.com/flakeline/flakeline/internal/report/parsed"
)

// JobLog is what a CI job's log holds. Its Format is empty if no test tool printed to it, and
// joins their names with + if several did.
type JobLog struct {
	File
	// End has the clues to why the job failed, if it did.
	End buildlog.Reader
	// Checkouts are those that a log of GitHub Actions shows, in its order.
	Checkouts []Checkout
}

// Report is the log as a run stores it under path. See File.Report.
func (l JobLog) Report(path string, fault error) ci.Report {
	report := l.File.Report(path, fault)
	report.FromLog = true
	return report
}

// ReadJobLog streams a log of GitHub Actions, Prow or the like, which may be gzipped. A log without tests is
// no error. With a *CorruptError it returns what came before the damage. An error of r is returned as it is.
func ReadJobLog(r io.Reader) (JobLog, error) {
	in, hash := open(r)
	var file parsed.File
	var end buildlog.Reader
	var checkouts buildlog.CheckoutReader
	tests := consoleLog(in, &file)
	for line := range in.Lines() {
		checkouts.Read(line, tests.Results)
		end.Read(line, tests.ReadLine(line))
	}
	err := tests.Finish()
	noteStops(&file)
	file.Hash = hash.Sum128().Bytes()
	return JobLog{File(file), end, checkouts.Finish(tests.Results)}, cmp.Or(in.Err(), err)
}

// ReadGreenLog adds the lines of a passed job's log to green. A damaged log counts as far as it goes.
func ReadGreenLog(r io.Reader, green buildlog.Shapes) error {
	in, _ := open(r)
	log := consoleLog(in, new(parsed.File))
	for line := range in.Lines() {
		green.Add(log.ReadLine(line))
	}
	if err := in.Err(); !IsBadContent(err) {
		return err
	}
	return nil
}
