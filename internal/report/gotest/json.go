package gotest

import (
	"bytes"
	"cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// goEvent is one line of go test -json. Its memory serves every line.
type goEvent struct {
	json scan.JSON

	action, pkg, test, elapsed, time, importPath, failedBuild []byte
	output                                                    scan.Clip
}

func (e *goEvent) parse(line []byte) error {
	e.json.Reset(line)
	for _, field := range []*[]byte{&e.action, &e.pkg, &e.test, &e.elapsed, &e.time, &e.importPath, &e.failedBuild} {
		*field = (*field)[:0]
	}
	e.output.Reset()
	e.json.Object(func(key []byte) {
		switch string(key) {
		case "Action":
			e.action = append(e.action, e.json.Scalar()...)
		case "Package":
			e.pkg = append(e.pkg, e.json.Scalar()...)
		case "Test":
			e.test = append(e.test, e.json.Scalar()...)
		case "Elapsed":
			e.elapsed = append(e.elapsed, e.json.Scalar()...)
		case "Time":
			e.time = append(e.time, e.json.Scalar()...)
		case "ImportPath":
			e.importPath = append(e.importPath, e.json.Scalar()...)
		case "FailedBuild":
			e.failedBuild = append(e.failedBuild, e.json.Scalar()...)
		case "Output":
			e.json.Text(&e.output)
		}
	})
	return e.json.Err
}

// readEvent reports whether the line was an event.
func (g *goReader) readEvent(line []byte) bool {
	if line = bytes.TrimLeft(line, " \t"); !scan.HasPrefix(line, "{") || !g.Saw(JSON) && !scan.Contains(line, `"Action"`) {
		return false
	}
	e := &g.event
	if err := e.parse(line); err != nil {
		if g.Saw(JSON) && len(e.json.Rest()) == 0 && g.In.AtEndOfLastLine() {
			g.Err = g.In.Corrupt("the file is cut off inside an event")
		} else if g.Saw(JSON) && scan.Contains(line, `"Action"`) {
			g.Warn("lines of malformed JSON were passed over")
		}
		return false
	}
	switch string(e.action) {
	case "build-output":
		g.builds.of(e.importPath).print(e.output.Bytes())
	case "build-fail":
		g.builds.of(e.importPath).failed = true
	case "start", "run", "pause", "cont", "output", "bench", "pass", "fail", "skip":
		// Other programs log an Action too.
		if len(e.pkg)+len(e.test)+e.output.Len() == 0 && !g.Saw(JSON) {
			return false
		}
		g.testEvent(e)
	default:
		return g.Saw(JSON) && len(e.action) > 0
	}
	g.Found(JSON)
	return true
}

func (g *goReader) testEvent(e *goEvent) {
	p := g.packages[string(e.pkg)]
	if p != nil && string(e.action) == "start" {
		p.end(console.NoStatus, "")
		p = nil
	}
	if p == nil {
		if len(g.packages) == maxPackages {
			g.end()
		}
		if g.packages == nil {
			g.packages = map[string]*goPackage{}
		}
		p = &goPackage{tools: g.tools, name: g.Name(e.pkg)}
		g.packages[string(e.pkg)] = p
		g.NoteTime(e.time)
	}
	switch status := goStatus(e.action); {
	case string(e.action) == "output":
		output := e.output.Bytes()
		p.cached = p.cached || scan.HasPrefix(output, "ok ") && scan.Contains(output, "\t(cached)")
		if scan.HasPrefix(output, "FAIL\t") {
			p.verdict = ci.Failed
		}
		p.print(p.find(e.test), output)
	case status != console.NoStatus && len(e.test) > 0:
		p.attachOutput(p.result(e.test, status, scan.ParseSeconds(e.elapsed)))
	case status != console.NoStatus:
		var build string
		if len(e.failedBuild) > 0 || scan.Contains(p.output.Bytes(), " [build failed]", " [setup failed]") {
			build = g.builds.claim(&g.Builder, cmp.Or(scan.CleanName(e.failedBuild), p.name))
		}
		p.end(status, build)
		delete(g.packages, string(e.pkg))
	case string(e.action) == "run" && len(e.test) > 0:
		p.run(e.test)
	case string(e.action) == "pause", string(e.action) == "cont":
		if test := p.find(e.test); test != nil {
			test.paused = string(e.action) == "pause"
		}
	}
}
