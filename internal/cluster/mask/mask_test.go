package mask

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func masked(s string) string {
	var t Text
	t.Append(s)
	return t.String()
}

func TestMasksWhatVaries(t *testing.T) {
	for in, want := range map[string]string{
		"at 2031-04-05T06:07:08.123456Z it broke":                    "at <time> it broke",
		"at 2031-04-05 06:07:08.1 +0200 CET m=+3.25 it broke":        "at <time> it broke",
		"at 2031-04-05 06:07:08 +0000 UTC it broke":                  "at <time> it broke",
		"since Tue, 05 Apr 2031 06:07:08 GMT":                        "since <time>",
		"since Apr  5 06:07:08.120: no":                              "since <time>: no",
		"@ 04/05/31 06:07:08.5":                                      "@ <time>",
		"06:07:08 GET failed":                                        "<time> GET failed",
		"took 1h2m3.5s, 250ms, 3µs or 10 seconds":                    "took <duration> or <duration>",
		"used 512MiB of 2 GB":                                        "used <size> of <size>",
		"dial tcp 10.1.2.3:8443: refused":                            "dial tcp <ip>: refused",
		"dial [fd00::1:2]:53 or fe80::a or [::1]:80":                 "dial <ip> or <ip> or <ip>",
		"link 02:42:ac:11:00:02 down":                                "link <ip> down",
		"localhost:40123":                                            "localhost:<n>",
		"pointer 0xc000123abc":                                       "pointer <addr>",
		"uid 123e4567-e89b-42d3-a456-426614174000 gone":              "uid <id> gone",
		"commit 9fceb02 or deadbeefcafe":                             "commit <id> or <id>",
		"Widget@1b6d3586":                                            "Widget@<id>",
		"pod web-7d9f8b6c5d-x2lqz in e2e-tests-bcdfg":                "pod web-<id> in e2e-tests-<id>",
		"namespace volume-4821":                                      "namespace volume-<n>",
		"goroutine 187 [select]":                                     "goroutine <n> [select]",
		"got [1, -2, 3.5e-07] want [4]":                              "got [<n>] want [<n>]",
		"open /tmp/TestSave123456/001/a.db: locked":                  "open <tmp>/a.db: locked",
		"open /tmp/tmpqwzrty: locked":                                "open <tmp>: locked",
		"open /var/folders/zz/k_9x/T/build1/a.db":                    "open <tmp>/a.db",
		`open C:\Users\ci\AppData\Local\Temp\go-build1\a.exe`:        "open <tmp>/a.exe",
		"read /home/runner/work/app/config.yaml":                     "read <path>/config.yaml",
		"see store.go:120:7":                                         "see store.go:<n>",
		"com.example.db.Pool$ClosedException: closed":                "ClosedException: closed",
		"a\tb \u00a0c\\nd\x00e":                                      "a b c d e",
		"the operator was dur...ing/half-a-word and then it stopped": "the operator was … and then it stopped",
		"order XZ1234 is late":                                       "order XZ<n> is late",
		"found 404 rows":                                             "found <n> rows",
	} {
		if diff := cmp.Diff(want, masked(in)); diff != "" {
			t.Errorf("%q: %s", in, diff)
		}
	}
}

func TestKeepsWhatTellsCausesApart(t *testing.T) {
	for _, in := range []string{
		"exit status 137", "exited with code 2", "[Errno 28] No space left", "signal 11", "exit status 0xc0000005",
		"HTTP 503", "got 404 Not Found", "want 200, got 502", `{"statusCode": 429}`, "the server responded with 500",
		"error C1060", "error[E0308]", "ECONNRESET", "x509: bad certificate", "int64 is not float32", "apps/v1beta2 on linux-amd64",
		"GET /api/v1/namespaces/default/pods", "Base64Encoder", "serve-https", "std::vector", "añadir 数据",
	} {
		if got := masked(in); got != in {
			t.Errorf("%q became %q", in, got)
		}
	}
}

func TestKeepValuesLeavesValuesForTitles(t *testing.T) {
	text := Text{KeepValues: true}
	text.Append("after 45.001s, 3 of 12 replicas on node-10-2 had 1048576 bytes")
	if diff := cmp.Diff("after 45s, 3 of 12 replicas on node-10-2 had 1048576 bytes", text.String()); diff != "" {
		t.Error(diff)
	}
}

func TestClipKeepsBothEnds(t *testing.T) {
	var text Text
	text.Append("first 1s then a long run 10.0.0.1 of words that nobody reads and 0xabc last")
	text.Clip(16, 9)
	if diff := cmp.Diff("first <duration> then a … <addr> last", text.String()); diff != "" {
		t.Error(diff)
	}
}

func FuzzEachHoleHasAKind(f *testing.F) {
	for _, seed := range []string{"1.2.3.4:5 \x01 Jan 3", "[::", "a...b 1µ", "1e+", `C:\`, "x$AError", "10:00:00 +"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var text Text
		text.Append(s)
		text.Clip(20, 10)
		if holes := bytes.Count(text.Bytes, []byte{Hole}); holes != len(text.Kinds) {
			t.Errorf("%q has %d holes and %d kinds", s, holes, len(text.Kinds))
		}
	})
}
