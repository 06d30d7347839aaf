package excerpt

import (
	"strings"

	"github.com/flakeline/flakeline/internal/cluster/mask"
)

// readLogLine reads a line of klog, JSON, logfmt or "time LEVEL message".
// Any other line is returned without its leading timestamp.
func readLogLine(line string) (c candidate, isLog bool) {
	if isKlogHeader(line) {
		_, message, found := strings.Cut(line, "] ")
		if found {
			return candidate{text: message, rank: levelRank(line[:1])}, true
		}
	}
	line, stamped := cutTimestamp(line)
	switch {
	case line == "":
	case stamped && isKlogHeader(line):
		return readLogLine(line)
	case strings.HasPrefix(line, `{"`):
		return readFields(line, `"level":`, `"msg":`, `"message":`, `"error":`, `"err":`)
	case strings.HasPrefix(line, `"level"=`):
		return readFields(line, `"level"=`, `"msg"=`, `"message"=`, `"error"=`, `"err"=`)
	case hasAnyPrefix(line, "time=", "level=", "ts="):
		return readFields(line, "level=", "msg=", "message=", "error=", "err=")
	default:
		if level, message := cutLevel(line); level != "" && (stamped || levelRank(level) == chatter) {
			return candidate{text: message, rank: levelRank(level)}, true
		}
	}
	return candidate{text: line}, false
}

// isKlogHeader reports whether a line starts like "E0102 15:04:05".
func isKlogHeader(line string) bool {
	return len(line) > 14 && line[5] == ' ' && line[8] == ':' && strings.IndexByte("IWEF", line[0]) >= 0 && skipDigits(line, 1) == 5
}

func cutTimestamp(line string) (rest string, found bool) {
	start := 0
	if strings.HasPrefix(line, "[") {
		start++
	}
	if len(line) > start+7 && line[start+3] == ' ' && mask.IsDateWord(line[start:start+3]) {
		start += len("Jan 02 ")
	}
	if start >= len(line) || !isDigit(line[start]) {
		return line, false
	}
	end := mask.TimeEnd(line, start)
	if end == start {
		return line, false
	}
	return strings.TrimLeft(line[end:], "]: \t"), true
}

// cutLevel splits off a leading level such as INFO, [error] or <inf>.
func cutLevel(line string) (level, message string) {
	bracketed := hasAnyPrefix(line, "[", "<")
	if bracketed {
		line = line[1:]
	}
	end := 0
	for end < len(line) && (line[end]-'A' < 26 || bracketed && isLetter(line[end])) {
		end++
	}
	if level = line[:end]; bracketed && hasAnyPrefix(line[end:], "] ", "> ") {
		level = strings.ToUpper(level)
	}
	switch level {
	case "TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "LEVEL", "DBG", "INF", "WRN", "ERR":
		return level, strings.TrimLeft(line[end:], "]>:- \t")
	}
	return "", ""
}

func levelRank(level string) rank {
	if level != "" && strings.IndexByte("EFPCefpc", level[0]) >= 0 { // error, fatal, panic, critical
		return loggedError
	}
	return chatter
}

// readFields reads a structured log line by the keys of its level, message and error, the last two in two spellings.
func readFields(line, level, msg, message, errorKey, errKey string) (candidate, bool) {
	c := candidate{text: fieldValue(line, msg, message), detail: fieldValue(line, errorKey, errKey)}
	if c.text == "" {
		c.text, c.detail = c.detail, ""
	}
	if c.text == "" {
		return candidate{text: line}, false
	}
	if name := fieldValue(line, level); name != "" {
		c.rank = levelRank(name)
	} else if c.detail != "" || statesFailure(c.text) {
		c.rank = loggedError
	}
	return c, true
}

// fieldValue returns the value after the first of keys that line has, without its quotes.
func fieldValue(line string, keys ...string) string {
	for _, key := range keys {
		_, value, found := strings.Cut(line, key)
		if !found {
			continue
		}
		value, quoted := strings.CutPrefix(trim(value), `"`)
		for i := 0; i < len(value); i++ {
			switch c := value[i]; {
			case c == '\\':
				i++
			case quoted && c == '"', !quoted && (c == ' ' || c == ',' || c == '}'):
				return value[:i]
			}
		}
		return value
	}
	return ""
}
