package web

import (
	"fmt"
	"math"
	"time"
)

// chart is columns of bars. Its measures are percentages, so that it fits any width while its text keeps its size.
type chart struct {
	Title, Summary string
	Legend         []series
	Columns        []drawnColumn
	XTicks, YTicks []tick
	// Onset marks where the trouble began, if that is within the chart.
	Onset *tick
}

// series is one kind of bar. The first is at the bottom of a stack.
type series struct{ Class, Label string }

// column has a value for each series. One with no label is left empty.
type column struct {
	At     time.Time
	Label  string
	Values []float64
}

type drawnColumn struct {
	Label, X, Width string
	Bars            []bar
}

type bar struct{ Class, X, Y, Width, Height string }

type tick struct{ At, Label string }

// axis says how values are laid out and worded.
type axis struct {
	// top is the least round value that reaches a peak.
	top        func(peak float64) float64
	label      func(value float64) string
	sideBySide bool
}

const (
	// As many dates as fit side by side on a phone.
	maxXTicks = 4
	// The share of a column's width that its bars fill.
	barFill = 0.76
	// A column with anything in it stays visible beside one with thousands.
	minBarHeight = 3.0
)

func share(value float64) string { return fmt.Sprintf("%.4g%%", math.Round(value*100)/100) }

func draw(legend []series, columns []column, a axis) chart {
	c, slot, peak := chart{Legend: legend}, 100/float64(max(1, len(columns))), 0.0
	for _, col := range columns {
		peak = max(peak, col.height(a.sideBySide))
	}
	top := a.top(peak)
	for i, col := range columns {
		if col.Label != "" {
			c.Columns = append(c.Columns, col.draw(legend, float64(i)*slot, slot, top, a.sideBySide))
		}
	}
	c.YTicks = []tick{{"100%", "0"}, {"50%", a.label(top / 2)}, {"0%", a.label(top)}}
	step, layout := (len(columns)+maxXTicks-1)/maxXTicks, "2 Jan"
	if len(columns) > 0 && columns[len(columns)-1].At.Sub(columns[0].At) > 200*day {
		layout = "Jan 2006"
	}
	for i := len(columns) - 1 - step/2; i >= 0; i -= step {
		c.XTicks = append(c.XTicks, tick{share((float64(i) + 0.5) * slot), columns[i].At.UTC().Format(layout)})
	}
	return c
}

func (c column) height(sideBySide bool) (height float64) {
	for _, value := range c.Values {
		if sideBySide {
			height = max(height, value)
		} else {
			height += value
		}
	}
	return height
}

func (c column) draw(legend []series, left, slot, top float64, sideBySide bool) drawnColumn {
	drawn := drawnColumn{Label: c.Label, X: share(left), Width: share(slot)}
	x, width, floor := left+slot*(1-barFill)/2, slot*barFill, 100.0
	if sideBySide {
		width /= float64(len(legend))
	}
	scale := max(100/top, minBarHeight/c.height(sideBySide))
	for i, value := range c.Values {
		if value > 0 {
			drawn.Bars = append(drawn.Bars, bar{legend[i].Class, share(x), share(floor - value*scale), share(width), share(value * scale)})
		}
		if sideBySide {
			x += width
		} else if value > 0 {
			floor -= value * scale
		}
	}
	return drawn
}

// roundTop is the least round number that reaches peak and has a whole half.
func roundTop(peak float64) float64 {
	for scale := 1.0; ; scale *= 10 {
		for _, step := range []float64{2, 4, 6, 8, 10} {
			if step*scale >= peak {
				return step * scale
			}
		}
	}
}
