package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

// Curation is what a config file says of a project's clusters. It names them by signatures, in hex, as ids differ between databases.
type Curation struct {
	Rules []ConfigRule
	Edits []ClusterEdit
}

// ConfigRule claims failures for the cluster of Signature. It has a cluster of its own without one, and until a failure has that.
type ConfigRule struct {
	curation.Rule
	Signature string
}

// ClusterEdit renames the cluster of Signature, merges others into it, or splits signatures off it.
type ClusterEdit struct {
	Signature, Title string
	Merge, Split     []string
}

func (e ClusterEdit) signatures() []string {
	return slices.Concat([]string{e.Signature}, e.Merge, e.Split)
}

// curator applies each part of a Curation once a failure has the signature that it names.
type curator struct {
	Curation
	project store.Project
	mutex   sync.Mutex
	// pending are the signatures that no failure has had.
	pending []string
}

// Curate applies a project's Curation, if it has one. Applying it again changes nothing. What names a signature
// that the database lacks is applied by the analysis that first meets it.
func (r *Runner) Curate(ctx context.Context, project Project) error {
	if project.Curation == nil {
		return nil
	}
	ctx = auth.As(ctx, auth.ConfigFile)
	c := &curator{Curation: *project.Curation, project: project.Project}
	for _, edit := range c.Edits {
		c.pending = append(c.pending, edit.signatures()...)
	}
	for _, rule := range c.Rules {
		if rule.Signature != "" {
			c.pending = append(c.pending, rule.Signature)
		}
	}
	applied, err := c.applyNew(ctx, r)
	if err == nil && !applied {
		err = c.setRules(ctx, r)
	}
	if err != nil {
		return err
	}
	for _, signature := range slices.Compact(slices.Sorted(slices.Values(c.pending))) {
		r.Observer.Note("config file", fmt.Sprintf("No failure of project %s has the signature %s yet. It takes effect once one does.", project.Name, signature))
	}
	r.curators.Store(project.ID, c)
	return nil
}

// ForgetCuration drops what the config file said of any project but those that it still describes.
func (r *Runner) ForgetCuration(kept []Project) {
	for id := range r.curators.Range {
		if !slices.ContainsFunc(kept, func(p Project) bool { return p.ID == id && p.Curation != nil }) {
			r.curators.Delete(id)
		}
	}
}

// curateNew applies what the config file says of the signatures that were just clustered.
func (r *Runner) curateNew(ctx context.Context, projectID int32) error {
	if c, found := r.curators.Load(projectID); found {
		_, err := c.(*curator).applyNew(auth.As(ctx, auth.ConfigFile), r)
		return err
	}
	return nil
}

// applyNew applies the edits that name a newly stored signature, and then sets the rules. It leaves the
// other edits alone, so that it does not undo what people have changed since the start.
func (c *curator) applyNew(ctx context.Context, r *Runner) (applied bool, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.pending) == 0 {
		return false, nil
	}
	arrived, err := clusterdb.OwnClusters(ctx, r.Store, c.project.ID, c.pending)
	if err != nil || len(arrived) == 0 {
		return false, err
	}
	isNew := func(signature string) bool { return arrived[signature] != 0 }
	for _, edit := range c.Edits {
		if !slices.ContainsFunc(edit.signatures(), isNew) {
			continue
		}
		err := c.apply(ctx, r, edit)
		if fault, unfit := errors.AsType[*curation.FieldError](err); unfit {
			r.Observer.Note("config file", fmt.Sprintf("The cluster of %s in project %s: %s.", edit.Signature, c.project.Name, fault.Problem))
		} else if err != nil {
			return false, err
		}
	}
	if err := c.setRules(ctx, r); err != nil {
		return false, err
	}
	c.pending = slices.DeleteFunc(c.pending, isNew)
	return true, nil
}

// apply does as much of an edit as the database has signatures for.
func (c *curator) apply(ctx context.Context, r *Runner, edit ClusterEdit) error {
	st := r.Store
	clusters, err := clusterdb.OwnClusters(ctx, st, c.project.ID, edit.signatures())
	if err != nil {
		return err
	}
	// In a new database the first to fail may be one of those to merge.
	var merged []int64
	for _, signature := range append([]string{edit.Signature}, edit.Merge...) {
		if id := clusters[signature]; id != 0 {
			merged = append(merged, id)
		}
	}
	if len(merged) == 0 {
		return nil
	}
	if err := c.merge(ctx, r, merged[0], merged[1:]); err != nil {
		return err
	}
	if edit.Title != "" {
		if err := clusterdb.RenameCluster(ctx, st, c.project.ID, merged[0], edit.Title); err != nil {
			return err
		}
	}
	leaving := slices.DeleteFunc(slices.Clone(edit.Split), func(signature string) bool { return !slices.Contains(merged, clusters[signature]) })
	if len(leaving) == 0 {
		return nil
	}
	founded, err := clusterdb.SplitCluster(ctx, st, c.project.ID, merged[0], leaving)
	if errors.Is(err, clusterdb.ErrNotInCluster) {
		return nil // Another server has just done it.
	}
	// Those that were split off earlier and these are one cluster.
	for _, signature := range edit.Split {
		if earlier := clusters[signature]; err == nil && earlier != 0 && !slices.Contains(merged, earlier) {
			return c.merge(ctx, r, earlier, []int64{founded})
		}
	}
	return err
}

func (c *curator) setRules(ctx context.Context, r *Runner) error {
	st := r.Store
	rules, signatures := make([]curation.Rule, len(c.Rules)), make([]string, len(c.Rules))
	for i, rule := range c.Rules {
		rules[i], signatures[i] = rule.Rule, rule.Signature
	}
	clusters, err := clusterdb.OwnClusters(ctx, st, c.project.ID, signatures)
	if err != nil {
		return err
	}
	for i := range rules {
		rules[i].Cluster = clusters[signatures[i]]
	}
	return c.announced(r, "rules", func(consent curation.Consent) error {
		return clusterdb.SetConfigRules(ctx, st, c.project.ID, rules, consent)
	})
}

func (c *curator) merge(ctx context.Context, r *Runner, into int64, others []int64) error {
	return c.announced(r, "merges", func(consent curation.Consent) error {
		return clusterdb.MergeClusters(ctx, r.Store, c.project.ID, into, others, consent)
	})
}

// announced makes an edit of the config file, which cannot be asked to confirm. It first says what that changes about people's decisions.
func (c *curator) announced(r *Runner, what string, edit func(curation.Consent) error) error {
	err := edit(curation.NoChange)
	if conflict, found := errors.AsType[*curation.ConflictError](err); found {
		r.Observer.Note("config file", fmt.Sprintf("The %s of project %s are applied, and change what people decided. %s", what, c.project.Name, conflict))
		return edit(curation.AnyChange)
	}
	return err
}
