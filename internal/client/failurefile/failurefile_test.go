package failurefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

// readAll returns each row as "line|test|text|cause", by way of the workers.
func readAll(r io.Reader) (rows []string, err error) {
	err = Map(r,
		func() func(*Row) string {
			return func(row *Row) string { return fmt.Sprint(row.Line, "|", row.Test, "|", row.Text, "|", row.Cause) }
		},
		func(_ *Row, result *string) error {
			rows = append(rows, *result)
			return nil
		})
	return rows, err
}

func TestLayoutsAndKeys(t *testing.T) {
	for in, want := range map[string][]string{
		"":       nil,
		" [ ]\n": nil,
		`{"test":"a","text":"x"}` + "\r\n\r\n" + `{"text":"y","test":"b"}`:        {"1|a|x|", "3|b|y|"},
		`{"started":"17","build":"gs://b/1","name":"a","failure_text":"x"}`:       {"1|a|x|"},
		`{"test":"a","name":"b","text":"x","failure_text":"y"}`:                   {"1|a|x|"},
		`{"Test":"a","TEXT":null,"cause":12}` + "\n" + `{"test":"b","text":NaN}`:  {"1|a||12", "2|b||"},
		`{"test":"a","more":{"text":["}\"",1]},"n":-1.5e3,"ok":true,"text":"x"}`:  {"1|a|x|"},
		`[{"test":"a","text":"}"},{"test":"b"}]`:                                  {"1|a|}|", "1|b||"},
		"[\n {\n  \"test\": \"a\",\n  \"x\": [\n1]\n },\n {\"test\": \"b\"}\n]\n": {"2|a||", "7|b||"},
		"{\n  \"test\": \"a\"\n}\n{\n  \"test\": \"b\"\n}\n":                      {"1|a||", "4|b||"},
		"{\"test\":\"a\"},\n\ufeff{\"test\":\"b\"},\n":                            {"1|a||", "2|b||"},
		`{"test":"\u00e9\ud83d\ude00\ud83d","text":"a\\\n\t\"\/\\"}`:              {"1|é😀\ufffd|a\\\n\t\"/\\|"},
	} {
		if !Detect([]byte(in)) {
			t.Errorf("%q is not detected", in)
		}
		got, err := readAll(iotest.OneByteReader(strings.NewReader(in)))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: %v %s", in, err, diff)
		}
	}
}

func TestFaultsNameTheirLineAndKeepEarlierRows(t *testing.T) {
	const good = `{"test":"a","text":"x"}` + "\n"
	for in, want := range map[string]string{
		good + "oops\n" + good:                      `line 2: expected a JSON object, found "oops"`,
		good + `{"test":"a","text":"x` + "\ny\"}":   "line 2: a string is not closed",
		good + `{"test":"a"` + "\n" + good:          "line 2: the object ends early",
		good + `{'test':'a'}`:                       "line 2: expected a key in double quotes",
		good + `{"test":"a","text":["x"]}`:          `line 2: "text" must be a string, not ["x"]`,
		good + `{"test":"a","n":None}`:              "line 2: expected a value",
		good + `{"text":"C:\dir"}`:                  `line 2: a string has the unknown escape \d`,
		good + "\n" + `{"title":"a","message":"x"}`: "line 3: the object has none of the keys",
		"[" + good: "line 2: the array is not closed",
		"[" + good + `,{"test":"b"` + "\n" + `"x":1}]`: "line 3: expected a comma",
	} {
		rows, err := readAll(strings.NewReader(in))
		if err == nil || !strings.HasPrefix(err.Error(), want) || len(rows) != 1 {
			t.Errorf("%q: %d rows, error %v; want 1 and %s", in, len(rows), err, want)
		}
	}
}

func TestAnErrorOfTheReaderOrOfEmitIsReturned(t *testing.T) {
	broken := errors.New("broken")
	rows, err := readAll(io.MultiReader(strings.NewReader(`{"test":"a"}`+"\n"+`{"te`), iotest.ErrReader(broken)))
	if !errors.Is(err, broken) || len(rows) != 1 {
		t.Errorf("%d rows, error %v", len(rows), err)
	}
	many := strings.NewReader(strings.Repeat(`{"test":"a"}`+"\n", 500_000))
	err = Map(many, func() func(*Row) int { return func(*Row) int { return 0 } }, func(*Row, *int) error { return broken })
	if !errors.Is(err, broken) {
		t.Errorf("error %v", err)
	}
}

func TestAgreesWithEncodingJSONAcrossBlocks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{`\`, `"`, "\n", "{", "}", "]", "<", "é", "😀", "\x00", "plain words "}
	var lines, want []string
	for i := range 3000 {
		var text strings.Builder
		length := rng.IntN(200)
		if i%1000 == 0 {
			length = blockSize // longer than a block, also as the first row
		}
		for range length {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		line, err := json.Marshal(map[string]string{"test": fmt.Sprint(i), "text": text.String()})
		if err != nil {
			t.Fatal(err)
		}
		lines, want = append(lines, string(line)), append(want, fmt.Sprint(i+1, "|", i, "|", text.String(), "|"))
	}
	for name, in := range map[string]string{"lines": strings.Join(lines, "\n"), "array": "[" + strings.Join(lines, ",\n") + "]"} {
		if got, err := readAll(strings.NewReader(in)); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: %d rows, error %v, or they differ", name, len(got), err)
		}
	}
}

func TestReportsAndLogsAreNotDetected(t *testing.T) {
	for _, in := range []string{
		`<testsuite/>`, `{"Time":"2031-04-05T06:07:08Z","Action":"run","Test":"TestA"}`, "{\n\"results\": {\"tests\": [", "[INFO] building", "--- FAIL: TestA",
	} {
		if Detect([]byte(in)) {
			t.Errorf("%q is taken for a list of failures", in)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	line := `{"test":"a","text":"` + strings.Repeat(`\tat com.example.shop.Orders.place(Orders.java:77)\n`, 30) + "\"}\n"
	in := strings.Repeat(line, 10_000)
	b.Run("Map", func(b *testing.B) {
		b.SetBytes(int64(len(in)))
		for b.Loop() {
			if err := Map(strings.NewReader(in), func() func(*Row) int { return func(*Row) int { return 0 } }, func(*Row, *int) error { return nil }); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("baseline encoding json", func(b *testing.B) {
		b.SetBytes(int64(len(in)))
		for b.Loop() {
			for decoder := json.NewDecoder(strings.NewReader(in)); decoder.More(); {
				if err := decoder.Decode(new(struct{ Test, Text string })); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
