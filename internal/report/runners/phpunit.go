package runners

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// PHPUnit prints dots, a numbered list for each kind of fault, and its totals. A test's suite is its class, with dots.
var PHPUnit = runner("phpunit-text", func(r run) console.Tool { return &phpunit{run: r} }, "PHPUnit ", "There was 1 ", "There were ", "OK (")

type phpunit struct {
	run
	// status is that of the tests in the present list, of which number is the last so far and length the last of all.
	status         ci.Status
	number, length int
	// planned is the number of tests that the progress counts towards.
	planned int
	// endsFailed is set if the progress so far ends at a failure, without a count.
	endsFailed bool
}

var (
	phpunitList     = regexp.MustCompile(`^There (?:was|were) (\d+) ([\w ]+?)s?:$`)
	phpunitProgress = regexp.MustCompile(` \d+ / (\d+) \( *\d+%\)$`)
	phpunitTotals   = regexp.MustCompile(`^(?:OK \((\d+) tests?, \d+ assertions?\)|Tests: \d+, Assertions: \d+.*\.)$`)
	// The data of a row are not part of its name. Some versions write "test#0" and "test@name" for the row.
	phpunitName     = regexp.MustCompile(`^([\w\\]+)::(\w+)(?:( with data set (?:#\d+|".*?"))(?: \(.*)?|#(\d+)(?: with data.*)?|@(.*?)(?: with data.*)?)?$`)
	phpunitStatuses = map[string]ci.Status{"failure": ci.Failed, "error": ci.Failed, "skipped test": ci.Skipped, "incomplete test": ci.Skipped}
)

func (p *phpunit) Read(line []byte) bool {
	list := matchIf(scan.HasPrefix(line, "There w"), phpunitList, line)
	total := matchIf(startsWith(line, "OK (", "Tests: "), phpunitTotals, line)
	progress := matchIf(hasSuffix(line, "%)") && !p.capturing(), phpunitProgress, line)
	if p.concluded && (list != nil || total != nil || progress != nil) {
		p.End()
	}
	switch number, title := cutNumber(line); {
	case list != nil:
		p.capture()
		p.status, p.number, p.length = phpunitStatuses[string(list[2])], 0, scan.ParseCount(list[1])
		return p.sure
	case total != nil:
		n := labelledCounts(line)
		tests, failed, skipped := n["Tests"]+scan.ParseCount(total[1]), n["Failures"]+n["Errors"], n["Skipped"]+n["Incomplete"]
		if p.conclude(totals{tests - failed - skipped, failed, skipped}); p.endsFailed && tests < p.planned {
			p.stop("it stops at a failure")
		}
	case progress != nil:
		p.planned, p.endsFailed = scan.ParseCount(progress[1]), false
		return false
	case p.length == 0 && len(line) > 0 && len(bytes.Trim(line, ".FESIRWDN")) == 0:
		p.endsFailed = hasSuffix(line, "F") || hasSuffix(line, "E")
		return false
	case number == p.number+1 && number <= p.length && !p.concluded:
		p.number = number
		p.entry(p.Name(title))
		return p.sure
	case p.number == p.length && (string(line) == "--" || startsWith(line, "FAILURES!", "ERRORS!", "WARNINGS!", "OK, but ")):
		p.capture()
		return p.sure
	default:
		return p.write(line) && p.sure
	}
	return true
}

func (p *phpunit) entry(title string) {
	if p.capture(); p.status == console.NoStatus {
		return
	}
	// What names no method is a class whose hook failed, or the file of a PHPT test.
	class, name := title, title
	if match := phpunitName.FindStringSubmatch(title); match != nil {
		p.confirm()
		if class, name = match[1], match[2]+match[3]; match[4] != "" {
			name += " with data set #" + match[4]
		} else if match[5] != "" {
			name += ` with data set "` + match[5] + `"`
		}
	}
	isFile := strings.HasSuffix(title, ".phpt")
	if isFile {
		class, name = p.runnerName(), parsed.SourceFile(title)
	}
	t := p.add(strings.ReplaceAll(class, `\`, "."), name, p.status)
	t.Setup = p.status == ci.Failed && class == name
	p.capture(t)
}

func (p *phpunit) End() {
	p.run.End()
	*p = phpunit{run: p.run}
}
