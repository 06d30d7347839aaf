package redact

import (
	"regexp"
	"strings"
)

var (
	addressBytes = allBut(whiteSpace + "\"`")
	userBytes    = setOf(alphanumeric + `_-.~%+@$!=*\`)
	bareUser     = allBut(whiteSpace + "\"'`=,[(/")
	pathBytes    = setOf(alphanumeric + "_-/@:")
	isHost       = regexp.MustCompile(`^[\w-]+(?:(?:\.[\w-]+)+|(?:\.[\w-]+)*:\d+)$`)
	// notUsers come before a colon and a mail address or a package.
	notUsers = wordSet(`mailto email mail user sip npm to from cc author serviceaccount`)
)

// address reads the user and password after ://.
func (s *scan) address(at int) {
	from := at + len("://")
	rest, _, _ := strings.Cut(s.ahead(from, 8*longestJudged), "://")
	rest = s.text[from:s.skip(from, addressBytes, len(rest))]
	user := s.text[from:s.skip(from, userBytes, len(rest))]
	if s.at(from+len(user)) == ':' && len(user) < len(rest) {
		if end := passwordEnd(rest[len(user)+1:]); end >= 0 {
			start := from + len(user) + 1
			// Some services take a token as the user, with any password.
			if looksRandom(user) && (end <= 1 || strings.HasPrefix(s.text[start:], "x-oauth")) {
				s.add(from, from+len(user))
			} else if !isPlaceholder(s.text[start : start+end]) {
				s.add(start, start+end)
			}
			return
		}
	}
	if end := strings.LastIndexByte(user, '@'); end > 0 && isSecret(user[:end], token, prose) {
		s.add(from, from+end)
	}
}

// passwordEnd finds the @ before the host in what follows "USER:", or gives -1. People do not escape the @ or / in their passwords.
func passwordEnd(rest string) int {
	if after := strings.TrimLeft(rest, decimals); after == "" || len(after) < len(rest) && strings.IndexByte("/?,;')]\\", after[0]) >= 0 {
		return -1 // It is a port.
	}
	end := -1
	for i := range len(rest) {
		switch c := rest[i]; {
		case c == '@' && strings.HasPrefix(rest[i:], "@sha256:"):
			return end
		case c == '@' && (i == 0 || rest[i-1] != '/' || end < 0 && strings.Count(rest[:i], "/") == 1 && !strings.HasPrefix(rest, "$")):
			end = i
		case end >= 0 && (c == '?' || c == ',' || c == '\'' || c == '/' && isHost.MatchString(rest[end+1:i])):
			return end
		}
	}
	return end
}

// bareAddress reads USER:PASSWORD@HOST without a scheme, as in Go's MySQL driver.
func (s *scan) bareAddress(at int) {
	isDSN := s.count(at, "@tcp(")+s.count(at, "@unix(")+s.count(at, "@/") > 0
	if !isDSN && !alphanumerics[s.at(at+1)] {
		return
	}
	start := s.skipBack(at, bareUser, longestKey)
	user, secret, _ := strings.Cut(s.text[start:at], ":")
	if user == "" || secret == "" || !nameBytes.all(user) || s.at(start-1) == '/' || strings.HasPrefix(secret, "%2F") || isPlaceholder(secret) {
		return
	}
	host := s.text[at+1 : s.skip(at+1, nameBytes, longestKey)]
	hasHost := lowers.count(host) > 0 && host != "sha256" && (strings.Contains(host, ".") || strings.IndexByte(":/", s.at(at+1+len(host))) >= 0)
	if isDSN || hasHost && !notUsers[strings.ToLower(user)] && letters[user[0]] && !strings.ContainsAny(secret, ":.") && isSecret(secret, password, prose) {
		s.add(at-len(secret), at)
	}
}

// oracleAddress reads USER/PASSWORD@HOST.
func (s *scan) oracleAddress(at int) {
	from := s.skip(at+1, letters, longestKey) + 1
	if from = s.skip(from, nameBytes, longestKey) + 1; s.at(from-1) != '/' {
		return
	}
	rest := s.text[from:s.skip(from, addressBytes, longestKey)]
	if end := strings.LastIndexByte(rest, '@'); end > 0 && !isPlaceholder(rest[:end]) {
		s.add(from, from+end)
	}
}

// webhooks are addresses whose path is all that it takes to post.
var webhooks = []string{"hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/", "discord.com/api/webhooks/",
	"discordapp.com/api/webhooks/", "office.com/webhook/", "office.com/webhookb2/", "api.telegram.org/bot", "hooks.zapier.com/hooks/catch/"}

func (s *scan) webhook(from int) {
	if end := s.skip(from, pathBytes, Reach); end-from >= 12 {
		s.add(from, end)
	}
}
