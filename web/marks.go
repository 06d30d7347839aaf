package web

import (
	"fmt"
	"html"
	"html/template"
	"strings"

	"github.com/flakeline/flakeline/internal/query"
)

// A page has thousands of bars, marks and cells, and a template takes twenty times as long to write one as this file.
// Whatever is not a number or a constant is escaped here.

// Bars draws the columns. With slots, each has its title in the whole of its height.
func (c chart) Bars(slots bool) template.HTML {
	var out strings.Builder
	for _, column := range c.Columns {
		fmt.Fprintf(&out, `<g><title>%s</title>`, html.EscapeString(column.Label))
		if slots {
			fmt.Fprintf(&out, `<rect class="slot" x="%s" width="%s" height="100%%"/>`, column.X, column.Width)
		}
		for _, b := range column.Bars {
			fmt.Fprintf(&out, `<rect class="%s" x="%s" y="%s" width="%s" height="%s"/>`, b.Class, b.X, b.Y, b.Width, b.Height)
		}
		out.WriteString(`</g>`)
	}
	return template.HTML(out.String())
}

func (m mark) write(out *strings.Builder) {
	fmt.Fprintf(out, `<rect class="%s" x="%d" y="%d" width="4" height="%d"><title>%s</title></rect>`, m.Class, m.X, m.Y, m.Height, html.EscapeString(m.Label))
}

// Rects draws the marks.
func (s strip) Rects() template.HTML {
	var out strings.Builder
	for _, m := range s.Marks {
		m.write(&out)
	}
	return template.HTML(out.String())
}

// LinkedRects is Rects with each a link to its run. The keyboard passes over the passes.
func (s strip) LinkedRects(p *page) template.HTML {
	var out strings.Builder
	for _, m := range s.Marks {
		fmt.Fprintf(&out, `<a href="%s"`, html.EscapeString(p.FailureLink(m.RunID, m.FailedTest)))
		if m.Class == "passed" {
			out.WriteString(` tabindex="-1"`)
		}
		fmt.Fprintf(&out, ` aria-label="%s">`, html.EscapeString(m.Label))
		m.write(&out)
		out.WriteString(`</a>`)
	}
	return template.HTML(out.String())
}

var (
	plainCells  = map[query.Outcome]string{query.Passed: `<td class="p"></td>`, query.Absent: `<td>·</td>`, query.Skipped: `<td>–</td>`}
	failedCells = map[query.Outcome][2]string{query.Failed: {"failed", "✕"}, query.Flaked: {"retried", "↻"}, query.NotCounted: {"not counted", "!"}}
)

// Cells are those of a row of the grid.
func (d jobData) Cells(p *page, row query.GridRow) template.HTML {
	var out strings.Builder
	for i, outcome := range row.Outcomes {
		if cell, failed := failedCells[outcome]; failed {
			fmt.Fprintf(&out, `<td class="%c"><a href="%s" title="%s">%s</a></td>`, outcome, html.EscapeString(p.FailureLink(d.Grid.Runs[i].ID, row.TestID)), cell[0], cell[1])
		} else {
			out.WriteString(plainCells[outcome])
		}
	}
	return template.HTML(out.String())
}
