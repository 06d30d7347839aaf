package excerpt_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/cluster/excerpt"
)

type failure struct {
	text string
	// says is in a line of the excerpt, and noise is in none, nor in a frame.
	says, noise string
	innermost   string
}

var failures = map[string]failure{
	"a Java stack": {text: `java.lang.IllegalStateException: the till is closed
	at org.junit.Assert.fail(Assert.java:89)
	at com.shop.Till.open(Till.java:40)
	at com.shop.TillTest.opens(TillTest.java:12)
	at java.base/jdk.internal.reflect.NativeMethodAccessorImpl.invoke0(Native Method)`, says: "the till is closed", noise: "Assert", innermost: "open"},
	"a Python traceback": {text: `Traceback (most recent call last):
  File "/usr/lib/python3.11/unittest/case.py", line 57, in testPartExecutor
    yield
  File "/src/tests/test_till.py", line 9, in test_opens
    till.open()
  File "/src/shop/till.py", line 40, in open
    raise KeyError("drawer")
KeyError: 'drawer'`, says: "KeyError: 'drawer'", noise: "testPartExecutor", innermost: "open"},
	"pytest": {text: `    def test_opens():
>       assert till.total() == 3
E       assert 4 == 3

tests/test_till.py:9: AssertionError
----------------------------- Captured stdout call -----------------------------
warming the drawer`, says: "assert 4 == 3", noise: "warming", innermost: ""},
	"a Go panic": {text: `panic: assignment to entry in nil map [recovered]

goroutine 7 [running]:
testing.tRunner.func1.2({0x1, 0x2})
	/usr/local/go/src/testing/testing.go:1632 +0x230
example.com/shop.(*Till).Open(0xc000010000)
	/src/shop/till.go:40 +0x2c
example.com/shop.TestOpens(0xc000007a00)
	/src/shop/till_test.go:12 +0x19`, says: "assignment to entry in nil map", noise: "tRunner", innermost: "Open"},
	"testify": {text: `    till_test.go:12:
        	Error Trace:	/src/shop/till_test.go:12
        	Error:      	Received unexpected error:
        	            	the till is closed
        	Test:       	TestOpens`, says: "the till is closed", noise: "Error Trace", innermost: ""},
	"Ginkgo": {text: `STEP: warming the drawer @ 03/20/25 12:00:00.1
[FAILED] the till is closed
In [It] at: /src/shop/e2e/till.go:40 @ 03/20/25 12:00:01.2`, says: "the till is closed", noise: "warming", innermost: ""},
	"colours": {text: "\x1b[31mError: the till is closed\x1b[0m", says: "Error: the till is closed", noise: "31m", innermost: ""},
}

func TestTheExcerptIsTheMessageAndTheProjectsOwnFrames(t *testing.T) {
	for name, c := range failures {
		var r excerpt.Reader
		r.Read("TestOpens", c.text)
		var all []string
		for _, line := range r.Lines {
			all = append(all, line.Text)
		}
		says := strings.Contains(strings.Join(all, " "), c.says)
		for _, frame := range r.Frames {
			all = append(all, frame.Scope, frame.Func)
		}
		if !says || strings.Contains(strings.Join(all, " "), c.noise) || c.innermost != "" && (len(r.Frames) == 0 || !strings.HasSuffix(r.Frames[0].Func, c.innermost)) {
			t.Errorf("%s: got %+v", name, r.Excerpt)
		}
	}
}

func TestAReaderKeepsNothingOfTheFailureBefore(t *testing.T) {
	for _, whole := range []bool{false, true} {
		for before, first := range failures {
			for name, second := range failures {
				used, fresh := excerpt.Reader{Whole: whole}, excerpt.Reader{Whole: whole}
				used.Read("TestCloses", first.text)
				used.Read("TestOpens", second.text)
				fresh.Read("TestOpens", second.text)
				if !slices.Equal(used.Lines, fresh.Lines) || !slices.Equal(used.Frames, fresh.Frames) || used.Statement != fresh.Statement || used.Unordered != fresh.Unordered {
					t.Errorf("%s after %s: got %+v, want %+v", name, before, used.Excerpt, fresh.Excerpt)
				}
			}
		}
	}
}

func TestBothEndsOfAGiantTextAreRead(t *testing.T) {
	var r excerpt.Reader
	r.Read("TestOpens", strings.Repeat("waiting\n", 1<<20)+failures["a Python traceback"].text)
	if !slices.ContainsFunc(r.Lines, func(line excerpt.Line) bool { return strings.Contains(line.Text, "KeyError") }) {
		t.Errorf("got %+v", r.Excerpt)
	}
}
