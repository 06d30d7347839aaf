package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/cluster"
)

const clusterList = `{"test":"api TestList","text":"dial tcp 10.0.0.1:5432: connection refused","cause":"db"}
{"test":"api TestGet","text":"exit status 1","cause":"tool"}
{"name":"cli TestPush [Serial]","failure_text":"dial tcp 10.0.0.9:5432: connection refused","cause":"db"}
{"test":"cli TestPull","text":"exit status 1","cause":"tool"}
`

func runCluster(stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errOut bytes.Buffer
	status = run(append([]string{"cluster"}, args...), &streams{in: strings.NewReader(stdin), out: &out, err: &errOut})
	return out.String(), errOut.String(), status
}

type clusterLine struct {
	Cluster, Signature, Test, Title, Reason string
	Generic                                 bool
}

func clusterLines(t *testing.T, stdout string) (lines []clusterLine) {
	t.Helper()
	for text := range strings.Lines(stdout) {
		var line clusterLine
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestClusterPrintsTheLargestClustersForPeople(t *testing.T) {
	stdout, _, status := runCluster(clusterList, "--top", "1", "-")
	want := fmt.Sprintf(`4 failures in 3 clusters

dial tcp: connection refused
  2 failures in 2 tests (cluster %.8s)
       1  api TestList
       1  cli TestPush
  | dial tcp <ip>: connection refused

... and 2 more clusters with 2 failures; --top 0 prints all.
`, cluster.HashOf("", "dial tcp 1.2.3.4:5: connection refused"))
	if diff := cmp.Diff(want, stdout); diff != "" || status != exitDone {
		t.Errorf("status %d: %s", status, diff)
	}
}

func TestClusterPlacesAsTheLibraryDoesOnAnyNumberOfCores(t *testing.T) {
	var in strings.Builder
	var want []clusterLine
	index, founders := cluster.NewIndex(), map[cluster.Hash]cluster.Signature{}
	leaders, spread := []cluster.Hash{}, map[cluster.Hash]bool{}
	subjects := []string{"ledger", "mirror", "queue", "gateway", "vault", "cache", "router"}
	for i := range 4000 { // several blocks
		test := fmt.Sprintf("pkg Test\"%s\"\x1b%d", subjects[i%7], i%11)
		text := fmt.Sprintf("The %s lost its lease on '%s/%s' after %ds%s", subjects[i%5], subjects[i%3], subjects[i/600], i%13, strings.Repeat("\n", 200))
		if i%9 == 0 {
			text = "exit status 1"
		}
		if err := json.NewEncoder(&in).Encode(map[string]string{"test": test, "text": text}); err != nil {
			t.Fatal(err)
		}
		s := cluster.Sign(test, text)
		p := index.Place(s)
		if _, known := founders[p.Leader]; !known {
			founders[p.Leader] = s
		}
		leaders, spread[p.Leader] = append(leaders, p.Leader), spread[p.Leader] || s.Test != founders[p.Leader].Test
		want = append(want, clusterLine{p.Leader.String(), s.Hash.String(), test, "", p.Reason, founders[p.Leader].Generic})
	}
	for i, leader := range leaders {
		want[i].Title = founders[leader].TitleFor(spread[leader])
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		stdout, stderr, _ := runCluster(in.String(), "--json", "-")
		if diff := cmp.Diff(want, clusterLines(t, stdout)); diff != "" {
			t.Fatalf("%d cores: %s %.2000s", cores, stderr, diff)
		}
	}
}

func TestClusterJoinsReportsWithListsAndReadsOnAfterABadFile(t *testing.T) {
	junit, missing := filepath.Join(t.TempDir(), "junit.xml"), filepath.Join(t.TempDir(), "missing")
	content := `<testsuite name="s"><testcase classname="db" name="TestOpen"><failure>dial tcp 10.0.0.3:5432: connection refused</failure></testcase><testcase name="fine"/></testsuite>`
	if err := os.WriteFile(junit, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	stdout, stderr, status := runCluster(clusterList, "--json", junit, missing, "-")
	lines := clusterLines(t, stdout)
	if len(lines) != 5 || lines[0].Test != "db TestOpen" || lines[0].Cluster != lines[1].Cluster {
		t.Errorf("lines %+v", lines)
	}
	if status != exitFailed || !strings.Contains(stderr, missing+": no such file") {
		t.Errorf("status %d, stderr %q", status, stderr)
	}
}

func TestClusterOutcomes(t *testing.T) {
	const sameText = `{"test":"a","text":"disk quota reached","cause":1,"project":"x"}` + "\n" + `{"test":"a","text":"disk quota reached","cause":2,"project":"y"}`
	for _, c := range []struct {
		in, flag, stdout, stderr string
		status                   int
	}{
		{in: clusterList, flag: "--score", stdout: "4 failures of 2 causes in 3 clusters\nB-cubed precision 1.000, recall 0.750, F1 0.857\n"},
		{in: sameText, flag: "--score", stdout: "2 failures of 2 causes in 2 clusters\nB-cubed precision 1.000, recall 1.000, F1 1.000\n"},
		{in: clusterList + `{"test":"a","text":""}`, flag: "--score", stderr: `line 5: --score needs a "cause"`, status: exitFailed},
		{in: `{"suite":"s","test":"a","status":"passed","text":""}`, flag: "--json", stdout: `{"cluster":null,"test":"s a"}` + "\n"},
		{in: "", flag: "--top=3", stdout: "No failures.\n", stderr: "the file is empty"},
		{in: "[]", flag: "--json"},
		{in: "test,text\na,b\n", flag: "--top=3", stderr: "neither JSON objects", status: exitFailed},
		{in: `{"test":"a","message":"x","cause":1}`, flag: "--score", stderr: `warning: no object has "text"`, stdout: "1 failure of 1 cause in 1 cluster\nB-cubed precision 1.000, recall 1.000, F1 1.000\n"},
		{flag: "--top=-1", stderr: "--top must be 0 or more", status: exitUsage},
	} {
		stdout, stderr, status := runCluster(c.in, c.flag, "-")
		if stdout != c.stdout || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" || status != c.status {
			t.Errorf("%s on %q: status %d, stdout %q, stderr %q", c.flag, c.in, status, stdout, stderr)
		}
	}
}
