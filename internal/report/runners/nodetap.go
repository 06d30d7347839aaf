package runners

import (
	"bytes"
	"regexp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// NodeTAP is the TAP of node --test, its default in CI before version 23. Unlike in other TAP, the tests are the subtests.
// It is known by the duration that begins each result's YAML.
var NodeTAP = runner(console.TAP, func(r run) console.Tool { return &nodeTAP{nodeTree: nodeTree{run: r}} }, "# Subtest: ", "TAP version 13")

type nodeTAP struct {
	nodeTree
	// named is set from a subtest's heading to its result's YAML. current is that result's test, or nil for a suite.
	named, inYAML bool
	current       *test
	// title is that of the last result.
	title string
	// comments hold what a file printed before it failed.
	comments scan.Clip
}

var (
	nodeTAPResult = regexp.MustCompile(`^(not )?ok \d+ - (.*?)( # (?:SKIP|TODO).*)?$`)
	nodeTAPNoise  = regexp.MustCompile(`^(?:failureType|type): '\w+'$`)
)

func (n *nodeTAP) Read(line []byte) bool {
	const depthIndent = 4
	indent := indentOf(line)
	text := line[indent:]
	switch match := matchIf(n.named && !n.inYAML && startsWith(text, "ok ", "not ok "), nodeTAPResult, text); {
	case n.inYAML && indent <= n.depth*depthIndent+2 && string(text) == "...":
		n.inYAML = false
		n.capture()
	case n.inYAML:
		n.yaml(line, text)
	case scan.HasPrefix(line, "TAP version "):
		n.End()
		return false
	case scan.HasPrefix(text, "# Subtest: "):
		n.named = true
		n.titles.set(indent/depthIndent, unescapeTAP(text[len("# Subtest: "):]))
	case match != nil:
		n.tapResult(indent/depthIndent, match)
	case n.named && string(text) == "---":
		n.inYAML = true
	case scan.HasPrefix(line, "# ") && !n.concluded:
		if !n.sure || !n.total(line[len("# "):]) {
			n.comments.WriteLine(line[len("# "):])
		}
		return n.sure
	case n.sure && !n.concluded && scan.HasPrefix(text, "1.."):
	default:
		return false
	}
	return n.sure
}

func unescapeTAP(title []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(title, []byte(`\#`), []byte("#")), []byte(`\\`), []byte(`\`))
}

func (n *nodeTAP) tapResult(depth int, match [][]byte) {
	status := ci.Passed
	if len(match[3]) > 0 {
		status = ci.Skipped
	} else if len(match[1]) > 0 {
		status = ci.Failed
	}
	// Another producer's results need no keeping.
	if !n.sure && len(n.tests) > 0 {
		n.tests, n.latest = nil, nil
	}
	n.title = n.Name(unescapeTAP(match[2]))
	if n.current = n.result(depth, unescapeTAP(match[2]), status); n.current != nil && status == ci.Failed {
		if n.capture(n.current); n.current.Setup {
			n.text.Write(n.comments.Bytes())
		}
	}
	n.comments.Reset()
}

func (n *nodeTAP) yaml(line, text []byte) {
	took, isDuration := bytes.CutPrefix(text, []byte("duration_ms: "))
	if isDuration && !n.sure {
		n.TakeOverTAP()
		n.confirm()
	}
	switch {
	case !n.sure:
		n.inYAML = false
		n.capture()
	case n.current == nil && string(text) == "failureType: 'hookFailed'":
		n.capture(n.addHook(n.title))
	case n.current == nil && !n.capturing():
	case n.current == nil:
		n.write(line)
	case isDuration:
		n.current.Duration = scan.ParseMilliseconds(took)
	case string(text) == "type: 'suite'" && n.current.Status != ci.Failed:
		n.current.Status = console.NoStatus // It has no tests.
	case n.capturing() && !nodeTAPNoise.Match(text):
		n.write(line)
	}
}

func (n *nodeTAP) End() {
	n.nodeTree.End()
	*n = nodeTAP{nodeTree: n.nodeTree}
}
