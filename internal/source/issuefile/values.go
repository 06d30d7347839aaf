package issuefile

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	groupedNumber = regexp.MustCompile(`^\d{1,3}(?:[,.'’_ \x{a0}\x{202f}]\d{3})+$`)
	zeroFraction  = regexp.MustCompile(`[.,]0{1,2}$`)
	exponent      = regexp.MustCompile(`^(\d)[.,](\d+)[eE]\+?(\d+)$`)
	nonDigit      = regexp.MustCompile(`\D`)
)

// wholeNumber reads 1234 as spreadsheets and data frames write it: #1234, 1,234 or 1234.0.
func wholeNumber(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		text = zeroFraction.ReplaceAllString(strings.TrimLeft(text, "#'"), "")
		if parts := exponent.FindStringSubmatch(text); parts != nil {
			// With fewer digits than its exponent, it has been rounded.
			if places, _ := strconv.Atoi(parts[3]); places <= len(parts[2]) && strings.Trim(parts[2][places:], "0") == "" {
				text = parts[1] + parts[2][:places]
			}
		} else if groupedNumber.MatchString(text) {
			text = nonDigit.ReplaceAllString(text, "")
		}
		n, err = strconv.ParseInt(text, 10, 64)
	}
	return n, err == nil && n > 0
}

// id is 0 for one that is no number, as GraphQL's are not, or that a spreadsheet has rounded.
func (f fields) id(keys ...string) int64 {
	for _, key := range keys {
		if id, ok := wholeNumber(f.word(key)); ok {
			return id
		}
	}
	return 0
}

// count is the first of the keys' values that is a whole number, which may be 0.
func (f fields) count(keys ...string) (count int, stated bool) {
	for _, key := range keys {
		text := f.word(key)
		if n, positive := wholeNumber(text); positive {
			return int(min(n, math.MaxInt32)), true
		} else if zeroFraction.ReplaceAllString(text, "") == "0" {
			return 0, true
		}
	}
	return 0, false
}

// names reads the first of the keys that holds a list. It is nil where the row does not say.
func (f fields) names(keys ...string) []string {
	for _, key := range keys {
		if names := namesOf(f[key]); names != nil {
			return names
		}
	}
	return nil
}

var (
	pythonName   = regexp.MustCompile(`'(?:name|login)': *(?:'([^']*)'|"([^"]*)")`)
	pythonString = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

func namesOf(value any) []string {
	names := []string{}
	add := func(name string) {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if object, isObject := item.(map[string]any); isObject {
				item = flatten(object).text("login", "name")
			}
			add(plain(item))
		}
	case string:
		for _, name := range splitNames(strings.TrimSpace(value)) {
			add(name)
		}
		if len(names) == 1 && names[0] == strings.TrimSpace(value) && isMissing(names[0]) {
			return nil
		}
	default:
		return nil
	}
	return names
}

// splitNames reads a list in a cell: JSON, as Python prints one, or names with a separator between.
func splitNames(cell string) (names []string) {
	var list []any
	if strings.HasPrefix(cell, "[") && decodeJSON(cell, &list) == nil {
		return namesOf(list)
	}
	pattern := pythonString
	if strings.HasPrefix(cell, "[{") || strings.HasPrefix(cell, "{'") {
		pattern = pythonName
	} else if !strings.HasPrefix(cell, "['") && !strings.HasPrefix(cell, `["`) {
		return strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(",;|\n", r) })
	}
	for _, match := range pattern.FindAllStringSubmatch(cell, -1) {
		names = append(names, match[1]+match[2])
	}
	return names
}

// objects reads a list of objects, which a cell holds as JSON. Anything else, such as a count, gives nil.
func (f fields) objects(keys ...string) (objects []fields) {
	for _, key := range keys {
		list, _ := f[key].([]any)
		if cell, isCell := f[key].(string); isCell {
			_ = decodeJSON(cell, &list)
		}
		if list != nil && len(list) == 0 && objects == nil {
			objects = []fields{}
		}
		for _, item := range list {
			if object, isObject := item.(map[string]any); isObject {
				objects = append(objects, flatten(object))
			}
		}
	}
	return objects
}

// isSet reports whether any of the keys holds an object, an address or a word for yes.
func (f fields) isSet(keys ...string) bool {
	for _, key := range keys {
		if object, isObject := f[key].(map[string]any); isObject {
			for _, member := range object {
				if member != nil { // A table can have an object of nulls in the place of none.
					return true
				}
			}
			if len(object) == 0 {
				return true
			}
		}
		word := strings.ToLower(f.word(key))
		if word == "true" || word == "yes" || word == "y" || word == "t" || word == "1" || strings.Contains(word, "://") {
			return true
		}
	}
	return false
}
