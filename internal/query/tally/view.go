package tally

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// View is some histories of a project. It never changes.
type View struct {
	// Began is the time from which it holds runs.
	Began compact.Time
	// Histories are by id.
	Histories []*History
	// Clusters holds ids. The first is 0, for the failures that are not placed yet.
	Clusters []int64
	// Earlier keeps what was looked up about the time before it.
	Earlier *sync.Map

	// places is the reverse of Clusters.
	places map[int64]int32
	// sharesPlaces means that places is still that of the view before, which others read.
	sharesPlaces bool
}

// NewView returns an empty view.
func NewView(began compact.Time) *View {
	return &View{Began: began, Clusters: []int64{0}, Earlier: &sync.Map{}, places: map[int64]int32{0: 0}}
}

// Next returns a copy to add clusters and histories to, before anyone reads it. What does not change keeps its counts.
func (v *View) Next() *View {
	return &View{v.Began, slices.Clone(v.Histories), slices.Clip(v.Clusters), v.Earlier, v.places, true}
}

// Place returns a cluster's place in Clusters, where it adds one that is new.
func (v *View) Place(clusterID int64) int32 {
	place, known := v.places[clusterID]
	if !known {
		if v.sharesPlaces {
			v.places, v.sharesPlaces = maps.Clone(v.places), false
		}
		place, v.Clusters = int32(len(v.Clusters)), append(v.Clusters, clusterID)
		v.places[clusterID] = place
	}
	return place
}

// Replace puts a history in the place of the one with an id. Nil removes that.
func (v *View) Replace(id int32, h *History) {
	at, found := v.find(id)
	if found {
		v.Histories = slices.Delete(v.Histories, at, at+1)
	}
	if h != nil {
		v.Histories = slices.Insert(v.Histories, at, h)
	}
}

func (v *View) find(id int32) (at int, found bool) {
	return slices.BinarySearchFunc(v.Histories, id, func(h *History, id int32) int { return cmp.Compare(h.ID, id) })
}

// History returns nil for one that the view lacks.
func (v *View) History(id int32) *History {
	if at, found := v.find(id); found {
		return v.Histories[at]
	}
	return nil
}

// Size counts the view's runs, failures and states.
func (v *View) Size() (rows int) {
	for _, h := range v.Histories {
		rows += len(h.Runs) + len(h.Failures) + len(h.states)
	}
	return rows
}

// mark tells, by their place in the view, which clusters are among some.
func (v *View) mark(ids []int64) []bool {
	marked := make([]bool, len(v.Clusters))
	for _, id := range ids {
		marked[v.places[id]] = true
	}
	marked[0] = false
	return marked
}
