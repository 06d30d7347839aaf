package e2e

import (
	"path/filepath"
	"testing"
)

func TestIssuesComeFromAFileAndGoToOne(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	table, comments := filepath.Join(folder, "issues.csv"), filepath.Join(folder, "comments.jsonl")
	writeFile(t, table, "Number;Title;Labels\n1;=Ladder wobbles;bug\ntwo;Lost;\n3;Gate squeaks;\n")
	writeFile(t, comments, `{"id": 5, "issue_url": "https://example.com/repos/example/orchard/issues/3", "body": "Try oil"}`)
	wantParts(t, m.run(1, "ingest", table), "add --repo OWNER/REPO")
	wantParts(t, m.run(2, "ingest", "--repo", "orchard", table), "--repo orchard")
	wantParts(t, m.run(3, "ingest", "--repo", "example/orchard", comments, table), `line 3: "two" is not an issue number`, "2 issues; 2 new", "1 comment")

	copied, config := filepath.Join(folder, "copy.parquet"), filepath.Join(folder, "flakeline.yaml")
	first := m.serve()
	wantParts(t, first.text("api/v1/projects/default/issues?q=oil"), "Gate squeaks")
	want := first.text("api/v1/projects/default/issues/export?format=csv")
	wantParts(t, want, "'=Ladder wobbles")
	writeFile(t, copied, first.text("api/v1/projects/default/issues/export?format=parquet"))
	first.stop()

	writeFile(t, config, "projects:\n- {name: copy, sources: [{location: copy.parquet, repo: example/unused}]}")
	second := m.serve("--config", config)
	eventually(t, "the server has read the copy", func() bool { return second.text("api/v1/projects/copy/issues/export?format=csv") == want })
}
