package parsed

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // A CI's image often has no zone database.

	"github.com/flakeline/flakeline/internal/report/scan"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// Parsing accepts a fraction after the seconds of any layout.
var timeLayouts = []string{
	"2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 -0700",
	"2006-01-02T15:04:05 -0700 MST", "2006-01-02T15:04:05 -0700 -07", "2006-01-02T15:04", time.DateOnly,
	time.RFC1123Z, "2 Jan 2006 15:04:05 -0700", time.ANSIC, time.RubyDate,
}

// firstYear is before any report was written. Earlier times are placeholders, such as 1970.
const firstYear = 1998

// zoneName follows the time of day, as "CET" or "GMT+05:30" does in what Java and JavaScript print.
var zoneName = regexp.MustCompile(`(:\d\d(?:\.\d+)?) ?(?:(?:GMT|UTC)([+-])(\d\d?):?(\d\d)?|([A-Z]{3,5}))\b`)

// regionName ends a time, as "Europe/Berlin" does. Java puts it in brackets, where it need have no slash.
var regionName = regexp.MustCompile(`\s*\[([^\]]*)\]?$|\s+([A-Z][A-Za-z]+(?:/[\w+-]+)+)$`)

// zoneOffsets has the names that have one usual meaning. time.Parse knows only the machine's own.
var zoneOffsets = map[string]string{
	"UTC": "+0000", "GMT": "+0000", "WET": "+0000", "WEST": "+0100", "BST": "+0100", "CET": "+0100", "CEST": "+0200", "MEZ": "+0100", "MESZ": "+0200",
	"EET": "+0200", "EEST": "+0300", "MSK": "+0300", "TRT": "+0300", "IDT": "+0300", "WAT": "+0100", "CAT": "+0200", "SAST": "+0200", "EAT": "+0300",
	"PKT": "+0500", "ICT": "+0700", "WIB": "+0700", "HKT": "+0800", "SGT": "+0800", "MYT": "+0800", "PHT": "+0800", "JST": "+0900", "KST": "+0900",
	"AWST": "+0800", "ACST": "+0930", "ACDT": "+1030", "AEST": "+1000", "AEDT": "+1100", "NZST": "+1200", "NZDT": "+1300",
	"BRT": "-0300", "ART": "-0300", "ADT": "-0300", "COT": "-0500", "EST": "-0500", "EDT": "-0400", "CDT": "-0500",
	"MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700", "AKST": "-0900", "AKDT": "-0800", "HST": "-1000",
}

// parseTime reads a report's timestamp. It gives zero for none, and a warning where it is not sure.
func parseTime(raw []byte) (at time.Time, warning string) {
	text, region := strings.TrimSpace(string(raw)), ""
	if match := regionName.FindStringSubmatch(text); match != nil {
		text, region = strings.TrimSuffix(text, match[0]), match[1]+match[2]
	}
	if text == "" {
		return time.Time{}, ""
	}
	if date := len(time.DateOnly); len(text) > date && text[4] == '-' {
		text = text[:date] + "T" + strings.TrimLeft(text[date:], "T ")
	}
	zone, err := time.LoadLocation(region)
	if err != nil {
		zone = time.UTC
	}
	at, ok := inAnyLayout(text, zone)
	if !ok {
		text, warning = withOffset(text)
		if at, ok = inAnyLayout(text, zone); !ok {
			return time.Time{}, fmt.Sprintf("the timestamp %.60q cannot be read, and was left out", redact.Text(scan.CleanName(raw)))
		}
	}
	if at.Year() < firstYear {
		return time.Time{}, ""
	}
	// An unknown region matters only to a time with no offset, which another zone would move.
	if err != nil {
		if moved, _ := inAnyLayout(text, time.FixedZone("", 60)); !moved.Equal(at) {
			warning = fmt.Sprintf("the time zone %.60q is unknown, so its times were read as UTC", redact.Text(region))
		}
	}
	return at.UTC(), warning
}

// inAnyLayout takes a time with no offset to be in zone.
func inAnyLayout(text string, zone *time.Location) (time.Time, bool) {
	for _, layout := range timeLayouts {
		if parsed, err := time.ParseInLocation(layout, text, zone); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// withOffset puts a zone's offset in the place of its name.
func withOffset(text string) (rewritten, warning string) {
	match := zoneName.FindStringSubmatch(text)
	if match == nil {
		return text, ""
	}
	offset, name := fmt.Sprintf("%s%02s%s", match[2], match[3], cmp.Or(match[4], "00")), match[5]
	if name != "" {
		if offset = zoneOffsets[name]; offset == "" {
			offset, warning = "+0000", "the time zone "+name+" is unknown or has several meanings, so its times were read as UTC"
		}
	}
	return strings.Replace(text, match[0], match[1]+" "+offset, 1), warning
}
