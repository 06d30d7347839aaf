package main

import (
	"log/slog"
	"strings"
	"sync"
)

// logObserver logs what background passes have to say.
type logObserver struct {
	log *slog.Logger
	// said holds the notes so far. Every pass repeats them, and once is enough.
	said sync.Map
}

func (o *logObserver) Note(source, sentence string) {
	if _, again := o.said.LoadOrStore([2]string{source, sentence}, true); again {
		return
	}
	if warning, is := strings.CutPrefix(sentence, "warning: "); is {
		o.log.Warn(warning, "source", source)
	} else {
		o.log.Info(sentence, "source", source)
	}
}

func (o *logObserver) Unreadable(file, problem string) {
	o.log.Warn("cannot read a file", "file", file, "problem", problem)
}

// Progress is left to the line that ends each pass, and to the dashboard.
func (*logObserver) Progress(string, string, int, int) {}
