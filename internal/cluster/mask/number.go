package mask

import "strings"

// numeric masks what starts with a digit at i, in a word that ends at wordEnd.
// It returns where to go on, or i if the word is no number.
func (t *Text) numeric(s string, i, wordEnd int) int {
	digits := skip(s, i, digit)
	if s[i] == '0' && at(s, i+1) == 'x' && wordEnd > i+2 {
		if t.followsCodeWord() {
			t.Bytes = append(t.Bytes, s[i:wordEnd]...)
		} else {
			t.Mark(Pointer)
		}
		return wordEnd
	}
	switch at(s, digits) {
	case '-', '/', ':':
		if end := TimeEnd(s, i); end > i {
			t.dropDateWords()
			t.Mark(Time)
			return end
		}
		if end := ipv6End(s, i); end > i {
			t.Mark(Address)
			return end
		}
	case '.':
		if end := ipv4End(s, i); end > i {
			t.Mark(Address)
			return end
		}
	}
	end := decimalEnd(s, i)
	if next, kind := unitEnd(s, end); next > end {
		if t.KeepValues && kind == Duration && s[i] != '0' && !strings.ContainsAny(s[end:next], "0123456789") {
			t.Bytes = append(append(t.Bytes, s[i:digits]...), s[end:next]...) // a time-out of 45s is reported as 45.001s
		} else if t.KeepNumbers && kind == Size {
			t.Bytes = append(t.Bytes, s[i:next]...)
		} else {
			t.value(s[i:next], kind, true)
		}
		return next
	}
	switch {
	case end < wordEnd:
		return i
	case end == digits && t.isCode(s, i, end):
		t.Bytes = append(t.Bytes, s[i:end]...)
	case t.dropDateWords():
		t.Mark(Time)
	case t.KeepNumbers && !t.isIncidental(s, i, digits):
		t.Bytes = append(append(t.Bytes, NumberMark), s[i:end]...)
	default:
		// The end of a long fraction is noise, and a long suffix of a name is generated.
		const decimals, shortSuffix = 3, 2
		shown := s[i:end]
		if strings.Count(shown, ".") == 1 && !strings.Contains(shown, "e") && shown[0] != '0' {
			shown = s[i:min(end, digits+1+decimals)]
		}
		t.value(shown, Number, t.KeepValues && (digits-i <= shortSuffix && at(s, i-1) != ':' || !t.isIncidental(s, i, digits)))
	}
	return end
}

// value masks a quantity with its sign, unless it is a value and those are wanted.
func (t *Text) value(text string, kind Kind, isValue bool) {
	if isValue && t.KeepValues {
		t.Bytes = append(t.Bytes, text...)
		return
	}
	if n := len(t.Bytes); n > 0 && t.Bytes[n-1] == '-' && (n == 1 || classes[t.Bytes[n-2]]&alnum == 0) {
		t.Bytes = t.Bytes[:n-1]
	}
	t.Mark(kind)
}

// decimalEnd returns the end of the number at i, with its fraction and exponent.
func decimalEnd(s string, i int) int {
	i = skip(s, i, digit)
	for at(s, i) == '.' && isDigit(at(s, i+1)) {
		i = skip(s, i+1, digit)
	}
	if at(s, i)|0x20 == 'e' && (at(s, i+1) == '-' || at(s, i+1) == '+') && isDigit(at(s, i+2)) {
		if end := skip(s, i+2, digit); end-i <= 5 && classes[at(s, end)]&letter == 0 {
			return end
		}
	}
	return i
}

// unitEnd returns the end of the unit that follows a number at i, with any further parts as in 1h2m3.5s, or else i.
func unitEnd(s string, i int) (int, Kind) {
	start := i
	if at(s, start) == ' ' {
		start++
	}
	for {
		end := start
		if strings.HasPrefix(s[min(start, len(s)):], "µ") {
			end += len("µ")
		}
		end = skip(s, end, letter)
		switch s[min(start, end):end] {
		case "ns", "us", "µs", "ms", "s", "m", "h", "sec", "secs", "second", "seconds", "milliseconds", "min", "minute", "minutes", "hour", "hours":
			if at(s, end) == '/' {
				return i, Number
			}
			if !isDigit(at(s, end)) {
				return end, Duration
			}
			start = decimalEnd(s, end)
		case "B", "kB", "KB", "MB", "GB", "KiB", "MiB", "GiB", "Ki", "Mi", "Gi":
			if isDigit(at(s, end)) {
				return i, Number
			}
			return end, Size
		default:
			return i, Number
		}
	}
}

// ipv4End returns the end of the IPv4 address and port at i, or else i.
func ipv4End(s string, i int) int {
	end := i
	for part := range 4 {
		if part > 0 {
			if at(s, end) != '.' {
				return i
			}
			end++
		}
		next := skip(s, end, digit)
		if next == end || next-end > 3 {
			return i
		}
		end = next
	}
	return portEnd(s, end)
}

// ipv6End returns the end of the IPv6 or MAC address at i, or else i.
func ipv6End(s string, i int) int {
	end, colons := i, 0
	for ; end < len(s) && end-i < 46; end++ {
		if c := s[end]; c == ':' {
			colons++
		} else if classes[c]&alnum == 0 || classes[c]&notHex != 0 {
			break
		}
	}
	if colons < 2 || classes[at(s, end)]&alnum != 0 || colons < 5 && !strings.Contains(s[i:end], "::") {
		return i
	}
	if s[end-1] == ':' && s[end-2] != ':' {
		end--
	}
	return end
}

func bracketedIPv6End(s string, i int) int {
	if end := ipv6End(s, i+1); end > i+1 && at(s, end) == ']' {
		return portEnd(s, end+1)
	}
	return i
}

func portEnd(s string, i int) int {
	if at(s, i) == ':' && isDigit(at(s, i+1)) {
		return skip(s, i+1, digit)
	}
	return i
}
