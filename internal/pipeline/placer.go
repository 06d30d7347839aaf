package pipeline

import (
	"context"
	"slices"
	"sync"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
)

// Signatures are loaded with their examples, which can each be 64 kB.
const signatureBatch = 500

// placer puts a project's signatures in clusters. Grouping depends on order, so only one works at a
// time among all processes, and each first replays what the others placed.
type placer struct {
	store     *store.Store
	projectID int32

	mutex sync.Mutex
	index *cluster.Index
	// position is the last one in the order of placing that the index holds.
	position int64
	// version is the project's when the index was begun. A deletion or a rebuild raises that.
	version int
}

func (p *placer) placeAll(ctx context.Context) error {
	// Loading the index takes time, which a pass with nothing new should not spend.
	stale, err := p.store.NeedsReclustering(ctx, p.projectID)
	if err != nil {
		return err
	}
	if waiting, err := p.store.UnplacedSignatures(ctx, p.projectID, store.SignatureExample{}, 1); err != nil || len(waiting) == 0 && !stale {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	err = p.store.WhilePlacing(ctx, p.projectID, func() error {
		if err := p.catchUp(ctx); err != nil {
			return err
		}
		if stale, err = p.store.NeedsReclustering(ctx, p.projectID); err == nil && stale {
			err = p.recluster(ctx)
		}
		if err != nil {
			return err
		}
		return p.placeNew(ctx)
	})
	if err != nil {
		// It may hold placements that were never stored.
		p.index, p.position = nil, 0
	}
	return err
}

func (p *placer) catchUp(ctx context.Context) error {
	version, err := p.store.IdentityVersion(ctx, p.projectID)
	if err != nil {
		return err
	}
	if p.index == nil || version != p.version {
		p.index, p.position, p.version = cluster.NewIndex(), 0, version
	}
	for {
		placed, err := p.store.PlacedSignatures(ctx, p.projectID, p.position, signatureBatch)
		if err != nil || len(placed) == 0 {
			return err
		}
		for _, s := range placed {
			p.index.Restore(cluster.Sign(s.Test, s.Text), cluster.Hash(s.Leader))
			p.position = s.Placed
		}
	}
}

// placeBatches places the waiting signatures in the index, and hands each batch of decisions to use.
func (p *placer) placeBatches(ctx context.Context, use func([]store.Placed) error) error {
	for last := (store.SignatureExample{}); ; {
		waiting, err := p.store.UnplacedSignatures(ctx, p.projectID, last, signatureBatch)
		if err != nil || len(waiting) == 0 {
			return err
		}
		placements := make([]store.Placed, len(waiting))
		for i, s := range waiting {
			signature := cluster.Sign(s.Test, s.Text)
			p.position, last = p.position+1, s
			placements[i] = store.Placed{ID: s.ID, Position: p.position, Signature: signature, Placement: p.index.Place(signature)}
		}
		if err := use(placements); err != nil {
			return err
		}
	}
}

func (p *placer) placeNew(ctx context.Context) error {
	return p.placeBatches(ctx, func(placements []store.Placed) error {
		if err := p.respectSplits(ctx, placements); err != nil {
			return err
		}
		return p.store.SavePlacements(ctx, p.projectID, placements)
	})
}

// respectSplits handles the groups that a person has split: a new signature joins the cluster of the member that it is most like.
func (p *placer) respectSplits(ctx context.Context, placements []store.Placed) error {
	groups, err := p.store.SplitGroups(ctx, p.projectID)
	patterns := map[cluster.Hash][]string{}
	for i := range placements {
		leader := placements[i].Placement.Leader
		members := groups[leader]
		if len(members) == 0 {
			continue
		}
		for _, member := range members[len(patterns[leader]):] {
			patterns[leader] = append(patterns[leader], cluster.Sign(member.Test, member.Text).Pattern)
		}
		placements[i].Beside = members[curation.Closest(placements[i].Signature.Pattern, patterns[leader])].ID
	}
	return err
}

// recluster signs and groups the stored failures again after a change of algorithm. If it is cut
// short, the next call goes on with the failures that are left.
func (p *placer) recluster(ctx context.Context) (err error) {
	for last := int64(0); ; {
		if last, err = p.store.Resign(ctx, p.projectID, last); err != nil {
			return err
		} else if last == 0 {
			break
		}
	}
	var regrouped []store.Regrouped
	err = p.placeBatches(ctx, func(placements []store.Placed) error {
		for _, placed := range placements {
			regrouped = append(regrouped, store.Regrouped{ID: placed.ID, Position: placed.Position, Leader: placed.Placement.Leader, Reason: placed.Placement.Reason})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.store.FinishReclustering(ctx, p.projectID, regrouped)
}

type placerKey int32

// warm loads the index, so that the first new failure does not wait for that.
func (p *placer) warm(ctx context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.catchUp(ctx)
}

// placerOf is one for the whole process, as its index is large.
func (r *Runner) placerOf(project store.Project) *placer {
	shared := r.Store.Shared(placerKey(project.ID), func() any { return &placer{store: r.Store, projectID: project.ID} })
	return shared.(*placer)
}

// peek returns the cluster that each signature is in or would join, or 0, and places none.
func (p *placer) peek(ctx context.Context, signatures []cluster.Signature) ([]int64, error) {
	hashes := make([]cluster.Hash, len(signatures))
	for i, signature := range signatures {
		hashes[i] = signature.Hash
	}
	clusters, err := p.store.FindClusters(ctx, p.projectID, hashes)
	if err != nil || !slices.Contains(clusters, 0) {
		return clusters, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := p.catchUp(ctx); err != nil {
		return nil, err
	}
	for i, signature := range signatures {
		if clusters[i] == 0 {
			hashes[i] = p.index.Peek(signature)
		}
	}
	return p.store.FindClusters(ctx, p.projectID, hashes)
}
