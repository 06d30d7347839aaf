package simulate

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// BucketFiles lays builds out as Prow does in the named bucket, by object name.
func BucketFiles(bucket string, builds []Build) map[string][]byte {
	files := map[string][]byte{}
	for _, build := range builds {
		run := build.Run
		folder := path.Join("logs", run.Job, run.Build)
		started := map[string]any{"timestamp": run.Started.Unix(), "repo-commit": run.Commit}
		refs := run.Branch + ":" + run.Commit
		if len(run.Pulls) > 0 {
			pull := strconv.Itoa(run.Pulls[0].Number)
			folder = path.Join("pr-logs/pull", strings.ReplaceAll(run.Repo, "/", "_"), pull, run.Job, run.Build)
			files[path.Join("pr-logs/directory", run.Job, run.Build+".txt")] = []byte("gs://" + bucket + "/" + folder + "\n")
			started["pull"], refs = pull, refs+","+pull+":"+run.Pulls[0].Head
		}
		started["repos"] = map[string]string{run.Repo: refs}
		if build.Version != "" {
			started = map[string]any{"timestamp": run.Started.Unix(), "repos": map[string]string{"example/tools": "main"}}
			files[folder+"/prowjob.json"] = mustJSON(map[string]any{"spec": map[string]any{"type": ci.Periodic, "job": run.Job,
				"extra_refs": []any{map[string]any{"org": "example", "repo": "tools", "base_ref": "main", "auxiliary": true}}}})
			files[folder+"/artifacts/metadata.json"] = mustJSON(map[string]any{"job-version": build.Version, "revision": build.Version})
		}
		files[folder+"/started.json"] = mustJSON(started)
		if run.Kind == ci.Postsubmit {
			files[folder+"/prowjob.json"] = mustJSON(map[string]any{"spec": map[string]any{"type": run.Kind, "job": run.Job}})
		}
		if run.Result != ci.Unfinished {
			files[folder+"/finished.json"] = mustJSON(map[string]any{
				"timestamp": run.Finished.Unix(), "passed": run.Result == ci.Success, "result": strings.ToUpper(string(run.Result))})
		}
		if build.Log != "" {
			files[folder+"/build-log.txt"] = []byte(build.Log)
		}
		if len(build.Attempts) > 0 {
			files[folder+"/artifacts/junit_01.xml"] = JUnit(build.Attempts)
		}
	}
	return files
}

// WriteBucket writes BucketFiles into a folder.
func WriteBucket(folder string, builds []Build) error {
	for name, content := range BucketFiles("simulated", builds) {
		file := filepath.Join(folder, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// JUnit writes attempts as one report.
func JUnit(attempts []ci.Attempt) []byte {
	var out bytes.Buffer
	escaped := func(before, text string) {
		out.WriteString(before)
		_ = xml.EscapeText(&out, []byte(text)) // A bytes.Buffer never fails.
	}
	fmt.Fprintf(&out, "%s<testsuite tests=\"%d\">\n", xml.Header, len(attempts))
	for _, attempt := range attempts {
		escaped(`  <testcase classname="`, attempt.Suite)
		escaped(`" name="`, attempt.Test)
		fmt.Fprintf(&out, `" time="%.3f">`, attempt.Duration.Seconds())
		switch attempt.Status {
		case ci.Failed:
			escaped("<failure>", attempt.Text)
			out.WriteString("</failure>")
		case ci.Skipped:
			out.WriteString("<skipped/>")
		}
		out.WriteString("</testcase>\n")
	}
	out.WriteString("</testsuite>\n")
	return out.Bytes()
}

func mustJSON(value map[string]any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Maps of strings and numbers always encode.
	}
	return data
}
