package words

import "regexp"

// The first that matches a fault counts.
var remedies = []struct {
	fault  *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`(?i)no space left|disk full`), "Free some disk space. The next pass goes on from where this one stopped."},
	{regexp.MustCompile(`(?i)rate limit|quota|\b429\b`), "Wait for the quota to reset. A token or a GitHub App has a larger one."},
	{regexp.MustCompile(`(?i)\b401\b|bad credentials|expired|revoked`), "Renew the token or key, and restart the server with it."},
	{regexp.MustCompile(`(?i)\b403\b|permission|denied|forbidden|not accessible`), "Give the token, the key or this process leave to read the source."},
	{regexp.MustCompile(`(?i)\b404\b|not found|no such (?:file|bucket)|not exist`), "Check the source's spelling. A private one looks missing without credentials."},
	{regexp.MustCompile(`(?i)time(?:d )?out|deadline|connection|no such host|\b5\d\d\b|\bEOF\b`), "Check the network and the service's status. The next pass tries again."},
}

// Remedy says what to do about a source's fault.
func Remedy(fault string) string {
	for _, known := range remedies {
		if known.fault.MatchString(fault) {
			return known.remedy
		}
	}
	return "Mend what the error names. The next pass tries again, and loses nothing."
}
