package excerpt

import "strings"

// isGoogleTestFailure reports whether a line is "file.cc:12: Failure".
func isGoogleTestFailure(line string) bool { return strings.HasSuffix(line, ": Failure") }

// readGoogleTest reads the first failed expectation. Later ones tend to follow from it.
func (r *Reader) readGoogleTest(lines []string) {
	if at, _, ok := cutLocation(lines[0]); ok {
		r.addFrame(at.reported())
	}
	for _, line := range lines[1:min(len(lines), 1+r.maxMessageLines())] {
		if isGoogleTestFailure(line) || hasAnyPrefix(line, "Stack trace:", "Google Test trace:", "[  FAILED  ]") {
			return
		}
		// The two sides of a comparison, each with its value, are one sentence.
		compares := len(r.Lines) > 0 && r.Lines[0].Text == "Expected equality of these values:"
		if compares && len(r.Lines) > 1 && !strings.HasPrefix(line, "Which is: ") {
			r.addLine(Line{Text: "and", Continues: true})
		}
		if line != "Failed" || len(lines) == 2 {
			r.addLine(Line{Text: line, Stated: len(r.Lines) == 0, Continues: compares})
		}
	}
}
