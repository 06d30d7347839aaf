package redact

import (
	"slices"
	"strings"
)

// kind is what a key says of its value.
type kind int

const (
	harmless kind = iota
	// doubtful keys, such as auth and session, more often hold something else.
	doubtful
	// A token is generated, and its key also has other meanings.
	token
	// A person chooses a password, so it can look like anything.
	password
	cookies
)

const longestKey = 80

var (
	// descriptions follow a credential's word in the key of something about it, as in token_count.
	descriptions = wordSet(`name names namespace id ids uid arn ref refs file files filename path paths dir directory folder url uri endpoint host port
		type types kind class format count length len size limit min max index idx position pos offset line number num version rate ratio
		ttl timeout expiry expires expiration expired lifetime age time timestamp date at seconds ms duration interval period
		policy provider manager controller store source service server client handler filter factory helper plugin method mode strategy algorithm alg
		field fields label prompt input hint header param parameter prefix suffix pattern regex env var stdin volume mount selector
		error err exception failure failed status state result response request review required enabled disabled valid invalid missing found
		user username issuer audience scope scopes usage test tests spec strength encoder validator
		go py js ts java rb rs cs cc cpp c h kt php sh txt json yaml yml xml html pem crt com io org`)
	// neutralSuffixes may follow a credential's word, and the key still names the credential, as in token_value.
	neutralSuffixes = wordSet(`value val string str data base b hex plain plaintext raw text hash old new confirm confirmation prod production staging dev`)
	// notCredentials come before token or key.
	notCredentials = wordSet(`page next continuation continue cancellation cancel pagination sync idempotency lock pad eos bos unk sep cls mask start end stop
		last first current prev previous unexpected expected public pub cache primary foreign partition sort hash routing row object map topology label host`)
	// keyUses come before key in the name of a credential.
	keyUses = wordSet(`api access secret private account signing encryption master license auth app application subscription client shared
		session service deploy admin consumer storage functions hmac jwt ssh tls crypto`)
	// compounds end a word that has no separators, as in PGPASSWORD.
	compounds = []struct {
		kind    kind
		endings []string
	}{
		{password, strings.Fields("password passwd passphrase passcode storepass keypass sshpass requirepass dbpass masterauth")},
		{token, strings.Fields("token secret apikey accesskey secretkey privatekey privkey accountkey authkey authorization jsessionid phpsessid")},
		{doubtful, strings.Fields("sessionid credential credentials")},
	}
)

// wordsOf splits a key at separators, digits and changes of case.
func wordsOf(key string) (words []string) {
	lower, start := strings.ToLower(key), 0
	for i := 0; i <= len(key); i++ {
		separator := i == len(key) || !letters[key[i]]
		if separator || i > start && uppers[key[i]] && (lowers[key[i-1]] || i+1 < len(key) && lowers[key[i+1]]) {
			if i > start {
				words = append(words, lower[start:i])
			}
			if start = i; separator {
				start++
			}
		}
	}
	return words
}

// kindOf goes by the last word of a key that names a credential. A parameter of an address needs fewer words.
func kindOf(key string, inQuery bool) kind {
	words, isVariable, most := wordsOf(key), lowers.count(key) == 0, cookies
	for i, word := range slices.Backward(words) {
		before := ""
		if i > 0 {
			before = words[i-1]
		}
		switch k := kindOfWord(before, word, isVariable, inQuery); {
		case k == doubtful && most == doubtful:
			return harmless
		case k != harmless:
			return min(k, most)
		case descriptions[word]:
			return harmless
		case !neutralSuffixes[word] && (!isVariable || word == "key"):
			most = doubtful
		}
	}
	return harmless
}

func kindOfWord(before, word string, isVariable, inQuery bool) kind {
	// .NET names an assembly by its PublicKeyToken.
	if (notCredentials[before] || before == "key") && (word == "token" || word == "key" || word == "pass") {
		return harmless
	}
	switch word {
	case "pwd":
		return password
	case "cookie", "cookies":
		return cookies
	case "pass", "pw", "pat", "psk", "jwt":
		if before == "" {
			return doubtful
		}
		return token
	case "key", "keys":
		if keyUses[before] && word == "key" {
			return token
		} else if keyUses[before] || inQuery || isVariable && before != "" {
			return doubtful
		}
	case "auth", "creds", "session", "sid", "secrets", "tokens", "passwords":
		return doubtful
	case "login", "api":
		if strings.HasSuffix(before, "sonar") && word == "login" || before == "art" {
			return token
		}
	case "id":
		if before == "session" || before == "secret" {
			return doubtful
		}
	case "sig", "signature", "code":
		if inQuery && (before == "" || word == "signature") || before == "" && word == "sig" || before == "hub" {
			return doubtful
		}
	}
	for _, compound := range compounds {
		if slices.ContainsFunc(compound.endings, func(ending string) bool { return strings.HasSuffix(word, ending) }) {
			return compound.kind
		}
	}
	return harmless
}
