package redact

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// passwordFlag is a flag that gives a password only to certain programs.
type passwordFlag struct {
	programs map[string]bool
	// attached means that the password follows the flag with no space, as in mysql -pSECRET. With a space the
	// program prompts for it, so the next word is a password only by mistake.
	attached bool
	// apart means that a space must follow the flag, because the program has longer flags that begin alike.
	apart bool
	// afterUser are the bytes that may part a user from the password in its argument.
	afterUser string
	// cookies means that its argument is a list of them.
	cookies bool
}

var (
	userFlag      = passwordFlag{programs: wordSet(`curl http https xh smbclient`), afterUser: ":%"}
	passwordFlags = map[string][]passwordFlag{
		"-p": {
			{programs: wordSet(`mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump mariadb-admin 7z 7za rar unrar`), attached: true},
			{programs: wordSet(`sshpass login mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh twine rabbitmqadmin security`)},
		},
		"-P":           {{programs: wordSet(`sqlcmd bcp osql zip unzip ipmitool`)}},
		"-a":           {{programs: wordSet(`redis-cli valkey-cli redis-benchmark`)}, {programs: wordSet(`http https xh`), afterUser: ":"}},
		"-w":           {{programs: wordSet(`ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami`)}},
		"-k":           {{programs: wordSet(`nuget openssl`), apart: true}},
		"-t":           {{programs: wordSet(`codecov`), apart: true}},
		"-b":           {{programs: wordSet(`curl`), cookies: true}},
		"-u":           {userFlag},
		"-U":           {userFlag},
		"--user":       {userFlag},
		"--proxy-user": {userFlag},
		"--auth":       {userFlag},
	}
	// wrappers run the rest of their line, whose flags are not theirs.
	wrappers    = wordSet(`ssh scp sftp rsync docker kubectl mkdir pytest`)
	argumentGap = setOf(" \t=,")
)

func (s *scan) flag(at int, name string) {
	end := at + len(name)
	if s.text[at:end] != name {
		return
	}
	from := end
	if quotes[s.at(at-1)] && s.at(end) == s.at(at-1) {
		from++ // It is one of a list of arguments.
	}
	from = s.skip(from, argumentGap, 4)
	if from == end && len(name) > 2 || s.at(from) == '-' {
		return
	}
	for _, program := range slices.Backward(s.programsBefore(at)) {
		for _, flag := range passwordFlags[name] {
			switch {
			case !flag.programs[program]:
				continue
			case flag.apart && from == end:
			case flag.cookies:
				s.cookies(s.skip(from, quotes, 1))
			case !flag.attached || from == end || isMixed(s.value(from, false).text):
				s.argument(from, flag)
			}
			return
		}
		if wrappers[program] {
			return
		}
	}
}

var betweenWords = setOf(" \t\n\"'`,[(")

// programsBefore reads each part of a command once, however many flags it has.
func (s *scan) programsBefore(at int) []string {
	const most = 8
	unread := commandAtEnd(s.text[max(s.commandEnd, at-2*longestJudged):at])
	if at-len(unread) > s.commandEnd {
		s.programs = nil
	}
	for word := range strings.FieldsFuncSeq(unread, func(r rune) bool { return r < utf8.RuneSelf && betweenWords[r] }) {
		// In a path such as /auth/login, login is a page and not the program.
		if program := strings.TrimSuffix(path.Base(word), ".exe"); knownPrograms[program] && (program != "login" || word == program) {
			s.programs = append(s.programs[max(0, len(s.programs)-most):], program)
		}
	}
	s.commandEnd = at
	return s.programs
}

var knownPrograms = func() map[string]bool {
	known := maps.Clone(wrappers)
	for _, flags := range passwordFlags {
		for _, flag := range flags {
			maps.Copy(known, flag.programs)
		}
	}
	return known
}()

// secretCommands take a secret as their first argument.
var secretCommands = []string{"convertto-securestring ", "vault operator unseal ", "vault login "}

func (s *scan) firstArgument(from int) {
	if v := s.value(from, false); v.quoted && !isPlaceholder(v.text) || s.at(from) != '-' && isSecret(v.text, token, prose) {
		s.addValue(v)
	}
}

func isMixed(v string) bool { return uppers.count(v) > 0 && looksGenerated(v) }

func (s *scan) argument(from int, flag passwordFlag) {
	v := s.value(from, false)
	if flag.afterUser != "" {
		i := strings.IndexAny(v.text, flag.afterUser)
		switch {
		case i < 0 && s.at(v.end) == ':' && looksRandom(v.text):
			// A token as the user, with no password.
		case i < 0:
			return
		case strings.HasPrefix(v.text[i:], ":x-oauth"):
			v.end, v.text = v.start+i, v.text[:i]
		default:
			v.start, v.text = v.start+i+1, v.text[i+1:]
		}
	}
	if host, port, _ := strings.Cut(v.text, ":"); !isPlaceholder(v.text) && (port == "" || !digits.all(host+port)) {
		s.addValue(v)
	}
}

// commandBefore is the command that a place is in, up to there.
func (s *scan) commandBefore(at int) string {
	return commandAtEnd(s.text[max(0, at-2*longestJudged):at])
}

func commandAtEnd(text string) string {
	for i := len(text) - 1; i >= 0; i-- {
		if c := text[i]; c == '\n' && (i == 0 || text[i-1] != '\\') || (c == '|' || c == ';' || c == '&') && strings.HasPrefix(text[i+1:], " ") {
			return text[i+1:]
		}
	}
	return text
}

// pipedPassword reads echo X | docker login --password-stdin.
func (s *scan) pipedPassword(at int) {
	pipe := at - len(s.commandBefore(at)) - 1
	if s.at(pipe) != '|' {
		return
	}
	command := s.commandBefore(pipe)
	if i := strings.LastIndex(command, "echo "); i >= 0 {
		from := pipe - len(command) + i + len("echo ")
		s.argument(from+s.count(from, "-n "), passwordFlag{})
	}
}
