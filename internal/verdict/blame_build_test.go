package verdict

import (
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
)

func TestABuildIsExcusedByItsReasonAlone(t *testing.T) {
	const more = "\n" + ci.MoreOfTheLog + "\n"
	const mirror, disk = "fatal: the mirror refused the download", "error: the disk image is corrupt"
	for _, test := range []struct {
		name, seen, own string
		finding         ci.Finding
		want            ci.Blame
	}{
		{"one reason amid other lines", mirror + more + "unpacking zlib", mirror + more + "linking openssl", 0, ci.BlameInfrastructure},
		{"two reasons in another order", mirror + "\n" + disk, disk + "\n" + mirror, 0, ci.BlameInfrastructure},
		{"another reason amid the same lines", mirror + more + disk, disk + more + mirror, 0, ci.BlameNew},
		{"one more error", mirror, mirror + "\n" + disk, 0, ci.BlameUnknown},
		{"no reason", `In step "Publish charts":` + "\n" + ci.NoReason + more + "uploading the index", `In step "Publish charts":` + "\n" + ci.NoReason + more + "uploading the index", 0, ci.BlameUnknown},
		{"no reason, and a retest that passed", ci.NoReason, ci.NoReason, ci.ProvenFlake, ci.BlameUnknown},
	} {
		at := time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)
		build := func(text string, finding ci.Finding) Occurrence {
			return Occurrence{Test: subject, JobLevel: true, Finding: finding, Symptom: cluster.SymptomOf("unit "+ci.JobLevelTest, text)}
		}
		trial := func(side Side, hour int) *Trial {
			return &Trial{Side: side, Nearest: true, Link: ci.BuildLink{RunID: int64(hour), Started: at.Add(time.Duration(hour) * time.Hour)}}
		}
		red := trial(Mainline, 2)
		suspect := Suspect{Occurrence: build(test.own, test.finding), Trials: []*Trial{trial(Mainline, 1), red, trial(Mainline, 3)}, Sightings: []Sighting{{red, build(test.seen, 0)}}}
		if got := Blame(trial(OwnChange, 4), suspect); got.Blame != test.want {
			t.Errorf("%s: %s: %s", test.name, got.Blame, got.Reason)
		}
	}
}
