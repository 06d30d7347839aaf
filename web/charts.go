package web

import (
	"fmt"
	"strconv"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Longer windows put several days in a column, which keeps bars visible and pages small.
const chartColumns, sparkColumns = 92, 16

var countAxis = axis{top: roundTop, label: func(n float64) string { return words.Number(int(n)) }}

// calendar divides a scope into columns of whole days.
type calendar struct {
	first      time.Time
	days, size int
}

func calendarOf(scope historydb.Scope, maxColumns int) calendar {
	first := scope.From.Truncate(day)
	length := int(scope.To.Sub(first)/day) + 1
	days := (length + maxColumns - 1) / maxColumns
	return calendar{first, days, (length + days - 1) / days}
}

func (c calendar) place(t time.Time) int {
	return min(max(0, int(t.Sub(c.first)/day)/c.days), c.size-1)
}

func (c calendar) unit() string {
	if c.days == 1 {
		return "a day"
	}
	return "in " + words.Count(c.days, "day")
}

// columns joins the values of each column's days, and labels those that have any.
func (c calendar) columns(days []column, join func(sum, value float64) float64, label func(values []float64) string) []column {
	columns := make([]column, c.size)
	for _, d := range days {
		col := &columns[c.place(d.At)]
		if col.Values == nil {
			col.Values = make([]float64, len(d.Values))
		}
		for i, value := range d.Values {
			col.Values[i] = join(col.Values[i], value)
		}
	}
	for i := range columns {
		col := &columns[i]
		if col.At = c.first.AddDate(0, 0, i*c.days); col.Values != nil && c.days == 1 {
			col.Label = col.At.Format("Mon 2 Jan: ") + label(col.Values)
		} else if col.Values != nil {
			col.Label = fmt.Sprintf("%d days from %s: %s", c.days, col.At.Format("2 Jan 2006"), label(col.Values))
		}
	}
	return columns
}

func sum(a, b float64) float64     { return a + b }
func highest(a, b float64) float64 { return max(a, b) }

// failureChart marks onset, unless that is zero.
func failureChart(scope historydb.Scope, days []historydb.Day, maxColumns int, onset time.Time) chart {
	cal, total := calendarOf(scope, maxColumns), 0
	columns := cal.columns(lists.Map(days, func(d historydb.Day) column {
		total += d.Failures
		return column{At: d.Day, Values: []float64{float64(d.Failures - d.Flaked - d.Excused), float64(d.Flaked), float64(d.Excused)}}
	}), sum, func(v []float64) string {
		label := words.Count(int(v[0]+v[1]+v[2]), "failure")
		if v[1] > 0 {
			label += ", " + words.Number(int(v[1])) + " also passed"
		}
		if v[2] > 0 {
			label += ", " + words.Number(int(v[2])) + " not counted"
		}
		return label
	})
	c := draw([]series{{"failed", "failed"}, {"flaked", "failed and passed"}, {"excused", "not counted"}}, columns, countAxis)
	c.Title, c.Summary = "Failures "+cal.unit(), words.Count(total, "failure")
	if !onset.Before(cal.first) && !onset.After(scope.To) {
		c.Onset = &tick{share(100 * float64(cal.place(onset)) / float64(cal.size)), "began " + onset.UTC().Format("2 Jan 15:04")}
	}
	return c
}

func stateChart(scope historydb.Scope, days []query.StateDay) chart {
	columns := calendarOf(scope, chartColumns).columns(lists.Map(days, func(d query.StateDay) column {
		return column{At: d.Day, Values: []float64{float64(d.Broken), float64(d.Flaky)}}
	}), highest, func(v []float64) string { return fmt.Sprintf("%.0f broken, %.0f flaky", v[0], v[1]) })
	c := draw([]series{{"failed", "broken"}, {"flaked", "flaky"}}, columns, countAxis)
	c.Title, c.Summary = "Broken and flaky tests", "at the end of the day"
	return c
}

func runChart(scope historydb.Scope, days []historydb.RunDay) chart {
	cal := calendarOf(scope, chartColumns)
	columns := cal.columns(lists.Map(days, func(d historydb.RunDay) column {
		return column{At: d.Day, Values: []float64{float64(d.Failed), float64(d.Passed)}}
	}), sum, func(v []float64) string {
		return fmt.Sprintf("%s of %s passed", words.Percent(int(v[1]), int(v[0]+v[1])), words.Count(int(v[0]+v[1]), "run"))
	})
	c := draw([]series{{"failed", "failed"}, {"passed", "passed"}}, columns, countAxis)
	c.Title, c.Summary = "Runs "+cal.unit(), "failed and passed"
	return c
}

func spanOf(seconds float64) string { return words.Span(time.Duration(seconds * float64(time.Second))) }

// timeAxis counts in the largest unit of which the peak has two.
func timeAxis(columns []column) axis {
	peak, unit, name := 0.0, 0.001, " ms"
	for _, col := range columns {
		peak = max(peak, col.height(false))
	}
	for _, larger := range []struct {
		seconds float64
		name    string
	}{{1, " s"}, {60, " min"}, {3600, " h"}} {
		if peak >= 2*larger.seconds {
			unit, name = larger.seconds, larger.name
		}
	}
	return axis{top: func(peak float64) float64 { return unit * roundTop(peak/unit) },
		label: func(seconds float64) string { return strconv.FormatFloat(seconds/unit, 'f', 0, 64) + name }}
}

// runLengthChart returns nil if no run has a length.
func runLengthChart(scope historydb.Scope, days []historydb.RunDay) *chart {
	var timed []column
	for _, d := range days {
		if d.MedianSeconds > 0 {
			timed = append(timed, column{At: d.Day, Values: []float64{d.MedianSeconds}})
		}
	}
	if timed == nil {
		return nil
	}
	columns := calendarOf(scope, chartColumns).columns(timed, highest, func(v []float64) string { return spanOf(v[0]) })
	c := draw([]series{{Class: "plain"}}, columns, timeAxis(columns))
	c.Title, c.Summary = "Median length of a run", "by day"
	return &c
}

// durationChart has a column for each run. It returns nil if none says how long the test took.
func durationChart(job string, cells []historydb.Cell, durations map[int64]time.Duration) *chart {
	var columns []column
	for _, cell := range cells {
		if took := durations[cell.RunID]; took > 0 {
			col := column{cell.Started, fmt.Sprintf("%s, build %s: %s", cell.Started.UTC().Format("2 Jan 15:04"), cell.Build, words.Span(took)), []float64{took.Seconds(), 0}}
			if cell.Failed {
				col.Label, col.Values = col.Label+", failed", []float64{0, took.Seconds()}
			}
			columns = append(columns, col)
		}
	}
	if columns == nil {
		return nil
	}
	c := draw([]series{{"plain", "passed"}, {"failed", "failed"}}, columns, timeAxis(columns))
	c.Title, c.Summary = "Duration in "+job, "in the last "+words.Count(len(columns), "run")
	return &c
}

func flowChart(weeks []issuedb.IssueWeek) chart {
	beside := countAxis
	beside.sideBySide = true
	c := draw([]series{{"plain", "opened (left)"}, {"passed", "closed (right)"}}, lists.Map(weeks, func(w issuedb.IssueWeek) column {
		return column{w.Week, fmt.Sprintf("Week of %s: %d opened, %d closed", w.Week.UTC().Format("2 Jan 2006"), w.Opened, w.Closed), []float64{float64(w.Opened), float64(w.Closed)}}
	}), beside)
	c.Title, c.Summary = "Issues a week", "opened and closed"
	return c
}

func queueChart(days []issuedb.QueueDay) chart {
	c := draw([]series{{Class: "plain"}}, lists.Map(days, func(d issuedb.QueueDay) column {
		return column{d.Day, fmt.Sprintf("%s: %d", d.Day.UTC().Format("Mon 2 Jan"), d.Size), []float64{float64(d.Size)}}
	}), countAxis)
	c.Title, c.Summary = "Size", "by day"
	return c
}
