package cluster

import (
	"slices"
	"testing"
)

func TestBareTextHasNoPlaceAndNoContent(t *testing.T) {
	for text, bare := range map[string]bool{
		"":              true,
		"exit status 1": true,
		"error during ./hack/e2e.sh: exit status 1":  true,
		"Command failed: npm run e2e":                true,
		"Le processus s'est terminé avec le code 2.": true,
		"Процесс завершился с кодом 1.":              true,
		"signal: killed":                                   true,
		"Process completed with exit code 1.":              true,
		"./smoke.sh exited with error code 2":              true,
		"Der Prozess wurde mit Exitcode 1 beendet.":        true,
		"make: *** [Makefile:12: test] Error 2":            true,
		"timed out waiting for the condition":              true,
		"AssertionError: assert False":                     true,
		"tax = 20, want 10":                                false,
		"f() missing 1 required argument":                  false,
		"got 3, want 4":                                    false,
		"returned status 500, want 200":                    false,
		"Warenkorb leer":                                   false,
		"e2e_test.go:20: exit status 1":                    false,
		"thread 'x' panicked at src/lib.rs:10:5":           false,
		"exit status 1: cannot open the ledger":            false,
		"AssertionError\n\tat shop.Till.open(Till.java:1)": false,
	} {
		if got := SymptomOf("e2e smoke", text); got.Bare != bare {
			t.Errorf("%q: got %+v", text, got)
		}
	}
	if !SymptomOf("unit Overall", "3 failing\nmake: *** [test] Error 1").Bare {
		t.Error("a count in a build's log is no content")
	}
}

func TestSpecificTextNamesACauseInAnyTest(t *testing.T) {
	for text, specific := range map[string]bool{
		"ConnectionError: ledger broker dropped the heartbeat channel":             true,
		"the mirror eu-west refused the image":                                     true,
		"IllegalStateException\n\tat shop.Broker.ask(Broker.java:3)":               true,
		"Timeout of 2000ms exceeded. Ensure that the promise resolves.":            false,
		"Das Zeitlimit für den Vorgang wurde überschritten.":                       false,
		"操作がタイムアウトしました。":                                                           false,
		"System.NullReferenceException: Der Objektverweis wurde nicht festgelegt.": false,
		"TimeoutException: no answer\n\tat shop.Waits.until(Waits.java:3)":         false,
	} {
		if got := SymptomOf("shop.CartTest adds", text); got.Specific != specific {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestASymptomKeepsValuesAndMasksWhatIsIncidental(t *testing.T) {
	for _, test := range []struct {
		a, b string
		same bool
	}{
		{"got 99 of 100", "got 0 of 100", false},
		{"got 1249999999 cents", "got 1100000000 cents", false},
		{`body {"count":3000}`, `body {"count":3001}`, false},
		{"got {Total:1500}", "got {Total:2500}", false},
		{"cannot bind :8080 for http://db:5432", "cannot bind :9090 for http://db:5433", true},
		{"Error: no\n> 4 | expect(a).toBe(true)\n at x (a.test.js:4:2)", "Error: no\n>  9 | expect(b).toBe(true)\n at x (a.test.js:9:2)", false},
		{"Error: no\n> 4 | expect(a).toBe(true)\n at x (a.test.js:4:2)", "Error: no\n>  9 | expect(a).toBe(true)\n at x (a.test.js:9:2)", true},
		{"Error: no\n 3| let a\n 4| expect(a)\n  | ^", "Error: no\n 8| let b\n 9| expect(a)\n  | ^", true},
		{"Error: no\n 3| let a\n 4| expect(a)\n  | ^", "Error: no\n 3| let a\n 4| expect(b)\n  | ^", false},
		{"thread 'adds' (3469) panicked at a.rs:1:2", "thread 'adds' (12) panicked at a.rs:1:2", true},
		{"wrote 3MB", "wrote 4MB", false},
		{"no answer from localhost:34001", "no answer from localhost:40112", true},
		{"pid 12 of worker-3 lost port 8080", "pid 4711 of worker-17 lost port 80", true},
		{"stale at 1709230586.6 after 3.2s", "stale at 1709299001.9 after 31ms", true},
		{"panicked at src/lib.rs:10:5", "panicked at src/lib.rs:212:17", true},
		{"Fehler in Cart.cs:Zeile 41", "Fehler in Cart.cs:Zeile 7", true},
		{"no key in /home/a/work/x/cart.php on line 41", "no key in /builds/b/c/cart.php on line 7", true},
		{"TimeoutException: stuck\n\"main\" prio=5 tid=1\n at shop.A.a(A.java:1)", "TimeoutException: stuck\n\"pool\" prio=9 tid=2\n at shop.B.b(B.java:1)", true},
	} {
		a, b := SymptomOf("shop.CartTest adds", test.a), SymptomOf("shop.CartTest adds", test.b)
		if same := slices.Equal(a.Text, b.Text) && slices.Equal(a.Place, b.Place); same != test.same || same != (a.Hash == b.Hash) {
			t.Errorf("got %+v and %+v", a, b)
		}
	}
}

func FuzzSymptom(f *testing.F) {
	f.Add("TestX", "a_test.go:3: got -\x02 1.2.3, want \xff- 5")
	f.Fuzz(func(t *testing.T, test, text string) {
		if got := SymptomOf(test, text); len(got.Text) > maxTokens || got.Hash != SymptomOf(test, text).Hash {
			t.Errorf("got %+v", got)
		}
	})
}
