package cluster

import (
	"fmt"
	"strings"
	"testing"
)

type failure struct{ test, text string }

func javaFailure(test, header string, frames ...string) failure {
	class, method, _ := strings.Cut(test, " ")
	for _, frame := range append(frames, class+"."+method) {
		header += "\n\tat com.example." + frame + "(Some.java:1)"
	}
	return failure{"com.example." + test, header}
}

func pytestFailure(raised string) string {
	return "    def test_read(kind):\n>       read(kind)\nE       " + raised + "\n\ntests/test_io.py:9: Error"
}

func TestWhatJoins(t *testing.T) {
	for name, c := range map[string]struct {
		a, b   failure
		reason string
	}{
		"one error in two packages": {
			failure{"api TestList", "list_test.go:20: starting the registry: webhook certificate has expired"},
			failure{"cli TestPush", "push_test.go:71: starting the registry: webhook certificate has expired"}, "same error"},
		"a full disk hits any file": {
			failure{"TestA", "Error: ENOSPC: no space left on device, copyfile 'bundle'"},
			failure{"TestB", "Error: ENOSPC: no space left on device, mkdir 'cache'"}, "same error"},
		"one function, other values": {
			javaFailure("CartTest adds", "java.lang.IllegalStateException: unknown currency 'zloty'", "Rates.find", "Cart.total"),
			javaFailure("InvoiceTest prints", "java.lang.IllegalStateException: unknown currency 'franc'", "Rates.find", "Cart.total"), "same function"},
		"one test, one sentence, other details": {
			failure{"audit", "The following volumes were left attached: disk/alpha zone/north"},
			failure{"audit", "The following volumes were left attached: share/omega rack/seven owner/backup"}, "same test"},
		"one statement, other output": {
			failure{"TestA", "a_test.go:3: the ledger replica is not in sync:\n" + chatter(0)},
			failure{"TestA", "a_test.go:3: the ledger replica is not in sync:\n" + chatter(100)}, "same test"},
		"parameters of one test": {
			failure{"tests.test_io test_read[csv]", "assert 1 == 2"}, failure{"tests.test_io test_read[json]", "assert 3 == 2"}, "same test"},
		"rows of one table": {
			failure{"pkg TestSum/empty", "sum_test.go:9: got 1, want 0"}, failure{"pkg TestSum/many", "sum_test.go:9: got 7, want 6"}, "same lines"},
		"one statement of a test, other parameters": {
			failure{"tests.test_io test_read[csv]", pytestFailure("ValueError: the header row is absent")},
			failure{"tests.test_io test_read[json]", pytestFailure("TypeError: bytes have no attribute named keys")}, "same test"},
		"one test of two implementations": {
			javaFailure("MemoryStoreTest keepsOrder", "java.lang.AssertionError: expected:<3> but was:<2>"),
			javaFailure("DiskStoreTest keepsOrder", "java.lang.AssertionError: expected:<3> but was:<0>"), "same name"},
		"like tests of one class": {
			javaFailure("DateTest parsesLeapYear", "java.lang.AssertionError: expected:<29> but was:<28>"),
			javaFailure("DateTest printsLeapYear", "java.lang.AssertionError: expected:<29> but was:<1>"), "related test"},
	} {
		index := NewIndex()
		first, second := index.Place(Sign(c.a.test, c.a.text)), index.Place(Sign(c.b.test, c.b.text))
		if first.Leader != second.Leader || !strings.Contains(second.Reason, c.reason) {
			t.Errorf("%s: %q", name, second.Reason)
		}
	}
}

func TestWhatStaysApart(t *testing.T) {
	const request = "client_test.go:8: fetching the signed release manifest from the upstream mirror: "
	for name, c := range map[string][2]failure{
		"HTTP statuses": {{"TestA", request + "status 404"}, {"TestA", request + "status 503"}},
		"errnos":        {{"TestA", request + "connect: connection refused"}, {"TestA", request + "open: permission denied"}},
		"errno names":   {{"TestA", request + "ECONNRESET"}, {"TestA", request + "EMFILE"}},
		"root causes":   {{"TestA", request + "signature was revoked"}, {"TestA", request + "mirror quota is exhausted"}},
		"one wrapper": {
			{"TestA", "Expected success, but got an error: widget 'left' is locked"}, {"TestA", "Expected success, but got an error: widget revision was pruned early"}},
		"exit statuses": {{"TestA", "exit status 1"}, {"TestA", "exit status 137"}},
		"one verb":      {{"TestA", "could not create the storage bucket policy"}, {"TestB", "could not delete the storage bucket policy"}},
		"two faults":    {{"TestA", "a_test.go:3: checksum mismatch in block"}, {"TestA", "a_test.go:9: leader election was lost"}},
		"two nil pointers": {
			javaFailure("CartTest adds", "java.lang.NullPointerException", "Cart.add"), javaFailure("MailTest sends", "java.lang.NullPointerException", "Mail.send")},
		"two nil pointers in one test": {
			javaFailure("CartTest adds", "java.lang.NullPointerException", "Cart.add"), javaFailure("CartTest adds", "java.lang.NullPointerException", "Tax.rate")},
		"unlike tests of one class": {
			javaFailure("DateTest parsesLeapYear", "java.lang.AssertionError: expected:<29> but was:<28>"),
			javaFailure("DateTest knowsZones", "java.lang.AssertionError: expected:<2> but was:<1>")},
		"hooks of two classes": {
			javaFailure("CartTest tearDown", "java.lang.NullPointerException"), javaFailure("MailTest tearDown", "java.lang.NullPointerException")},
		"two exceptions in one test": {
			javaFailure("CartTest adds", "java.io.IOException: disk quota was exceeded"), javaFailure("CartTest adds", "java.lang.ArithmeticException: division by zero")},
		"one sentence at two distant lines": {
			{"TestA", "a_test.go:30: the north shelf holds stale pears and plums"}, {"TestA", "a_test.go:400: the north shelf holds stale pears and plums again"}},
		"waits of two specs in one helper": {
			{"Cart fills", "[FAILED] Timed out after 5s.\nToo few pears are ripe\nExpected\n<int>: 1\nto equal\n<int>: 2\nIn [It] at: /e2e/util.go:7"},
			{"Mail leaves", "[FAILED] Timed out after 5s.\nToo few pears are ripe\nExpected\n<int>: 1\nto equal\n<int>: 2\nIn [It] at: /e2e/util.go:7"}},
		"time-outs of subtests": {
			{"TestE2E/upgrade", "e2e_test.go:5: timed out waiting for the condition"}, {"TestE2E/network", "e2e_test.go:5: timed out waiting for the condition"}},
	} {
		index := NewIndex()
		if index.Place(Sign(c[0].test, c[0].text)).Leader == index.Place(Sign(c[1].test, c[1].text)).Leader {
			t.Errorf("%s share a cluster", name)
		}
	}
}

func TestGenericTextNeverJoinsUnrelatedTests(t *testing.T) {
	tests := []string{
		"pkg TestUserCreate", "pkg TestUserDelete", "lib TestUserCreate", "com.example.AllTest reads", "com.example.AllTest writes",
		"e2e Pods should start", "e2e Pods should stop", "unit Overall", "lint Overall", "suite case1", "suite case2",
	}
	for _, text := range genericTexts {
		index, leaders := NewIndex(), map[Hash]string{}
		for _, test := range tests {
			leader := index.Place(Sign(test, text)).Leader
			if other, taken := leaders[leader]; taken {
				t.Errorf("%q joins %q and %q", text, test, other)
			}
			leaders[leader] = test
		}
	}
}

// word returns a made-up word for each number, which no mask takes for noise.
func word(n int) string {
	const consonants, vowels = "gklmnprstvz", "aeiou"
	var w []byte
	for ; len(w) < 6 || n > 0; n /= len(consonants) * len(vowels) {
		w = append(w, consonants[n%len(consonants)], vowels[n/len(consonants)%len(vowels)])
	}
	return string(w)
}

func chatter(first int) (text string) {
	for n := range 45 {
		text += word(first+n) + [...]string{" ", "\n"}[n%15/14]
	}
	return text
}

func TestSmallStepsDoNotChain(t *testing.T) {
	const length, steps = 20, 200
	index, sizes := NewIndex(), map[Hash]int{}
	for step := range steps {
		words := make([]string, length)
		for i := range words {
			words[i] = word(step + i)
		}
		sizes[index.Place(Sign("TestDrift", strings.Join(words, " "))).Leader]++
	}
	for _, size := range sizes {
		if size >= length {
			t.Errorf("a cluster has %d texts, so its first and last share no word", size)
		}
	}
	if len(sizes) > steps/2 {
		t.Errorf("%d clusters: neighbours do not join, so chaining was not put to the test", len(sizes))
	}
}

func TestAFloodOfVariantsDoesNotHideAnOlderCause(t *testing.T) {
	index := NewIndex()
	old := index.Place(Sign("audit", "The ledger totals have drifted apart for account/north"))
	leaders := map[Hash]bool{}
	for n := range 500 {
		leaders[index.Place(Sign("audit", fmt.Sprintf("The following volumes were left attached: disk/%s", word(n)))).Leader] = true
	}
	if len(leaders) != 1 {
		t.Errorf("the variants are in %d clusters", len(leaders))
	}
	if again := index.Place(Sign("audit", "The ledger totals have drifted apart for branch/south")); again.Leader != old.Leader {
		t.Errorf("the older cause was not found: %s", again.Reason)
	}
}

func TestRestoreKeepsAStoredLeaderThatPlaceWouldNotChoose(t *testing.T) {
	a, b := Sign("TestA", "checksum mismatch in block"), Sign("TestB", "leader election was lost")
	index := NewIndex()
	index.Restore(a, a.Hash)
	index.Restore(b, a.Hash)
	if got, known := index.Find(b.Hash); !known || got.Leader != a.Hash {
		t.Errorf("known %v, leader %v", known, got.Leader)
	}
}

func TestOneShortSpecificErrorIsOneClusterWhereverItIsReported(t *testing.T) {
	index := NewIndex()
	first := index.Place(Sign("Pods restart", "fail [test/e2e/pods.go:41]: etcdserver: request timed out"))
	second := index.Place(Sign("Routes wake", "fail [test/e2e/routes.go:90]: etcdserver: request timed out"))
	if first.Leader != second.Leader {
		t.Errorf("they are apart: %s", second.Reason)
	}
}
