package web_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAFormWithAMistakeChangesNothing(t *testing.T) {
	site := troubledSite(t)
	for _, c := range []struct {
		path, form string
		status     int
		part       string
	}{
		{"/clusters/1/rename", "title=Taken%0Aover", 422, "one line"},
		{"/clusters/merge", "cluster=1", 422, "two clusters"},
		{"/clusters/merge", "cluster=1&cluster=pear", 422, "pear"},
		{"/clusters/1/mute", "until=2020-01-01", 422, "in the future"},
		{"/rules", "name=a+b&text=x", 422, "no name for a rule"},
	} {
		request := storetest.Must(http.NewRequest(http.MethodPost, site+"/p/default"+c.path, strings.NewReader(c.form)))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if page := string(storetest.Must(io.ReadAll(reply.Body))); reply.StatusCode != c.status || !strings.Contains(page, c.part) {
			t.Errorf("%s with %s answered %d, want %d and %q", c.path, c.form, reply.StatusCode, c.status, c.part)
		}
		reply.Body.Close()
	}
	if _, page := fetch(site + "/p/default/clusters"); strings.Contains(page, "Taken") || strings.Contains(page, "muted until") {
		t.Error("a refused form took effect")
	}
}

func TestPagesStaySmallWhenEverythingFails(t *testing.T) {
	site, st, project := newSite(t)
	var deliveries []*ci.Delivery
	for run := range 52 {
		var attempts []ci.Attempt
		for test := range 55 {
			name := fmt.Sprintf("[sig-pick] %s %d", strings.Repeat("a ripe pear falls into the basket ", 6), test)
			attempts = append(attempts, ci.Attempt{Suite: "e2e", Test: name, Status: ci.Failed, Text: "exit status 1\n" + strings.Repeat("\n", 100)})
		}
		deliveries = append(deliveries, &ci.Delivery{Reports: []ci.Report{{Path: "junit.xml", Attempts: attempts}},
			Run: ci.Run{Job: "e2e", Build: fmt.Sprint(1900000000000000000 + run), Kind: ci.Periodic, Result: ci.Failure, Started: now.Add(time.Duration(run) * 6 * time.Hour)}})
	}
	storetest.Deliver(t, st, project, deliveries...)
	for _, path := range []string{"", "/jobs/1", "/tests", "/clusters", "/runs/1", "/signal"} {
		if status, page := fetch(site + "/p/default" + path); status != http.StatusOK || len(page) > largestPage {
			t.Errorf("%s answered %d with %d bytes", path, status, len(page))
		}
	}
}

func TestTheBadgeSaysTheVerdict(t *testing.T) {
	site := troubledSite(t)
	if status, badge := fetch(site + "/p/default/badge.svg"); status != http.StatusOK || !strings.Contains(badge, ": no-go</title>") {
		t.Errorf("%d %s", status, badge)
	}
	if status, _ := fetch(site + "/p/default/badge.svg?set=other"); status != http.StatusNotFound {
		t.Errorf("a set that does not exist answered %d", status)
	}
}
