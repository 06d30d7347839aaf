package report

import (
	"slices"

	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/ctrf"
	"github.com/flakeline/flakeline/internal/report/dotnet"
	"github.com/flakeline/flakeline/internal/report/gotest"
	"github.com/flakeline/flakeline/internal/report/junit"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
	"github.com/flakeline/flakeline/internal/report/testng"
)

// format is one row of the table. A document has begins and read, and console output has a tool.
type format struct {
	// name is stored with each report, so it never changes.
	name Format
	// begins gives the offset in head at which such a document begins, or -1.
	begins func(head []byte) int
	// read adds to file what it finds, also when it ends in an error.
	read func(in *scan.Input, file *parsed.File) error
	tool func(*console.Log) console.Tool
	// extension shows that a file was meant as a report, so that one which cannot be read is a problem.
	extension string
	// unordered means that tests are listed by class or by outcome, and not in the order in which they ran.
	unordered bool
	// rank decides which report is the copy if a run has the same tests in two formats: the higher one.
	rank int
	// key finds a test in a report of another format, if this one names tests differently.
	key func(suite, test string) string
}

// textRank is the rank of text for people, which tells the least about each try.
const textRank = 4

// formats is the one list of what we read. Documents are tried in order. What is none of them is
// console output, and each of its lines is offered to the tools in order.
var formats = []format{
	{name: junit.Name, begins: junit.Begins, read: junit.Read, extension: ".xml", rank: 2},
	{name: "trx", begins: dotnet.TRXBegins, read: dotnet.ReadTRX, extension: ".trx", unordered: true},
	{name: "nunit2", begins: scan.RootedAt("test-results"), read: dotnet.ReadNUnit, extension: ".xml", unordered: true},
	{name: "nunit3", begins: scan.RootedAt("test-run", "test-suite"), read: dotnet.ReadNUnit, extension: ".xml", unordered: true},
	{name: "xunit", begins: dotnet.XUnitBegins, read: dotnet.ReadXUnit, extension: ".xml", unordered: true},
	{name: "testng", begins: scan.RootedAt("testng-results"), read: testng.Read, extension: ".xml", unordered: true, key: methodKey},
	{name: "ginkgo-json", begins: gotest.GinkgoJSONBegins, read: gotest.ReadGinkgoJSON},
	{name: "ctrf", begins: ctrf.Begins, read: ctrf.Read, unordered: true, rank: 1, key: titleKey},

	{name: console.PytestText, tool: console.NewPytest, rank: textRank},
	{name: gotest.JSON, tool: gotest.NewTool}, // This tool reads the next three too.
	{name: gotest.Text, rank: textRank},
	{name: gotest.GotestsumText, rank: textRank},
	{name: gotest.GinkgoText, rank: textRank},
	{name: console.TAP, tool: console.NewTAP, rank: 3, key: titleKey},
}

// formatNamed gives the zero row for a name that is not in the table, such as "go-text+tap".
func formatNamed(name Format) format {
	if i := slices.IndexFunc(formats, func(f format) bool { return f.name == name }); i >= 0 {
		return formats[i]
	}
	return format{}
}

// consoleLog follows console output with every tool of the table.
func consoleLog(in *scan.Input, file *parsed.File) *console.Log {
	log := console.NewLog(in, file)
	for _, f := range formats {
		if f.tool != nil {
			log.Tools = append(log.Tools, f.tool(log))
		}
	}
	return log
}
