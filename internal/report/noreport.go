package report

import (
	"bytes"
	"fmt"

	"github.com/flakeline/flakeline/internal/report/foreign"
	"github.com/flakeline/flakeline/internal/report/scan"
)

func whyNoReport(head []byte) error {
	if len(bytes.Trim(head, " \t\r\n\x00")) == 0 {
		return fmt.Errorf("%w: the file is empty", ErrNoReport)
	}
	why := foreignError{head: bytes.Clone(head)}
	if root, _ := scan.XMLRoot(head); root != "html" {
		why.root = root
	}
	return why
}

// foreignError guesses what the file is only when asked, since most are passed over in silence.
type foreignError struct {
	head []byte
	// root is its first XML element. Other text, and binary data, can seem to have one too.
	root string
}

func (e foreignError) Error() string {
	guess := foreign.Guess(e.head)
	if e.root != "" && (guess == foreign.Unknown || guess != foreign.WebPage && bytes.HasPrefix(bytes.TrimSpace(e.head), []byte("<"))) {
		return fmt.Sprintf("%v, with the root <%s>. %s", ErrOtherXML, scan.CleanName([]byte(e.root)), foreign.WhatWorks)
	}
	return fmt.Sprintf("%v: %s", ErrNoReport, guess.Advice())
}

func (e foreignError) Unwrap() error {
	if e.root != "" {
		return ErrOtherXML
	}
	return ErrNoReport
}

// NoReportInArchive is the error for a file in which Walk finds nothing. Documents and workbooks are zip archives too.
func NoReportInArchive(name string) error {
	if guess := foreign.OfArchive(name); guess != foreign.Unknown {
		return fmt.Errorf("%w: %s", ErrNoReport, guess.Advice())
	}
	return fmt.Errorf("the archive holds no test report. %s", foreign.WhatWorks)
}
