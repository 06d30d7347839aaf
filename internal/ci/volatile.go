package ci

import (
	"regexp"
	"strings"
)

const (
	datePattern  = `(?:(?:19|20)\d\d[-/._][01]?\d[-/._][0-3]?\d|[0-3]?\d[/.][0-3]?\d[/.](?:19|20)\d\d)`
	clockPattern = `[0-2]?\d[:._-][0-5]\d(?:[:._-][0-6]\d(?:[.,]\d+)?)?`
	zonePattern  = `(?:[ _]?[AP]M)?(?:Z|[ _]?[+-]\d\d:?\d\d)?`
	monthPattern = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	dayPattern   = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?[ _]`
)

var (
	macTemp = regexp.MustCompile(`(?:/private)?/var/folders/[^/\s]+/[^/\s]+/T/`)
	// The first group of each is what stands before the volatile part.
	tempPath = regexp.MustCompile(`((?:^|[^\w.-]|_)(?:(?:/private)?(?:/var)?/tmp|/dev/shm)/|` +
		`[/\\](?:Temp|TEMP|_temp)[/\\]+)([^\s"'\])},;]+)`)
	timeOrPort = regexp.MustCompile(`()(?:` + strings.Join([]string{
		datePattern + `(?:(?:,?[ _]|[T-])` + clockPattern + zonePattern + `)?`,
		dayPattern + `(?:` + monthPattern + `[ _]+\d\d?|\d\d?[ _]` + monthPattern + `)(?:[ _]\d{4})?`,
		`(?:[0-2]?\d:[0-5]\d:[0-6]\d(?:[.,]\d+)?|[0-2]\d:[0-5]\d)` + zonePattern,
		`\(\d+(?:\.\d+)? ?m?s\)`,
		`20\d\d[01]\d[0-3]\d[T_-]?[0-2]\d[0-5]\d[0-6]\d+Z?`,
		`datetime\((?:19|20)\d\d(?:, \d+)+`, // Python
		`m=\+\d+\.\d+`,                      // Go's monotonic clock
	}, "|") + `)|(^|\D)(?:1[5-9]|2[01])\d{8}(?:\d{3}){0,3}(?:\.\d+)?|(:|(?i:port)[ _=:-]{0,2}|(?:localhost|\.0\.[01])[_-])\d{4,5}|` +
		// Systems hand out ports from 32768 up.
		`([^\w.]|_)(?:3[2-9]|[45]\d|6[0-5])\d{3}`)
	plainSegment = regexp.MustCompile(`^[A-Z]?[a-z_.*-]*$`)
	segment      = regexp.MustCompile(`[^/\\]+`)
	digits       = regexp.MustCompile(`\d+`)
)

// TestFamily is equal for all names that may be one test: it is TestKey without ports, temporary paths and times.
// Whether such a part changes with each run or is a fixed parameter shows only in the runs.
func TestFamily(suite, name string) string {
	family, _ := MaskVolatile(TestKey(suite, name))
	return family
}

// MaskVolatile puts * for each port, temporary path and time in a text, and returns these parts too.
func MaskVolatile(text string) (masked string, parts []string) {
	if strings.Contains(text, "/T/") {
		text = macTemp.ReplaceAllString(text, "/tmp/")
	}
	if strings.Contains(text, "/tmp/") || strings.Contains(text, "emp") || strings.Contains(text, "TEMP") || strings.Contains(text, "/shm/") {
		text = tempPath.ReplaceAllStringFunc(text, func(match string) string {
			groups := tempPath.FindStringSubmatch(match)
			parts = append(parts, groups[2])
			return groups[1] + maskTempPath(groups[2])
		})
	}
	if !hasTwoDigits(text) && !strings.Contains(text, "s)") {
		return text, parts
	}
	var kept strings.Builder
	last := 0
	for _, at := range timeOrPort.FindAllStringSubmatchIndex(text, -1) {
		start, end := max(at[3], at[5], at[7], at[9]), at[1]
		// Part of a longer number is neither a time nor a port.
		if end < len(text) && isDigit(text[end]) || start > 0 && isDigit(text[start-1]) {
			continue
		}
		kept.WriteString(text[last:start] + "*")
		parts, last = append(parts, text[start:end]), end
	}
	return kept.String() + text[last:], parts
}

// maskTempPath keeps the segments after the first that look chosen by a person, as in */conf/app.yaml.
func maskTempPath(path string) string {
	first := true
	return segment.ReplaceAllStringFunc(path, func(name string) string {
		plain := digits.ReplaceAllString(name, "*")
		mixed := strings.Contains(strings.TrimRight(strings.Split(plain, ".")[0], "*"), "*")
		if first || mixed || strings.HasPrefix(name, "tmp") || !plainSegment.MatchString(plain) {
			first, plain = false, "*"
		}
		return plain
	})
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func hasTwoDigits(text string) bool {
	for i := 1; i < len(text); i++ {
		if isDigit(text[i]) && isDigit(text[i-1]) {
			return true
		}
	}
	return false
}
