package pasted_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/lists"
)

var shopTests = [][2]string{
	1:  {"tests.test_cart", "test_adds"},
	2:  {"tests.test_cart.TestVouchers", "test_adds"},
	3:  {"tests.test_till", "test_rounds[1.5-up]"},
	4:  {"tests.test_till", "test_rounds[1-5-up]"},
	5:  {"example.com/shop/till", "TestOpens"},
	6:  {"example.com/shop/till", "TestOpens/with_key_v1.2"},
	7:  {"example.com/shop/till", "TestOpens/0"},
	8:  {"com.shop.CartTest", "pays"},
	9:  {"com.shop.TillTest", "pays()"},
	10: {"com.shop", "CartTest"},
	11: {"Cart totals adds the tax", "Cart totals adds the tax"},
	12: {"Shop Suite", "[It] [sig-shelf] Shelves [Driver: oak] should hold a crate [Slow]"},
	13: {"Shop Suite", "[It] [sig-shelf] Shelves [Driver: pine] should hold a crate [Slow]"},
	14: {"shop", "ledger::tests::balances"},
	15: {"", "test_weighs (shop.tests.ScaleTest)"},
	16: {"Shop.Tests", "Shop.Tests.ScaleTests.Tares(grams: 5)"},
	17: {"pytest", "tests/test_shelf.py::TestShelf::test_holds"},
	18: {"shop", "timeout"},
}

func shopNames() *pasted.Names {
	var tests []pasted.Test
	for id, test := range shopTests {
		tests = append(tests, pasted.Test{ID: int32(id), Suite: strings.ToLower(test[0]), Name: strings.ToLower(test[1]), Shown: test[1]})
	}
	return pasted.NewNames(tests)
}

// described marks an inexact mention with ?, one that only leads with +, and one in the midst of other text with *.
func described(mentions []pasted.Mention) string {
	return strings.Join(lists.Map(mentions, func(m pasted.Mention) string {
		switch {
		case !m.Exact:
			return fmt.Sprint(m.Test, "?")
		case m.Alone:
			return fmt.Sprint(m.Test)
		case m.Leads:
			return fmt.Sprint(m.Test, "+")
		}
		return fmt.Sprint(m.Test, "*")
	}), " ")
}

func TestNamesAsToolsPrintThem(t *testing.T) {
	names := shopNames()
	for text, want := range map[string]string{
		"tests/test_cart.py::test_adds":                              "1",
		`api\tests\test_cart.py::test_adds`:                          "1",
		"tests/test_cart.py::TestVouchers::test_adds PASSED [ 50%]":  "2",
		"FAILED tests/test_cart.py::test_adds - TypeError: disc...":  "1+",
		"[gw0] [ 12%] ERROR tests/test_till.py::test_rounds[1.5-up]": "3",
		"tests/test_till.py::test_rounds":                            "3? 4?",
		"tests/test_till.py::test_rounds[9-down]":                    "3? 4?",
		"tests/test_door.py::test_adds":                              "1? 2?",
		"______ TestVouchers.test_adds ______":                       "2",
		"tests.test_shelf.TestShelf.test_holds":                      "17",

		"--- FAIL: TestOpens (0.03s)":                   "5",
		"    --- FAIL: TestOpens/with_key_v1.2 (0.00s)": "6",
		"--- FAIL: TestOpens/unheard_of (0.00s)":        "5?",
		"=== FAIL: till TestOpens/0 (0.00s)":            "7",

		"com.shop.CartTest#pays":                                             "8",
		"TillTest > pays() FAILED":                                           "9",
		"CartTest > pays FAILED":                                             "8",
		"[ERROR]   CartTest.pays:42 expected: <1> but":                       "8+",
		"[ERROR] pays(com.shop.CartTest)  Time elapsed: 0.1 s  <<< FAILURE!": "8",

		"  ● Cart › totals › adds the tax":                                   "11",
		"FAIL src/cart.test.ts > Cart > totals > adds the tax":               "11",
		"[FAIL] [sig-shelf] Shelves [Driver: pine] [It] should hold a crate": "13",
		"Shelves should hold a crate":                                        "12 13",
		"test ledger::tests::balances ... FAILED":                            "14",
		"FAIL: test_weighs (shop.tests.ScaleTest.test_weighs)":               "15",
		"FAIL: test_adds (tests.test_cart.TestVouchers)":                     "2",
		"  Failed Shop.Tests.ScaleTests.Tares(grams: 5) [12 ms]":             "16",

		"Error: timeout": "", "at com.shop.pays.Util.wait(Util.java:3)": "", "who pays for the timeout": "", "✕ timeout (5 ms)": "18",
	} {
		if got := described(names.In(text)); got != want {
			t.Errorf("%s names %q, want %q", text, got, want)
		}
	}
}

func TestALogNamesItsFailedTestsFirstAndNoneThatPassed(t *testing.T) {
	log := "building\n=== RUN   TestOpens\nsee tests/test_shelf.py::TestShelf::test_holds\n--- PASS: TestOpens (0.01s)\nx tests/test_cart.py::test_adds FAILED\nthe end"
	for _, text := range []string{log, strings.ReplaceAll(log, "\n", "\r\n")} {
		if got := described(shopNames().In(text)); got != "1* 17*" {
			t.Errorf("%q names %q", text, got)
		}
	}
}

func TestAFragmentIsWordsInARow(t *testing.T) {
	for text, want := range map[string]string{
		"✕ adds the tax (5 ms)": "11", "ERROR tests/test_cart.py - ImportError": "1 2", "tests/test_cart.py::TestVouchers": "2",
		"Shelves should hold a cr...": "12 13", "the adds tax": "", "FAILED": "", "shop": "",
	} {
		var got []string
		fragment, is := pasted.FragmentOf(text)
		for id, test := range shopTests {
			if is && fragment.In(strings.ToLower(test[0]), strings.ToLower(test[1])) {
				got = append(got, fmt.Sprint(id))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is in %v, want %q", text, got, want)
		}
	}
}

func TestHasWord(t *testing.T) {
	for text, want := range map[string]bool{"Tor": true, "history of tor.": true, "TestTorProxy": true, "test_tor": true, "history": false, "Torn": false, "": false} {
		if got := pasted.HasWord(text, "tor"); got != want {
			t.Errorf("%q has the word tor: %t", text, got)
		}
	}
}

func FuzzAnyTextIsRead(f *testing.F) {
	for _, seed := range []string{"", "…", "[", ".py", "a.py", "\xff_", "[… 1 bytes left out]", "ERROR [a] ...", "https://", "x.y/%zz", "İ tor", "__", "a..."} {
		f.Add(seed)
	}
	names := shopNames()
	f.Fuzz(func(t *testing.T, text string) {
		names.In(text)
		pasted.NewNames([]pasted.Test{{Name: text, Suite: text}}).In(text)
		pasted.FragmentOf(text)
		pasted.AddressIn(text)
		pasted.HasWord(text, text[len(text)/2:])
		pasted.Phrase(text)
		own := []pasted.Failure{pasted.NewFailure(1, "TestPear", text, text)}
		pasted.Compare(pasted.NewText("before "+text+" after"), own, text)
		if strings.ContainsAny(text, "abc") && len(text) < 1000 && !strings.Contains(text, "left out") {
			if matches := pasted.Compare(pasted.NewText(text), own, text); len(matches) != 1 || matches[0].Grade != pasted.Whole {
				t.Errorf("%q matches itself as %+v", text, matches)
			}
		}
	})
}
