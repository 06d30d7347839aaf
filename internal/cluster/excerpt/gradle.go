package excerpt

import (
	"slices"
	"strings"
)

// cutGradleSummary reads all that Gradle's console says of an exception by default: "pkg.Name at File.java:12".
func cutGradleSummary(line string) (exception string, at location, ok bool) {
	exception, place, _ := strings.Cut(strings.TrimPrefix(line, "Caused by: "), " ")
	if place, ok = strings.CutPrefix(place, "at "); !ok || !strings.Contains(exception, ".") {
		return "", location{}, false
	}
	at, rest, ok := cutLocation(place)
	return exception, at, ok && rest == ""
}

// readGradleSummary reads a chain of such exceptions. The last tells most.
func (r *Reader) readGradleSummary(lines []string) {
	for _, line := range slices.Backward(lines) {
		if exception, at, ok := cutGradleSummary(line); ok {
			r.addLine(Line{Text: exception, Stated: len(r.Lines) == 0})
			r.addFrame(at.frame(""))
		}
	}
}
