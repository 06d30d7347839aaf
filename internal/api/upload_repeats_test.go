package api

import (
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/demo/githubtest"
)

const (
	redPackage   = "=== RUN   TestA\n    a_test.go:3: stale\n--- FAIL: TestA (0.01s)\n=== RUN   TestB\n--- PASS: TestB (0.02s)\nFAIL\nFAIL\tm/a\t0.1s\n"
	greenPackage = "=== RUN   TestC\n--- PASS: TestC (0.01s)\nPASS\nok  \tm/c\t0.1s\n"
)

func before(text, mark string) string { return text[:strings.LastIndex(text, mark)] }

func TestAPartOfAReportCountsOnce(t *testing.T) {
	red, green := junitOf("A!", "B", "C"), junitOf("A", "B", "C")
	timed := func(report, seconds string) string {
		return strings.Replace(report, `name="A"`, `name="A" time="`+seconds+`"`, 1)
	}
	newRecordOf(t).wantEitherWay(t, map[string]recordCase{
		"a red report":         {[]sent{{"", red}, {"", before(red, `name="C"`)}}, "failure 2/1"},
		"a green report":       {[]sent{{"", green}, {"", before(green, `name="C"`)}}, "success 3/0"},
		"cut in two places":    {[]sent{{"", before(red, `name="B"`)}, {"", red}, {"", before(red, "</testsuite>")}}, "failure 2/1"},
		"a log":                {[]sent{{"", redPackage}, {"", before(redPackage, "--- PASS")}}, "failure 1/1"},
		"a failure of its own": {[]sent{{"", green}, {"", before(red, `name="C"`)}}, "failure 4/1 flaked incomplete"},
		"another shard's":      {[]sent{{"shard=1", red}, {"shard=2", before(red, `name="C"`)}}, "failure 3/2 incomplete"},
	})
	if got := newRecordOf(t)(sent{"", timed(red, "1")}, sent{"", before(timed(red, "2"), `name="C"`)}); got != "failure 3/2 incomplete" {
		t.Errorf("a re-run that was killed: got %q", got)
	}
}

func TestALogThatGrowsCountsOnce(t *testing.T) {
	record := newRecordOf(t)
	const quiet = "--- FAIL: TestA (0.01s)\n    a_test.go:3: stale\nFAIL\nFAIL\tm/a\t0.1s\n"
	for name, c := range map[string]struct {
		logs []string
		want string
	}{
		"one more package": {[]string{redPackage, redPackage + greenPackage, redPackage}, "failure 2/1"},
		"two more":         {[]string{greenPackage, greenPackage + redPackage, greenPackage + redPackage + strings.ReplaceAll(greenPackage, "m/c", "m/d"), greenPackage}, "failure 3/1"},
		"quiet output":     {[]string{quiet, quiet + "ok  \tm/c\t0.1s\n"}, "failure 0/1"},
		"a re-run":         {[]string{redPackage, strings.Replace(redPackage, "0.1s", "0.2s", 1)}, "failure 2/2"},
		"a longer re-run":  {[]string{redPackage, strings.Replace(redPackage, "0.02s", "0.03s", 1) + greenPackage}, "failure 3/2"},
	} {
		var uploads []sent
		for _, log := range c.logs {
			uploads = append(uploads, sent{"", log})
		}
		if got := record(uploads...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAReportCountsOnceWithAndWithoutItsShard(t *testing.T) {
	red, other := junitOf("A!", "B"), junitOf("C")
	all := string(githubtest.Zip(map[string]string{"1.xml": red, "2.xml": other}))
	newRecordOf(t).wantEitherWay(t, map[string]recordCase{
		"gathered later":   {[]sent{{"shard=1", red}, {"shard=2", other}, {"", all}}, "failure 2/1"},
		"two equal shards": {[]sent{{"shard=1", red}, {"", red}, {"shard=2", red}}, "failure 2/2"},
		"a later stage":    {[]sent{{"leg=test", red}, {"leg=post", red}}, "failure 1/1"},
	})
}
