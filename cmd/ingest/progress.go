package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Often enough to show life in a CI log, rarely enough not to fill it.
const plainLineInterval = 5 * time.Second

// progress shows a pass as a bar on a terminal, and as plain lines elsewhere.
type progress struct {
	out      *os.File
	terminal bool

	mutex    sync.Mutex
	source   string
	total    int
	lastLine time.Time
	// bars and bar are nil unless one is on the screen.
	bars *mpb.Progress
	bar  *mpb.Bar
}

func newProgress(out *os.File) *progress {
	return &progress{out: out, terminal: term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (p *progress) Note(source, sentence string) { p.print(source + ": " + sentence) }

func (p *progress) Unreadable(file, problem string) { p.print("unreadable: " + file + ": " + problem) }

func (p *progress) print(line string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var out io.Writer = p.out
	if p.bars != nil {
		out = p.bars
	}
	fmt.Fprintln(out, app.Printable(line))
}

func (p *progress) Progress(source, unit string, done, total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if source != p.source || total != p.total {
		p.removeBar()
		p.source, p.total, p.lastLine = source, total, time.Now()
		if p.terminal {
			p.addBar(unit, total)
		}
	}
	switch {
	case p.terminal:
		p.bar.SetCurrent(int64(done))
	case total > 0 && done == total || time.Since(p.lastLine) >= plainLineInterval:
		p.lastLine = time.Now()
		count := words.Number(done)
		if total > 0 {
			count += " of " + words.Number(total)
		}
		fmt.Fprintf(p.out, "%s: %s %s\n", app.Printable(source), count, unit)
	}
}

func (p *progress) addBar(unit string, total int) {
	const barWidth, nameWidth = 30, 28
	name := []rune(app.Printable(p.source))
	if len(name) > nameWidth {
		name = append([]rune("…"), name[len(name)-nameWidth+1:]...)
	}
	label := mpb.PrependDecorators(decor.Name(string(name)))
	p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(barWidth))
	if total == 0 {
		p.bar = p.bars.AddSpinner(0, label, mpb.BarWidth(3), mpb.AppendDecorators(decor.CurrentNoUnit("%d "+unit)))
		return
	}
	p.bar = p.bars.AddBar(int64(total), label, mpb.AppendDecorators(decor.CountersNoUnit("%d/%d "+unit+" "),
		decor.OnComplete(decor.AverageETA(decor.ET_STYLE_GO), "")))
}

func (p *progress) removeBar() {
	if p.bars != nil {
		p.bar.Abort(false)
		p.bars.Wait()
		p.bars, p.bar = nil, nil
	}
}

// finish gives the terminal back.
func (p *progress) finish() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.removeBar()
	p.source = ""
}
