package console

import (
	"bytes"
	"slices"

	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// A Tool follows the output of one test runner.
type Tool interface {
	// Read takes a line without its timestamp, colours, label or trailing spaces, and must copy what it keeps.
	// It returns true to claim the line, which later tools then do not see.
	Read(line []byte) bool
	// End is called at the end of each CI step and of the log, whether or not the runner printed anything.
	End()
}

// A quoter is a Tool whose runner sets off what its tests print, which may look like the output of any other.
type quoter interface {
	Tool
	// Quotes is asked about the line after one that the tool claimed. If so, no other tool sees it.
	Quotes(line []byte) bool
}

// A Runner says how to follow one test runner, and from which line on.
type Runner struct {
	Format parsed.Format
	New    func(*Log) Tool
	// Starts are how its first line may begin, after any indent, and Ends how it may end. They
	// need not be sure signs: they only spare the tool the lines before. It stays awake for the step.
	Starts, Ends []string
	// Always gives it every line, also before any such sign.
	Always bool
	// Tagged leaves on its lines the level tags of sbt and Maven, such as "[info] ".
	Tagged bool
}

// sign is one of a runner's Starts or Ends.
type sign struct {
	text   string
	runner int
}

// Runners are offered each line in their order. Their signs are indexed by byte, so a line costs little for those that sleep.
type Runners struct {
	list            []Runner
	byFirst, byLast [256][]sign
}

func NewRunners(list ...Runner) *Runners {
	r := &Runners{list: list}
	for i, runner := range list {
		for _, text := range runner.Starts {
			r.byFirst[text[0]] = append(r.byFirst[text[0]], sign{text, i})
		}
		for _, text := range runner.Ends {
			r.byLast[text[len(text)-1]] = append(r.byLast[text[len(text)-1]], sign{text, i})
		}
	}
	return r
}

// wokenBy appends to found the runners that have a sign in line.
func (r *Runners) wokenBy(line []byte, found []int) []int {
	if line = line[scan.SkipSpace(line, 0):]; len(line) == 0 {
		return found
	}
	for _, s := range r.byFirst[line[0]] {
		if scan.HasPrefix(line, s.text) {
			found = append(found, s.runner)
		}
	}
	for _, s := range r.byLast[line[len(line)-1]] {
		if len(line) >= len(s.text) && string(line[len(line)-len(s.text):]) == s.text {
			found = append(found, s.runner)
		}
	}
	return found
}

// stream is the output of one process: the lines with one label, or those with none.
type stream struct {
	label string
	// replayed means that a monorepo's runner took the output from its cache.
	replayed bool
	// awake is in the order of the runners.
	awake []awakeTool
	// quoter claimed the last line, if any did.
	quoter quoter
	// unclaimed are the last lines that no tool claimed, since one did.
	unclaimed []byte
}

// keptUnclaimed holds an error with its stack trace.
const keptUnclaimed = 4 << 10

// Unclaimed are the last lines before this one that no tool claimed, for a runner that tells of a failure after its output.
func (l *Log) Unclaimed() []byte { return l.stream.unclaimed }

func (s *stream) keepUnclaimed(line []byte) {
	if len(s.unclaimed) > 2*keptUnclaimed {
		_, recent, _ := bytes.Cut(s.unclaimed[len(s.unclaimed)-keptUnclaimed:], []byte("\n"))
		s.unclaimed = s.unclaimed[:copy(s.unclaimed, recent)]
	}
	s.unclaimed = append(append(s.unclaimed, line...), '\n')
}

type awakeTool struct {
	Tool
	runner int
	tagged bool
}

// maxStreams is more than the packages of a large monorepo. Further labels stay part of their lines.
const maxStreams = 2000

func (l *Log) newStream(label string) *stream {
	s := &stream{label: label}
	for i, runner := range l.runners.list {
		if runner.Always {
			l.wake(s, i)
		}
	}
	return s
}

func (l *Log) wake(s *stream, runner int) {
	if at, isAwake := slices.BinarySearchFunc(s.awake, runner, func(t awakeTool, runner int) int { return t.runner - runner }); !isAwake {
		s.awake = slices.Insert(s.awake, at, awakeTool{l.runners.list[runner].New(l), runner, l.runners.list[runner].Tagged})
	}
}

// offer hands a line to the tools of a stream, and reports whether one claimed it.
func (l *Log) offer(s *stream, line []byte) bool {
	var untagged []byte
	l.stream = s
	untagged, l.HasLevel = cutLevel(line)
	if s.quoter != nil && s.quoter.Quotes(untagged) && s.quoter.Read(untagged) {
		return true
	}
	s.quoter = nil
	l.woken = l.runners.wokenBy(untagged, l.woken[:0])
	for _, runner := range l.woken {
		if !l.runners.list[runner].Always {
			l.wake(s, runner)
		}
	}
	for _, tool := range s.awake {
		if tool.tagged && tool.Read(line) || !tool.tagged && tool.Read(untagged) {
			s.unclaimed = s.unclaimed[:0]
			s.quoter, _ = tool.Tool.(quoter)
			return true
		}
	}
	s.keepUnclaimed(untagged)
	return false
}

// EndOthers ends the stream's tools but one, which knows that the program it ran has ended.
func (l *Log) EndOthers(own Tool) {
	for _, tool := range l.stream.awake {
		if tool.Tool != own {
			tool.End()
		}
	}
}

// route hands a line to the stream that printed it, and returns it without its label.
func (l *Log) route(padded []byte) []byte {
	line := bytes.TrimRight(padded, " ")
	label, rest := cutLabel(line)
	if len(label.name) == 0 {
		l.noteTask(line)
		l.offer(l.main, line)
		return line
	}
	s, known := l.labelled[string(label.name)]
	if !known {
		if len(l.streams) >= maxStreams {
			l.offer(l.main, line)
			return line
		}
		if !label.sure && l.offer(l.main, line) {
			return line
		}
		// A label before an empty line keeps its space, which the heading of an INI file lacks.
		opens := label.sure || beginsScript(rest) || len(rest) == 0 && line[0] == '[' && len(padded) > len(line)
		untagged, _ := cutLevel(rest)
		if !opens && len(l.runners.wokenBy(untagged, l.woken[:0])) == 0 {
			return line
		}
		s = l.newStream(scan.CleanName(label.name))
		if !opens && !l.offer(s, rest) {
			return line
		}
		if l.labelled[string(label.name)], l.streams = s, append(l.streams, s); !opens {
			return rest
		}
	}
	s.replayed = s.replayed || scan.HasPrefix(rest, "cache hit, replaying ")
	l.offer(s, rest)
	return rest
}

// erasedStream is the stream of a line whose program redrew it, and so erased its label. It is nil for other lines.
func (l *Log) erasedStream(raw, shown []byte) *stream {
	if len(l.labelled) == 0 || len(raw) == len(shown) {
		return nil
	}
	first, _ := cutLabel(scan.WithoutEscapes(raw[:min(len(raw), 2*maxLabel)]))
	if last, _ := cutLabel(shown); l.labelled[string(last.name)] != nil {
		return nil
	}
	return l.labelled[string(first.name)]
}

// noteTask looks for the line with which turbo or nx begins a task's output, where they print one task at a time and no labels.
func (l *Log) noteTask(line []byte) {
	if name, replayed, begins := beginsTask(line, l.main.unclaimed); begins {
		l.EndOthers(nil)
		l.main.label, l.main.replayed = scan.CleanName(name), replayed
	}
}

// endStep ends every tool. The next step may give the same labels to others.
func (l *Log) endStep() {
	for _, s := range l.streams {
		l.stream = s
		for _, tool := range s.awake {
			tool.End()
		}
	}
	l.main.awake = slices.DeleteFunc(l.main.awake, func(t awakeTool) bool { return !l.runners.list[t.runner].Always })
	*l.main = stream{awake: l.main.awake, unclaimed: l.main.unclaimed[:0]}
	l.stream, l.streams = l.main, l.streams[:1]
	if len(l.labelled) > 0 {
		l.labelled = map[string]*stream{}
	}
}

// Label names the package or container that printed the line. It is empty outside a monorepo's runner and the like.
func (l *Log) Label() string { return l.stream.label }
