package simulate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// The demo is an imaginary storage operator.
const (
	DemoRepo = "example/orchard"

	DemoUnitJob = "post-orchard-unit"
	DemoE2EJob  = "ci-orchard-e2e"
	DemoArmJob  = "ci-orchard-e2e-arm64"
	DemoPullJob = "pull-orchard-e2e"

	day = 24 * time.Hour
)

// Demo has three flakes, a cured flake, a breakage, a mended breakage, two outages and pull requests.
func Demo(end time.Time) Scenario {
	e2e := combine("[sig-storage] %s %s",
		[]string{"Volume", "Snapshot", "Backup", "Pool", "Export", "Claim"},
		[]string{"is created with defaults", "is restored into a new namespace", "survives a node drain", "is resized while in use",
			"is deleted with its owner", "reports its capacity", "is replicated across zones [Slow]"})
	unit := combine("Test%s%s",
		[]string{"Scheduler", "Lease", "Journal", "Quota", "Watcher", "Cache"},
		[]string{"Start", "Renew", "Compact", "Shutdown", "Concurrent", "Recover"})
	e2eJobs := []string{DemoE2EJob, DemoArmJob, DemoPullJob}
	return Scenario{
		Seed: 7, Repo: DemoRepo, End: end, Span: 21 * day, PullFaults: 0.12,
		Jobs: []Job{
			{Name: DemoUnitJob, Kind: ci.Postsubmit, Every: CommitInterval, Suite: "example.com/orchard/controller", Tests: unit},
			{Name: DemoE2EJob, Kind: ci.Periodic, Every: 3 * time.Hour, Suite: "Orchard e2e", Tests: e2e},
			{Name: DemoArmJob, Kind: ci.Periodic, Every: 6 * time.Hour, Suite: "Orchard e2e", Tests: e2e},
			{Name: DemoPullJob, Kind: ci.Presubmit, Every: 4 * time.Hour, Suite: "Orchard e2e", Tests: e2e},
		},
		Faults: []Fault{
			{Jobs: []string{DemoE2EJob}, Began: 6*day + 4*time.Hour, Ended: 6 * day, Rate: 1, Text: UnreachableAPI},
			{Jobs: []string{DemoArmJob}, BeforeTests: true, Began: 9 * day, Ended: 9*day - 2*time.Hour, Rate: 1, Text: failedImagePull},
			{Jobs: []string{DemoE2EJob, DemoArmJob}, Began: 2*day + 2*time.Hour, Rate: 1, Text: rejectedRestore,
				Tests: []string{"[sig-storage] Snapshot is restored into a new namespace", "[sig-storage] Backup is restored into a new namespace"}},
			{Jobs: []string{DemoUnitJob}, Tests: []string{"TestQuotaRecover"}, Began: 11 * day, Ended: 10 * day, Rate: 1, Text: nilQuota},
			{Jobs: e2eJobs, Tests: []string{"[sig-storage] Volume survives a node drain"}, Began: 21 * day, Rate: 0.18, Text: slowDetach},
			{Jobs: []string{DemoUnitJob}, Tests: []string{"TestLeaseConcurrent"}, Began: 8 * day, Rate: 0.25, Retried: true, Text: leaseRace},
			{Jobs: []string{DemoArmJob}, Tests: []string{"[sig-storage] Pool is resized while in use"}, Began: 21 * day, Rate: 0.22, Text: resizeConflict},
			{Jobs: []string{DemoUnitJob}, Tests: []string{"TestWatcherShutdown"}, Began: 21 * day, Ended: 12 * day, Rate: 0.3, Text: portInUse},
		},
	}
}

// DemoIssue is an issue of the demo's tracker.
type DemoIssue struct {
	Title, Body string
	Labels      []string
	Age         time.Duration
	// ClosedAfter is 0 for one that is open.
	ClosedAfter time.Duration
}

const (
	poolError = `Operation cannot be fulfilled on pools.example.com "pool-x7kq2": the object has been modified; please apply your changes to the latest version and try again`
	poolForm  = "### Which jobs are flaking?\n\n" + DemoArmJob + "\n\n### Which tests are flaking?\n\n[sig-storage] Pool is resized while in use\n\n" +
		"### Reason for failure (if possible)\n\n```\n" + poolError + "\n```\n\n### Relevant SIG(s)\n\n/sig storage"
)

// DemoIssues are what the demo's tracker holds before the bot runs, oldest first.
func DemoIssues() []DemoIssue {
	return []DemoIssue{
		{"Document how pools are rebalanced", "The guide does not say when a rebalance starts.", []string{"kind/documentation"}, 30 * day, 0},
		{"TestWatcherShutdown is flaky", "It listens on a fixed port: `bind: address already in use`.", []string{"kind/flake"}, 17 * day, 5 * day},
		{"TestQuotaRecover panics on main", "A nil pointer in `(*Ledger).Release`.", []string{"kind/failing-test"}, 11 * day, day},
		{"Allow a schedule on exports", "Backups can be scheduled, and exports cannot.", []string{"kind/feature"}, 5 * day, 0},
		{"[Flaky test] Pool is resized while in use", poolForm, []string{"kind/flake", "sig/storage"}, 4 * day, 0},
		{"Resizing a pool flakes on arm64", "Seen in `" + DemoArmJob + "`:\n\n```\n" + poolError + "\n```", nil, 2 * day, 0},
	}
}

func combine(format string, subjects, behaviours []string) []string {
	var names []string
	for _, subject := range subjects {
		for _, behaviour := range behaviours {
			names = append(names, fmt.Sprintf(format, subject, behaviour))
		}
	}
	return names
}

// suffix is like those that Kubernetes adds to generated names.
func suffix(random *rand.Rand) string {
	const letters = "bcdfghjklmnpqrstvwxz"
	var s strings.Builder
	for range 4 {
		s.WriteByte(letters[random.IntN(len(letters))])
	}
	return fmt.Sprint(s.String(), 4+random.IntN(6))
}

func Pointer(random *rand.Rand) string { return fmt.Sprintf("0xc000%06x", random.IntN(1<<24)) }

func unexpected(random *rand.Rand, message, place string) string {
	return fmt.Sprintf("[FAILED] Unexpected error:\n    <*fmt.wrapError | %s>: \n    %s\noccurred\nIn [It] at: %s", Pointer(random), message, place)
}

func UnreachableAPI(random *rand.Rand) string {
	return unexpected(random, fmt.Sprintf(`Post "https://10.96.%d.1:6443/api/v1/namespaces": dial tcp 10.96.%[1]d.1:6443: connect: connection refused`,
		random.IntN(250)), "test/e2e/framework/setup.go:88")
}

func failedImagePull(random *rand.Rand) string {
	return "+ make e2e-cluster\nCreating cluster \"orchard\" ...\n" +
		fmt.Sprintf("ERROR: failed to create cluster: failed to pull image \"node:arm64\": 429 Too Many Requests (after %d.%ds)\n", 30+random.IntN(30), random.IntN(10)) +
		"make: *** [Makefile:61: e2e-cluster] Error 1\n+ cleanup\nDeleting cluster \"orchard\" ...\n"
}

func rejectedRestore(random *rand.Rand) string {
	return unexpected(random, fmt.Sprintf(`admission webhook "restore.example.com" denied the request: restore-%s may not refer to a source in another namespace`,
		suffix(random)), "test/e2e/restore.go:141")
}

func slowDetach(random *rand.Rand) string {
	return fmt.Sprintf("[FAILED] Timed out after 120.%03ds.\nvolume data-%s is still attached to the drained node\nExpected\n    <string>: Detaching\nto equal\n    <string>: Available\nIn [It] at: test/e2e/drain.go:97",
		random.IntN(1000), suffix(random))
}

func resizeConflict(random *rand.Rand) string {
	return unexpected(random, fmt.Sprintf(`Operation cannot be fulfilled on pools.example.com "pool-%s": the object has been modified; please apply your changes to the latest version and try again`,
		suffix(random)), "test/e2e/resize.go:58")
}

func nilQuota(random *rand.Rand) string {
	return fmt.Sprintf("panic: runtime error: invalid memory address or nil pointer dereference\n\ngoroutine %d [running]:\n"+
		"example.com/orchard/controller.(*Ledger).Release(%s)\n\t/src/orchard/controller/ledger.go:212 +0x3c\n"+
		"example.com/orchard/controller.TestQuotaRecover(%s)\n\t/src/orchard/controller/quota_test.go:64 +0x1d8",
		10+random.IntN(900), Pointer(random), Pointer(random))
}

func leaseRace(random *rand.Rand) string {
	return fmt.Sprintf("WARNING: DATA RACE\nWrite at %s by goroutine %d:\n  example.com/orchard/controller.(*Lease).renew()\n      /src/orchard/controller/lease.go:73 +0x84\n\n"+
		"Previous read at %[1]s by goroutine %[3]d:\n  example.com/orchard/controller.(*Lease).Expired()\n      /src/orchard/controller/lease.go:51 +0x3a\n\n"+
		"testing.go:1490: race detected during execution of test", Pointer(random), 10+random.IntN(90), 100+random.IntN(90))
}

func portInUse(random *rand.Rand) string {
	return fmt.Sprintf("watcher_test.go:39: cannot start the metrics server: listen tcp 127.0.0.1:%d: bind: address already in use", 30000+random.IntN(9000))
}
