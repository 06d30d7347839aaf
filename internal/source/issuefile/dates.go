package issuefile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// dateOrder is how a file writes 01/02/2024. Both bits, or neither, leave that open.
type dateOrder int

const (
	dayFirst dateOrder = 1 << iota
	monthFirst
)

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([/.-])(\d{1,2})[/.-](\d{4}|\d\d)\b`)
	weekday     = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? `)
	ordinal     = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`)
	clock       = regexp.MustCompile(`(?:T|,? (?:AT )?)(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?(?:Z|UTC|GMT)? ?([+-]\d\d(?::?\d\d)?)?(?: [A-Z]{3,4})??( \d{4})?$`)
	namedZone   = regexp.MustCompile(`:\d\d(?: ?[AP]M)? ([A-Z]{3,4})(?: \d{4})?$`)
	dateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
		"2-Jan-2006", "2-Jan-06", "2/Jan/2006", "2/Jan/06"}
)

// orderOfDates looks through a file for the dates that can be read in only one way.
func orderOfDates(path string) (order dateOrder) {
	_ = eachRow(path, 0, func(r row) error { // The reading that asks meets any error itself.
		for _, key := range timeKeys {
			if parts := numericDate.FindStringSubmatch(r.fields.word(key)); parts != nil {
				order |= evidentOrder(parts)
			}
		}
		return nil
	})
	return order
}

func evidentOrder(parts []string) dateOrder {
	first, _ := strconv.Atoi(parts[1])
	second, _ := strconv.Atoi(parts[3])
	switch {
	case first > 12, parts[2] == ".":
		return dayFirst
	case second > 12:
		return monthFirst
	}
	return 0
}

// parseTime takes a time without a zone as UTC. It calls order only for a date that needs it.
func parseTime(text string, order func() dateOrder) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t, err = parseSpelledTime(text, order)
	}
	if err != nil || t.Year() <= 1 { // gh writes the year 1 for never.
		return time.Time{}, err
	}
	if t.UTC().Year() > 9999 {
		return time.Time{}, fmt.Errorf("%s is past the year 9999", quoted(text))
	}
	return t.UTC().Round(time.Microsecond), nil
}

func parseSpelledTime(text string, order func() dateOrder) (time.Time, error) {
	unreadable := fmt.Errorf("%s is not a date: write it as 2024-03-20 or 2024-03-20T14:30:00Z", quoted(text))
	if t, ok := countedTime(text); ok {
		return t, nil
	}
	date := weekday.ReplaceAllString(ordinal.ReplaceAllString(strings.ToUpper(strings.Join(strings.Fields(text), " ")), "$1"), "")
	if zone := namedZone.FindStringSubmatch(date); zone != nil && zone[1] != "UTC" && zone[1] != "GMT" {
		return time.Time{}, fmt.Errorf("%s names a zone that can mean several: write an offset such as +02:00", quoted(text))
	}
	clockText, clockLayout := "", ""
	if parts := clock.FindStringSubmatch(date); parts != nil {
		date = strings.TrimSuffix(date, parts[0]) + parts[4]
		clockText, clockLayout = clockOf(parts[1], parts[2], strings.ReplaceAll(parts[3], ":", ""))
	}
	layouts := dateLayouts
	if parts := numericDate.FindStringSubmatch(date); parts != nil {
		evident := evidentOrder(parts)
		if evident == 0 && strings.TrimLeft(parts[1], "0") != strings.TrimLeft(parts[3], "0") {
			if evident = order(); evident != dayFirst && evident != monthFirst {
				return time.Time{}, fmt.Errorf("%s could have the day or the month first: write it as 2024-03-20", quoted(text))
			}
		}
		first, second := "2", "1"
		if evident == monthFirst {
			first, second = second, first
		}
		layouts = []string{first + parts[2] + second + parts[2] + "2006"[4-len(parts[4]):]}
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout+clockLayout, strings.ReplaceAll(date, ",", "")+clockText); err == nil {
			return t, nil
		}
	}
	return time.Time{}, unreadable
}

func clockOf(digits, half, offset string) (text, layout string) {
	layout = " 15:04"
	if half != "" {
		layout = " 3:04"
	}
	if strings.Count(digits, ":") == 2 {
		layout += ":05"
	}
	return " " + digits + half + offset, layout + "PM"[:len(half)] + "-0700"[:len(offset)]
}

// countedTime reads a spreadsheet's days since 1900, and seconds to nanoseconds since 1970.
func countedTime(text string) (time.Time, bool) {
	const daysTo1970, daysTo2100, secondsTo1973, secondsTo2100 = 25569, 73051, 1e8, 4.1e9
	count, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return time.Time{}, false
	}
	if count > daysTo1970 && count < daysTo2100 {
		return time.Unix(int64(math.Round((count-daysTo1970)*86400)), 0), true
	}
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := count / perSecond; seconds > secondsTo1973 && seconds < secondsTo2100 {
			return time.UnixMilli(int64(math.Round(seconds * 1e3))), true
		}
	}
	return time.Time{}, false
}
