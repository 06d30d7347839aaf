package redact

import (
	"regexp"
	"strings"
)

// tokenForm is that of the tokens that services mark with a prefix.
type tokenForm struct {
	prefixes string
	// rest is what may follow, and shortest how much of it must.
	rest     *byteSet
	shortest int
	// common means that names begin so too, and the rest must look random.
	common bool
}

var (
	urlSafe    = setOf(alphanumeric + "_-")
	tokenForms = []tokenForm{
		{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glcbt- gloas- ya29. dckr_pat_ pypi-AgE AGE-SECRET-KEY-", nameBytes, 20, false},
		{"xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ GOCSPX- sha256~ sk-proj- sk-ant- sk-svcacct-", urlSafe, 16, false},
		{"flk_ AIza shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_ sq0atp- sq0csp- lin_api_ PMAK- NRAK- bkua_ CCIPAT_ ATATT3 ATBB", urlSafe, 20, false},
		{"AKIA ASIA", setOf(upperCase + decimals), 16, false},
		{"npm_ hf_ sk- gsk_ dapi AKCp squ_ sqp_ sqa_ rubygems_ ntn_ key- pul-", alphanumerics, 30, true},
		{"hvs. hvb. SG. xapp- glsa_ glc_ sntrys_ sntryu_ tskey- dp.pt. dp.st.", nameBytes, 24, true},
		{"eyJ", nameBytes, 20, false},
	}
)

func (s *scan) token(at int, prefix string, form tokenForm) {
	if s.count(at, prefix) == 0 || letters[s.at(at-1)] || form.common && nameBytes[s.at(at-1)] {
		return
	}
	from := at + len(prefix)
	rest := s.text[from:s.skip(from, form.rest, longestJudged)]
	// A JSON web token has a header, a payload and a signature. Other JSON in base64 begins alike.
	isJWT := strings.Count(rest, ".") > 1 || strings.Contains(rest, ".eyJ")
	if len(rest) < form.shortest || form.common && !looksRandom(rest) || prefix == "eyJ" && !isJWT {
		return
	}
	s.add(at, at+len(strings.TrimRight(s.text[at:s.skip(from, form.rest, len(s.text))], ".")))
}

var (
	pemHeader = regexp.MustCompile(`^-----BEGIN [A-Z\d ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\+[nr])*`)
	// pemLines are those of a key whose end was cut off.
	pemLines = regexp.MustCompile(`^(?:(?:\s|\\+[nr]|E |> )*(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): \S+))+(?:\n[A-Za-z0-9+/]{1,15}=+)?`)
	pemEnd   = regexp.MustCompile(`(?:\s|\\+[nr])*$`)
)

// privateKey takes all between the two lines that frame it, since a log may put anything before each line.
func (s *scan) privateKey(at int) {
	header := pemHeader.FindString(s.ahead(at, 2*longestKey))
	if header == "" {
		return
	}
	from := at + len(header)
	body, rest, _ := strings.Cut(s.ahead(from, Reach), "-----")
	if !strings.HasPrefix(rest, "END ") || !looksRandom(body) && len(strings.Fields(body)) > 1 {
		body = pemLines.FindString(body)
	}
	if body = body[:pemEnd.FindStringIndex(body)[0]]; !isPlaceholder(body) {
		s.add(from, from+len(body))
	}
}
