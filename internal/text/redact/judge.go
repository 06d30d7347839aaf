package redact

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode"
)

const shortestToken = 6

// isSecret judges a value by its key's kind and its binding.
func isSecret(v string, k kind, b binding) bool {
	v = v[:min(len(v), longestJudged)]
	switch {
	case isPlaceholder(v) || isReference(v) || isErrorName(v) || isObject(v, k):
		return false
	case k == password && b == firm:
		return !strings.Contains(v, " ") || !validationMessage.MatchString(v)
	case k == token && b == firm:
		return len(v) >= shortestToken && !isSentence(v)
	case strings.ContainsAny(v, " \t\n"), technicalTerm.MatchString(v):
		return false
	case k == password:
		return len(v) >= shortestToken && (looksChosen(v) || looksRandom(v) || b == loose && digits.all(v))
	}
	return looksGenerated(v)
}

// notValues stand where a value would, in messages about it.
var notValues = wordSet(`null nil none undefined empty true false yes no on off unset set not missing required optional invalid incorrect wrong expired revoked
	denied failed failure error unknown unauthorized forbidden ok valid present provided hidden secure masked redacted filtered omitted removed sensitive
	string str int bool boolean object bytes text identifier eof mismatch rejected refused timeout malformed blank disabled enabled include omit same-origin
	is was are has have must should can cannot could may will does did needs requires expects flag flags option argument parameter value
	and or to for from in of with without the a an as if when but instead via given specified deprecated`)

// placeholder is a variable, a template's field, a format's verb, a mask or a usage line's argument.
var placeholder = regexp.MustCompile(`^(?:\$\(.*|id=.*|\$[A-Za-z_][A-Za-z_]*|\$[A-Z][A-Z\d_]*|\$\d|%\w+%|%[-+#]?[a-z]|%\(\w+\)s|#?\{[\w.]*\}|\{\{.*|<[^>\d]*>?|\([a-z ]+\)?|[xX]{3,}|0x[\da-f]{1,16}|` +
	`(?:[A-Z]+_)*(?:PASSWORD|TOKEN|SECRET|KEY)(?:_[A-Z]+)*)$`)

func isPlaceholder(v string) bool {
	return isMark(v) || !strings.ContainsFunc(v, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) ||
		notValues[strings.ToLower(strings.TrimRight(v, "!"))] || strings.Contains(v, "${") || placeholder.MatchString(v[:min(len(v), longestKey)])
}

// isMark is also true of a mark that was cut short.
func isMark(v string) bool {
	return strings.HasPrefix(strings.TrimPrefix(v, "["), markWord) || strings.HasPrefix(v, "[RE") && strings.HasSuffix(v, "…")
}

// reference is a path, an address, a place in a source file or a resource's NAMESPACE/NAME. It tells where a secret is.
var reference = regexp.MustCompile(`^(?:[a-z][a-z\d+]*://.*|(?:~|\.{0,2})/[a-z_.-]+(?:/[\w.@+-]*)*|[A-Z]:[\\/].*|[a-z][a-z\d-]{1,62}(?:/[a-z][a-z\d._-]*)+|` +
	`(?:[a-z\d_.-]*/)*[\w.-]+\.(?:go|py|js|ts|java|rb|rs|cs|cpp|json|ya?ml|txt|pem|key)(?::\d+)*|\d{4}-\d\d-\d\d.*)$`)

func isReference(v string) bool { return strings.ContainsAny(v, "/.:-") && reference.MatchString(v) }

var (
	// validationMessage is what a form says about its password field, such as "is too short".
	validationMessage = regexp.MustCompile(`(?i)\b(?:must|should|can't|cannot|can not|may not|does not|doesn't|do not|don't|is too|too short|too long|too weak|is required|is invalid|is incorrect|is missing|is not|not set|not valid)\b`)
	// technicalTerm is a word with digits that is no password, such as sha256 or base64.
	technicalTerm = regexp.MustCompile(`^(?i:sha-?|md|base|utf-?|argon|pbkdf|oauth|x|http/?|tlsv?|aes-?|[rhe]s)(?:1|2|5|8|16|32|64|128|256|384|[45]\d\d)(?:v\d)?(?:[-_]?[A-Za-z][a-z]+)*$`)
)

var (
	errorName = regexp.MustCompile(`^[A-Z][A-Za-z]+(?:Exception|Error)$`)
	// object is how Java prints one: its class, or the letter of an array's, and its hash.
	object    = regexp.MustCompile(`^((?:[a-z]\w*\.)*[A-Z][A-Za-z$]*)@([0-9a-f]{5,8})$`)
	wordsOnly = setOf(lowerCase + " _-")
)

func isErrorName(v string) bool { return len(v) < longestKey && errorName.MatchString(v) }

// isObject is false of a password such as Admin@123456.
func isObject(v string, k kind) bool {
	if len(v) > 2*longestKey || !strings.Contains(v, "@") {
		return false
	}
	parts := object.FindStringSubmatch(v)
	return parts != nil && (k != password || len(parts[1]) == 1 || strings.Contains(parts[1], ".") || len(parts[2]) >= 7 && !digits.all(parts[2]))
}

// isSentence is true of a message about a field, as in {"token": "is not valid"} and token=invalid_signature.
func isSentence(v string) bool {
	words := strings.Fields(v)
	if wordsOnly.all(v) {
		words = strings.FieldsFunc(v, func(r rune) bool { return !lowers[r] })
	}
	for _, word := range words {
		if len(words) > 1 && notValues[strings.ToLower(strings.TrimRight(word, punctuation))] {
			return true
		}
	}
	return false
}

var symbols, separators = setOf("!@#$%^&*+?~"), setOf("-/._:")

// looksChosen tells a password from a word.
func looksChosen(v string) bool {
	v = strings.TrimRight(v, "=")
	inner := strings.Trim(v, "!?*")
	return letters.count(v) > 0 && digits.count(v)+symbols.count(inner) > 0 && !strings.ContainsAny(v, "(=") && strings.Count(v, ":") < 2
}

// looksGenerated tells a token from a name such as webhook-certs-1.
func looksGenerated(v string) bool {
	if looksRandom(v) || isBasicAuth(v) || len(v) < 48 && uuid.MatchString(v) {
		return true
	}
	mixedCase := lowers.count(v) > 0 && uppers.count(v) > 0
	return len(v) >= 8 && digits.count(v) > 0 && looksChosen(v) && (mixedCase || separators.count(v) == 0)
}

// looksRandom reports whether v has a long run of letters and digits that is no word or identifier.
func looksRandom(v string) bool {
	for run := range strings.FieldsFuncSeq(v, func(r rune) bool { return r > unicode.MaxASCII || !alphanumerics[r] }) {
		upper, digit := uppers.count(run), digits.count(run)
		if len(run) >= 16 && (digit > 1 && digit < len(run) || upper*3 > len(run) && lowers.count(run)*4 > len(run)) {
			return true
		}
	}
	return false
}

// isBasicAuth reports whether v is USER:PASSWORD in base64.
func isBasicAuth(v string) bool {
	plain, err := base64.StdEncoding.DecodeString(v)
	return err == nil && len(v) >= 8 && strings.Contains(string(plain), ":") && !strings.ContainsFunc(string(plain), func(r rune) bool { return r < ' ' || r > '~' })
}
