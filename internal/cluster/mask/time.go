package mask

import "strings"

// TimeEnd returns the end of the date, time of day or both at i, with the zone, or else i.
func TimeEnd(s string, i int) int {
	end := i
	switch {
	case shape(s, i, "9999-99-99"), shape(s, i, "9999/99/99"), shape(s, i, "99/99/9999"):
		end += 10
	case shape(s, i, "99/99/99"):
		end += 8
	}
	clock := end
	if end > i {
		if c := at(s, end); c != 'T' && c != ' ' {
			return end
		}
		clock++
	}
	switch {
	case shape(s, clock, "99:99:99"):
		end = clock + 8
	case shape(s, clock, "9:99:99"):
		end = clock + 7
	default:
		return end
	}
	if c := at(s, end); (c == '.' || c == ',') && isDigit(at(s, end+1)) {
		if end = skip(s, end+1, digit); c == '.' && shape(s, end, ",999]") { // microseconds, in logs of firmware
			end += len(",999")
		}
	}
	return zoneEnd(s, end)
}

func zoneEnd(s string, i int) int {
	for _, form := range [...]string{"Z", "+99:99", "-99:99", "+9999", "-9999", " +9999", " -9999", " UTC", " GMT", " AM", " PM"} {
		if shape(s, i, form) && classes[at(s, i+len(form))]&alnum == 0 {
			i += len(form)
		}
	}
	if at(s, i) == ' ' && skip(s, i+1, upper) == i+4 && s[i+3] == 'T' && (s[i+2] == 'S' || s[i+2] == 'D' || s[i+2] == 'E') && s[i+1] != 'G' && s[i+1] != 'S' {
		i += 4 // PST, EDT, CET and the like, but not GET or SET
	}
	if strings.HasPrefix(s[i:], " m=+") { // Go's monotonic clock reading
		i = decimalEnd(s, i+4)
	}
	return i
}

// IsDateWord reports whether word is a month or a weekday as timestamps abbreviate them.
func IsDateWord(word string) bool {
	switch word {
	case "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
		"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun":
		return true
	}
	return false
}

// dropDateWords removes the month and weekday that end the text, and reports whether there were any.
func (t *Text) dropDateWords() (dropped bool) {
	for {
		word, start := t.lastWord()
		if len(word) != 3 || !IsDateWord(string(word)) {
			return dropped
		}
		if t.KeepNumbers {
			t.dateWords = string(t.Bytes[start:]) + t.dateWords
		}
		t.Bytes, dropped = t.Bytes[:start], true
	}
}
