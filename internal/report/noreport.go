package report

import (
	"bytes"
	"fmt"

	"github.com/flakeline/flakeline/internal/report/foreign"
	"github.com/flakeline/flakeline/internal/report/scan"
)

func whyNoReport(head []byte) error {
	root, _ := scan.XMLRoot(head)
	switch {
	case len(bytes.Trim(head, " \t\r\n\x00")) == 0:
		return fmt.Errorf("%w: the file is empty", ErrNoReport)
	case root != "" && root != "html":
		return fmt.Errorf("%w, with the root <%s>. %s", ErrOtherXML, scan.CleanName([]byte(root)), foreign.WhatWorks)
	}
	return foreignError{bytes.Clone(head)}
}

// foreignError guesses what the file is only when asked, since most are passed over in silence.
type foreignError struct{ head []byte }

func (e foreignError) Error() string {
	return ErrNoReport.Error() + ": " + foreign.Guess(e.head).Advice()
}
func (foreignError) Unwrap() error { return ErrNoReport }

// NoReportInArchive is the error for a file in which Walk finds nothing. Documents and workbooks are zip archives too.
func NoReportInArchive(name string) error {
	if guess := foreign.OfArchive(name); guess != foreign.Unknown {
		return fmt.Errorf("%w: %s", ErrNoReport, guess.Advice())
	}
	return fmt.Errorf("the archive holds no test report. %s", foreign.WhatWorks)
}
