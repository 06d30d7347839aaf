package triage

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	months     = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
	isoDate    = regexp.MustCompile(`\b(20\d\d)[-/.](\d\d?)[-/.](\d\d?)`)
	monthFirst = regexp.MustCompile(`\b` + months + ` (\d\d?)(?:st|nd|rd|th)?\b(?:,? (20\d\d))?`)
	dayFirst   = regexp.MustCompile(`\b(\d\d?)(?:st|nd|rd|th)? (?:of )?` + months + `(?:,? (20\d\d))?`)
	shortDate  = regexp.MustCompile(`(?:^|[^\w./:-])(\d\d?)[-/](\d\d?)(?:[-/](20\d\d))?\b`)
	daysAgo    = regexp.MustCompile(`\b(\d{1,3}) days? ago|\byesterday\b|\btoday\b`)
)

// sinceDay reads the day in an answer to "since when", or returns zero. A date without a year is
// the last such day before the issue was written, and of 3/4 and 4/3 the nearer.
func sinceDay(answer string, written time.Time) time.Time {
	answer = strings.ToLower(webAddress.ReplaceAllString(answer, ""))
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n } // An absent part is 0.
	month := func(name string) int { return (strings.Index(months, name)-1)/4 + 1 }
	if m := isoDate.FindStringSubmatch(answer); m != nil {
		return dateBefore(number(m[1]), number(m[2]), number(m[3]), written)
	}
	if m := dayFirst.FindStringSubmatch(answer); m != nil {
		return dateBefore(number(m[3]), month(m[2]), number(m[1]), written)
	}
	if m := monthFirst.FindStringSubmatch(answer); m != nil {
		return dateBefore(number(m[3]), month(m[1]), number(m[2]), written)
	}
	if m := shortDate.FindStringSubmatch(answer); m != nil {
		american, other := dateBefore(number(m[3]), number(m[1]), number(m[2]), written), dateBefore(number(m[3]), number(m[2]), number(m[1]), written)
		if other.After(american) {
			return other
		}
		return american
	}
	if m := daysAgo.FindStringSubmatch(answer); m != nil && !written.IsZero() {
		if m[0] == "yesterday" {
			m[1] = "1"
		}
		return written.UTC().Truncate(day).AddDate(0, 0, -number(m[1]))
	}
	return time.Time{}
}

func dateBefore(year, month, dayOfMonth int, written time.Time) time.Time {
	if month < 1 || month > 12 || dayOfMonth < 1 || dayOfMonth > 31 || year == 0 && written.IsZero() {
		return time.Time{}
	}
	if year != 0 {
		return time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC)
	}
	date := time.Date(written.Year(), time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC)
	// The writer's zone may be a day ahead.
	if date.After(written.Add(day)) {
		date = date.AddDate(-1, 0, 0)
	}
	return date
}
