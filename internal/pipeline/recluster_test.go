package pipeline_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// The earlier algorithm had the first two breakages in one cluster, which the present one parts.
func TestIDsTitlesAndIssuesSurviveAnAlgorithmThatGroupsOtherwise(t *testing.T) {
	for name, hash := range map[string]string{"the same hashes": "hash", "other hashes": "decode(md5(hash), 'hex')"} {
		t.Run(name, func(t *testing.T) {
			w := newBotWorld(t, "robot")
			ctx, ids := t.Context(), w.clusters()
			storetest.Must(w.st.Exec(ctx, `UPDATE signatures SET cluster_id = $1 WHERE cluster_id = $2`, ids[0], ids[1]))
			storetest.Must(w.st.Exec(ctx, `UPDATE histories SET verdict_version = 0`))
			w.must(clusterdb.RenameCluster(ctx, w.st, w.project.ID, ids[2], "The queue never drains"))
			w.deliver(nil)
			w.wantPass(3, 0, "", "")

			storetest.Must(w.st.Exec(ctx, `
				UPDATE signatures SET version = version - 1, hash = `+hash+`;
				UPDATE bot_log SET signatures = ARRAY(SELECT `+hash+` FROM unnest(signatures) hash)`))
			w.deliver(nil)
			w.wantPass(0, 0, "", "")
			for i, want := range map[int]string{0: "TestBreaks0: " + breakages[0], 2: "The queue never drains", 3: "TestBreaks3: " + breakages[3]} {
				if got := storetest.Must(clusterdb.GetCluster(ctx, w.st, w.project.ID, ids[i])); got.ID != ids[i] || got.Title != want {
					t.Errorf("cluster %d leads to %d, %q; want %q", ids[i], got.ID, got.Title, want)
				}
			}
		})
	}
}
