package redact_test

import (
	"encoding/json"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// Each line has its secrets between « and ». § stands for a random run, so that no scanner takes this file for a leak, and ¶ for a line end.
const withSecrets = `
cloning with «ghp_§».
«github_pat_§» «glpat-§» «xoxb-§» «sk-§» «npm_§» «SG.§.§» «hvs.§» «flk_§» «sk_test_§»
key «AKIA` + `A7A7A7A7A7A7A7A7» is revoked
line\n«eyJ§.§.§»"
?key=«AIza§»&x=1
password = '«Zq8 hunter2»'
PASSWORD="«it's»"
user: bob¶password: «swordfish»¶
db:¶  password: "«sword fish»"¶  user: app
[client]¶password = «swordfish»¶
password: |¶  «Zq8hunter2»¶
login failed, password: «hunter2»
the password is «Zq8hunter2».
machine example.com login bob password «Zq8hunter2»
export GITHUB_TOKEN=«plainword» && make
DB_PASS=«Zq8hunter2» PGPASSWORD=«abc» MYSQL_PWD=«s3cret» REDIS_PW=«Zq8hunter2»
DB_PASSWORD_REPLICA=«swordfish» SECRET_KEY_BASE=«swordfish» API_KEY_2=«swordfish» STRIPE_KEY=«Zq8hunter2»
AWS_SECRET_ACCESS_KEY=«a/§»¶
password=«p@$$w;o,r&d!» user=app
spring.datasource.password=«Zq8(hunter2)»
//registry.example/:_authToken=«plainword»
{"client_secret": "«plainword»", "apiKey":"«plainword»", "auth": "«dXNlcjpwdw==»"}
{"password": "«a\"b»"}
{\"password\":\"«plainword»\"}
{\\\"password\\\":\\\"«plainword»\\\"}
{&quot;password&quot;:&quot;«plainword»&quot;}
body=%7B%22password%22%3A%22«plainword»%22%7D
next=https%3A%2F%2Fci.example%2F%3Ftoken%3D«Zq8hunter2»
{'passwd': b'«plainword»', 'user': 'bob'}
{:password => "«plainword»"}
password := "«plainword»"
password: str = "«plainword»"
os.environ["API_KEY"] = "«plainword»"
Config(user='bob', password=SecretStr('«Zq8hunter2»'))
{User:bob Password:«plainword» Token:«plainword» Host:db}
map[password:«plainword» user:bob]
http.Header{"X-Api-Key":[]string{"«plainword»"}}
map[Authorization:[Bearer «Zq8hunter2»]]
auth=('bob', '«Zq8hunter2»')
Password: (string) (len=9) "«plainword»",
Invalid API key provided: «§»
{"password":¶  "«plainword»"}
{"value": "«plainword»", "name": "DB_PASSWORD"}
<input name="csrf_token" type="hidden" value="«plainword»">
Authorization: Digest username="bob", response="«§»"
Authorization: AWS4-HMAC-SHA256 SignedHeaders=host, Signature=«§»
client.setPassword("«Zq8hunter2»")
[('password', '«Zq8hunter2»')]
assert password == '«Zq8hunter2»'
test_login[password=«Zq8hunter2»]
<password>«plain word»</password>
let api_key: &'static str = "«plainword»";
char password[] = "«plainword»"; var token string = "«plainword»"
password <- "«plainword»"
["password"]=> string(9) "«plainword»"
**Password:** «Zq8hunter2»
| DB_PASSWORD | «Zq8hunter2» |
DB_PASSWORD=«Zq8"hunter2» PGPASSWORD=«Otter(Zq8)x» password=«Admin@123456»
expect(config.password).toBe("«Zq8hunter2»")
assertThat(user.getPassword()).isEqualTo("«Zq8hunter2»")
self.assertEqual(config.token, '«§»')
assert.Equal(t, "«Zq8hunter2»", config.Password)
expected password to be "«Zq8hunter2»" but was "«Zq8hunter3»"
password ==> expected: <«Zq8hunter2»> but was: <«Zq8hunter3»>
token = «§», want «§»
{"name":"DB_PASSWORD","type":"PLAINTEXT","value":"«plainword»"}
ParameterKey=DbPassword,ParameterValue=«plainword»
curl -b "sid=«plainword»" -H 'X-JFrog-Art-Api: «§»'
nuget push -k «plainword» && codecov -t «plainword» && mvn -Dsonar.login=«plainword»
ConvertTo-SecureString "«plain word»" -AsPlainText; vault operator unseal «§»
http://corp\ci:«plainword»@proxy:3128
--- FAIL: TestDial/password=«hunter2»/reads_twice (0.01s)
TestDial/secret_key=«§»/«§»/reads
TestDial/Bearer_«§»/reads
TestDial/slowly/{"password":_"«plainword»"}
TestDial/--password_«Zq8hunter2»
<wsse:Password Type="text">«plainword»</wsse:Password>
<apiKey><![CDATA[«plain<word»]]></apiKey>
&lt;password&gt;«plainword»&lt;/password&gt;
<server user="bob" password="«plainword»"/>
<property name="db.password" value="«plainword»"/>
<entry key="password">«plainword»</entry>
<name>fs.secret.key</name>¶<value>«plainword»</value>
- name: DB_PASSWORD¶  value: «plainword»
{"name": "API_TOKEN", "value": "«plainword»"}
EnvVar{Name:DB_PASSWORD,Value:«plainword»,ValueFrom:nil,}
mysql --password «plainword» --host db
mysql -u root -p«plainword» app
['mysql', '--password', '«plainword»']
['curl', '-u', 'bob:«plainword»']
curl -sS -u admin:«plainword» https://db.example
curl --user "admin:«plain word»" https://db.example
curl -u «§»: https://db.example
docker login -u bob -p «plainword» registry.example
echo «plainword» | docker login --password-stdin
sshpass -p '«plainword»' ssh -p 2222 host
redis-cli -h db -a «plainword» ping
sqlcmd -S db -U sa -P «plainword»
java -Dx.password=«plainword» -jar app.jar
keytool -storepass «changeit» -list
kubeadm join --token «abcdef.0123456789abcdef» --v=2
msbuild /p:Password=«plainword»
CREATE USER bob IDENTIFIED BY '«plainword»';
ALTER ROLE bob WITH PASSWORD '«plainword»'
postgres://app:«p4ss!»@db:5432/app
postgres://admin:«p@Zq8:hun/ter#2»@db/app
redis://:«plainword»@db:6379/0
smtp://bob@example.com:«plainword»@mail.example.com
https://bob:«plainword»@example.com/repo.git@v1
https://«§»@example.com/repo.git
https://«§»:x-oauth-basic@example.com/repo.git
postgres:\/\/app:«plainword»@db\/app
jdbc:mysql://db/app?user=bob&password=«plainword»&ssl=true
jdbc:oracle:thin:scott/«tiger»@db:1521:orcl
Server=db;User Id=sa;Password=«plain word»;Encrypt=true
Driver={x};Uid=sa;Pwd={«a;b»};
host=db user=bob password=«plainword» dbname=app
bob:«p@ss:word»@tcp(db:3306)/app
cannot reach bob:«Zq8hunter2»@db.example.com
AccountName=x;AccountKey=«§+/==»;EndpointSuffix=example.net
SharedAccessKeyName=root;SharedAccessKey=«§=»
blob?X-Goog-Signature=«§»&a=b
blob?sv=2020&sig=«§%2B%3D»&se=1
https://ci.example/b?access_token=«plainword»
https://hooks.slack.com/services/«T000/B000/§»
https://discord.com/api/webhooks/«123/§»
Cookie: sessionid=«plainword»; theme=dark; id=«§»
Set-Cookie: sid=«plainword»; Path=/account; HttpOnly
/cart;jsessionid=«§»?a=b
"Authorization":["Basic «dXNlcjpwdw==»"]
Proxy-Authorization: NTLM «TlRMTVNTUAAB»
Authorization: «Zq8hunter2»
curl -H 'X: Bearer «§»' -H 'PRIVATE-TOKEN: «Zq8hunter2»'
  client-key-data: «§==»¶
-----BEGIN RSA PRIVATE KEY-----¶«§¶§¶ab==»¶-----END RSA PRIVATE KEY-----
"-----BEGIN PRIVATE KEY-----\n«§\n§»\n-----END PRIVATE KEY-----\n"
-----BEGIN OPENSSH PRIVATE KEY-----¶«12:00:01 §¶12:00:01»` + " " + `-----END OPENSSH PRIVATE KEY-----
-----BEGIN EC PRIVATE KEY-----¶«§»¶[... cut ...]`

const withoutSecrets = `
failed to get token: connection refused
unexpected token: identifier
SyntaxError: Unexpected token '<', "<!DOCTYPE" is not valid JSON
unexpected token: 'function'
invalid token: expected 3 segments
invalid bearer token
token expired at 2025-03-01T12:00:00Z
expected token == 12345678
token=<nil> password=*** secret=${SECRET} api_key=$API_KEY password=%s pwd={{ .Password }}
password must not be empty
password: must be at least 8 characters
password: required
{"password": ["This field is required."], "old_password": "must be at least 8 characters"}
password base64-encoded, auth=oauth2client
Unrecognized token 'foo123bar': was expecting
{"password": "required", "token": "is not valid", "secret": null}
password authentication failed for user "app"
Access denied for user 'root'@'localhost' (using password: YES)
flag --password is required; --token requires an argument
usage: login --password PASSWORD --token <token> <password> <user>
docker login --password-stdin registry.example
missing fields: ["password", "username"]
secret "webhook-tls" not found
secret: kube-system/bootstrap-token-1a2b3c
secret="kube-system/webhook-tls" secretName: webhook-tls-1
arn:aws:secretsmanager:eu:1:secret:database
Created secret TestSecretVolumeMapping
--- PASS: TestLoginV2Flow (0.02s)
TestPassword: auth_test.go:12: too short
tests/test_auth.py::test_password::test_too_short1
max_tokens=4096 token_count=123456 password_min_length=8 tokenType=IDENTIFIER next_page_token=abcdef123
PWD=/home/runner/work PASSWORD_FILE=/run/secrets/db bypass=true
open /etc/passwd: permission denied
key=value cache key: 0123456789abcdef0123456789abcdef
    password = read_password()
    connect(user=user, password=password, token=self.token)
    token = os.environ["GITHUB_TOKEN"]
Secret:&SecretVolumeSource{SecretName:tls}, AutomountServiceAccountToken:(*bool)(nil)
mscorlib, PublicKeyToken=b77a5c561934e089 org.example:shop-auth:jar:3.5.0-SNAPSHOT:compile TOKEN=[secure]
Authorization: header is missing
Authorization: Bearer token is missing
Cookie: header too large
GetSecret: ResourceNotFoundException
{"password":"Passwords do not match"}
arn:aws:secretsmanager:eu:1:secret:prod/db-AbC123
login(credentials=com.shop.Creds@1a2b3c4d, token=Token@12345678, password=[C@5e2de80c)
TestAuth/token=invalid_signature TestAuth/password_too_short TestAuth/basic_auth/bearer_token_v2
| token | expired |
openssl req -keyout a.key -key b
expect(token).toBe('undefined')
Basic authentication failed
https://example.com:8443/a@b ssh://git@example.com/x docker://alpine:3@sha256:0123456789abcdef
mailto:bob99x@example.com alpine:3a1b2c@sha256:0123456789abcdef
mkdir -p build && docker run -u 1000:1000 -p 3306:3306 mysql
mysql -u root -p app
task-0123456789abcdef0123456789abcdef commit 0123456789abcdef0123456789abcdef01234567
no -----BEGIN PRIVATE KEY----- line before -----END PRIVATE KEY-----
<!-- flakeline:issue key=ABCDEFGH23456789ABCDEFGH23 signatures=0123456789abcdef0123456789abcdef sum=0123456789ab -->`

func linesOf(table string) []string {
	lines := strings.Split(strings.ReplaceAll(table, "§", strings.Repeat("aB3x", 9)), "\n")[1:]
	for i := range lines {
		lines[i] = strings.ReplaceAll(lines[i], "¶", "\n")
	}
	return lines
}

var (
	secret   = regexp.MustCompile(`«[^»]*»`)
	unmarked = strings.NewReplacer("«", "", "»", "")
)

func TestSecretsAreReplaced(t *testing.T) {
	for _, line := range linesOf(withSecrets) {
		if got, want := redact.Text(unmarked.Replace(line)), secret.ReplaceAllString(line, "[REDACTED]"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWordsAboutSecretsStay(t *testing.T) {
	for _, line := range linesOf(withoutSecrets) {
		if got := redact.Text(line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestAnEncodingHidesNoSecret(t *testing.T) {
	asJSON := func(text string) string { encoded, _ := json.Marshal(text); return string(encoded) }
	for _, line := range linesOf(withSecrets) {
		for _, encode := range []func(string) string{asJSON, html.EscapeString, url.PathEscape} {
			if got := redact.Text(encode(unmarked.Replace(line))); !strings.Contains(line, `\\`) && regexp.MustCompile(`plain|Zq8|aB3x|fish`).MatchString(got) {
				t.Errorf("%q", got)
			}
		}
	}
}

func TestNamesKeepTheirIdentity(t *testing.T) {
	key, name := redact.Key("one"), func(secret string) string { return "connect[postgres://app:" + secret + "@db/app]" }
	first := key.Name(name("hunter2"))
	if !regexp.MustCompile(`^connect\[postgres://app:REDACTED_[a-z]{10}@db/app]$`).MatchString(first) || first != key.Name(name("hunter2")) {
		t.Errorf("got %q", first)
	}
	if ci.TestFamily("", first) == ci.TestFamily("", key.Name(name("hunter3"))) || first == redact.Key("two").Name(name("hunter2")) {
		t.Error("another secret or key gave the same mark")
	}
	parent := key.Name("TestDial/password=hunter2")
	if child := key.Name("TestDial/password=hunter2/reads"); child != parent+"/reads" || strings.Contains(parent, "hunter") {
		t.Errorf("%q is no subtest of %q", child, parent)
	}
	one, other := key.Name(name("01234567-89ab-cdef-0123-456789abcdef")), key.Name(name("11234567-89ab-cdef-0123-456789abcdef"))
	if one == other || strings.Contains(one, "456789abcdef") || ci.TestFamily("", one) != ci.TestFamily("", other) {
		t.Errorf("%q and %q are not two names of one family", one, other)
	}
}

func TestRedactingAgainChangesNothing(t *testing.T) {
	lines, random := linesOf(unmarked.Replace(withSecrets)+withoutSecrets), rand.New(rand.NewPCG(1, 2))
	piece := func() string {
		line := lines[random.IntN(len(lines))]
		from := random.IntN(len(line)) * random.IntN(2)
		return line[from : from+1+random.IntN(len(line)-from)]
	}
	for range 20_000 {
		text := piece() + piece() + piece()
		for _, once := range []string{redact.Text(text), redact.Key("k").Name(text)} {
			if twice := redact.Text(once); twice != once {
				t.Fatalf("%q became %q, and then %q", text, once, twice)
			}
		}
	}
}

// BenchmarkText has an ordinary log, and texts that are all clues. Their speed must not fall with their size.
func BenchmarkText(b *testing.B) {
	const log = "I0301 12:00:00.123456 1 cart.go:31] waiting for the cart service to be ready\n\tat shop.CartTest.lowersTotal(CartTest.java:40)\n"
	for name, unit := range map[string]string{"log": log, "keys": "token:(", "quotes": `pwd='$(\`, "addresses": "://a:", "users": "a:@a", "flags": "mysql -p x -u ", "pairs": "auth=(", "subtests": "TestA/key/", "elements": "<token>", "pem": "-----BEGIN PRIVATE KEY-----", "prefixes": "eyJ-"} {
		for size, bytes := range map[string]int{"64k": 64 << 10, "1M": 1 << 20} {
			b.Run(name+"-"+size, func(b *testing.B) {
				text := strings.Repeat(unit, bytes/len(unit))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					redact.Text(text)
				}
			})
		}
	}
}
