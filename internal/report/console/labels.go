package console

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/report/scan"
)

// maxLabel is longer than the name of any package or container.
const maxLabel = 100

// A label is what a monorepo's runner or a container tool puts before each line, to say who printed it.
type label struct {
	name []byte
	// sure means that nothing else begins a line like this. Others are taken for labels once a runner prints behind them.
	sure bool
}

var isLabelByte = func() (is [256]bool) {
	for _, b := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@/._-:#") {
		is[b] = true
	}
	return is
}()

func labelWord(line []byte) []byte {
	n := 0
	for n < len(line) && n < maxLabel && isLabelByte[line[n]] {
		n++
	}
	return line[:n]
}

// cutLabel gives no name if the line does not begin like a label.
func cutLabel(line []byte) (_ label, rest []byte) {
	if scan.HasPrefix(line, "➤ YN0000: [") {
		line = line[len("➤ YN0000: "):]
	}
	if scan.HasPrefix(line, "[") {
		return cutBrackets(line)
	}
	word := labelWord(line)
	if len(word) == 0 {
		return label{}, nil
	}
	rest = line[len(word):]
	switch {
	case word[0] == '#': // docker buildx: "#12 3.456 text"
		if rest, ok := afterSpace(rest); ok && len(word) > 1 && countDigits(word[1:]) == len(word)-1 {
			if whole := countDigits(rest); whole > 0 && scan.HasShape(rest[whole:], ".0") {
				return labelled(word, true, rest[whole+1+countDigits(rest[whole+1:]):])
			}
		}
	case word[len(word)-1] == ':': // turbo: "web:test: text". lerna and nx: "@shop/web: text"
		if name := word[:len(word)-1]; len(name) > 0 && name[0]-'A' > 'Z'-'A' && !isLogWord(name) {
			return labelled(name, name[0] == '@' && bytes.IndexByte(name, '/') > 0, rest)
		}
	case scan.HasPrefix(bytes.TrimLeft(rest, " "), "|") && rest[0] == ' ': // docker compose: "web-1  | text"
		stem := bytes.TrimRight(word, "0123456789")
		return labelled(word, len(stem) < len(word) && bytes.ContainsAny(stem[max(0, len(stem)-1):], "-_"), bytes.TrimLeft(rest, " ")[1:])
	case scan.HasPrefix(rest, " ") && (bytes.IndexByte(word, '/') >= 0 || scan.HasPrefix(rest, " test")): // pnpm -r: "apps/web test: text"
		script := labelWord(rest[1:])
		if name, ok := bytes.CutSuffix(script, []byte(":")); ok {
			return labelled(line[:len(word)+1+len(name)], false, rest[1+len(script):])
		} else if rest = rest[1+len(script):]; len(script) > 0 && scan.HasPrefix(rest, "$ ") {
			return label{line[:len(word)+1+len(script)], true}, rest
		}
	}
	return label{}, nil
}

// cutBrackets reads the "[web] text" of concurrently, npm-run-all, Jenkins and parallel_tests, and yarn's "[web]: text".
func cutBrackets(line []byte) (_ label, rest []byte) {
	end := bytes.IndexByte(line[:min(len(line), maxLabel)], ']')
	if _, isLevel := cutLevel(line); end < 2 || isLevel {
		return label{}, nil
	}
	name := bytes.TrimRight(line[1:end], " ")
	isGroup := scan.HasPrefix(name, "TEST GROUP ")
	if !isGroup && (len(labelWord(name)) < len(name) || isLogWord(name)) {
		return label{}, nil
	}
	return labelled(name, isGroup, bytes.TrimPrefix(line[end+1:], []byte(":")))
}

func labelled(name []byte, sure bool, after []byte) (_ label, rest []byte) {
	if rest, ok := afterSpace(after); ok {
		return label{name, sure}, rest
	}
	return label{}, nil
}

// afterSpace allows for a blank line that has lost its last space.
func afterSpace(text []byte) (rest []byte, ok bool) {
	if len(text) == 0 {
		return nil, true
	}
	return bytes.CutPrefix(text, []byte(" "))
}

// isLogWord is true of what programs put before their own messages, and before the output of another that they quote.
func isLogWord(name []byte) bool {
	switch string(name) {
	case "error", "warning", "note", "help", "info", "debug", "DEBUG", "stdout", "stderr", "output", "expected", "actual", "got", "want":
		return true
	}
	return false
}

var scriptBanner = regexp.MustCompile(`^(?:> \S+@\S* \S|yarn run v\d|Process started$|cache (?:miss|hit|bypass)\b|\$ [a-z])`)

// beginsScript is true of the lines with which npm, yarn, pnpm and turbo begin a package's output.
func beginsScript(line []byte) bool {
	return len(line) > 0 && bytes.IndexByte([]byte(">yPc$"), line[0]) >= 0 && scriptBanner.Match(line)
}

var (
	turboTask = regexp.MustCompile(`^cache (hit|miss|bypass)\b.* [0-9a-f]{16}$`)
	nxTask    = regexp.MustCompile(`^(?:\S+ )?> nx run (\S+)(?: .*?)??( +\[.*cache.*\])?$`)
)

// beginsTask gives the name of a task that this line begins. turbo has it in the line before.
func beginsTask(line, before []byte) (name []byte, replayed, begins bool) {
	if scan.HasPrefix(line, "cache ") {
		if match := turboTask.FindSubmatch(line); match != nil {
			before = bytes.TrimSuffix(before, []byte("\n"))
			return labelWord(before[bytes.LastIndexByte(before, '\n')+1:]), string(match[1]) == "hit", true
		}
	} else if len(line) > 0 && (line[0] == '>' || line[0] >= utf8.RuneSelf) && scan.Contains(line, "> nx run ") {
		if match := nxTask.FindSubmatch(line); match != nil {
			return match[1], len(match[2]) > 0, true
		}
	}
	return nil, false, false
}
