package cluster

import "slices"

// Placement says which cluster a signature is in.
type Placement struct {
	// Leader is the hash of the signature that founded the cluster: the signature's own if it founds one.
	Leader Hash
	// Reason is a sentence for people on why it is there.
	Reason string
}

const (
	// chainLength is how many of the latest examples under one key are compared, which bounds the cost of placing.
	chainLength = 8
	// examplesPerKey keeps a cause with thousands of variants from crowding the others out of a key.
	examplesPerKey = 2
)

// Index places signatures in clusters, one at a time and for good. What it does depends
// only on the signatures and their order. It is not safe for concurrent use.
type Index struct {
	weights *weights
	// placed maps each signature to its cluster's number.
	placed   map[Hash]int32
	clusters []founder
	// examples are the signatures that newcomers are compared with; terms holds their terms.
	examples []example
	terms    []term
	// heads and links chain the examples under each key, latest first. Link 0 ends a chain.
	heads map[uint32]int32
	links []link

	keys       []uint32
	candidates []int32
}

type founder struct {
	hash    Hash
	example int32
}

type example struct {
	facts
	firstTerm int
	cluster   int32
}

type link struct{ example, cluster, next int32 }

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{weights: &fitted, placed: map[Hash]int32{}, heads: map[uint32]int32{}, links: make([]link, 1)}
}

// Find returns what Place would for a signature that was placed or restored before.
func (x *Index) Find(h Hash) (_ Placement, known bool) {
	cluster, known := x.placed[h]
	if !known {
		return Placement{}, false
	}
	return Placement{x.clusters[cluster].hash, knownReason}, true
}

// Place puts a signature in the cluster that it matches best, or founds a new one with it.
func (x *Index) Place(s Signature) Placement {
	if placement, known := x.Find(s.Hash); known {
		return placement
	}
	x.keys = appendKeys(x.keys[:0], &s.features)
	cluster, best := x.nearest(&s.features)
	if best.ground == noGround {
		x.add(&s, x.newCluster(s.Hash))
		return Placement{s.Hash, foundingReason(s.Generic)}
	}
	x.add(&s, cluster)
	return Placement{x.clusters[cluster].hash, best.reason()}
}

// Restore replays a stored placement. After the placements of another index are
// restored in their order, this one places every further signature as that one would.
func (x *Index) Restore(s Signature, leader Hash) {
	if _, known := x.placed[s.Hash]; known {
		return
	}
	cluster, known := x.placed[leader]
	if !known {
		cluster = x.newCluster(leader)
	}
	x.keys = appendKeys(x.keys[:0], &s.features)
	x.add(&s, cluster)
}

// newCluster starts a cluster whose first example is the next to be added.
func (x *Index) newCluster(leader Hash) int32 {
	cluster := int32(len(x.clusters))
	x.clusters = append(x.clusters, founder{leader, int32(len(x.examples))})
	x.placed[leader] = cluster
	return cluster
}

// nearest returns the best match among the examples that share a key with t. A tie goes to the older cluster.
func (x *Index) nearest(t *features) (cluster int32, best match) {
	x.candidates = x.candidates[:0]
	for _, key := range x.keys {
		for at, n := x.heads[key], 0; at != 0 && n < chainLength; at, n = x.links[at].next, n+1 {
			x.candidates = append(x.candidates, x.links[at].example)
		}
	}
	slices.Sort(x.candidates)
	for _, candidate := range slices.Compact(x.candidates) {
		other, home := x.featuresOf(candidate), x.examples[candidate].cluster
		m := x.weights.compare(t, &other)
		if m.ground == noGround || best.ground != noGround && (m.score < best.score || m.score == best.score && home >= cluster) {
			continue
		}
		if first := x.clusters[home].example; first != candidate {
			if leader := x.featuresOf(first); !x.weights.staysNear(t, &leader) {
				continue
			}
		}
		cluster, best = home, m
	}
	return cluster, best
}

func (x *Index) featuresOf(number int32) features {
	e := &x.examples[number]
	return features{e.facts, x.terms[e.firstTerm:]}
}

// add files s under x.keys. It is kept as an example only if it founds its cluster or some key has room for it.
func (x *Index) add(s *Signature, cluster int32) {
	x.placed[s.Hash] = cluster
	number := int32(len(x.examples))
	founds := x.clusters[cluster].example == number
	filed := founds
	for _, key := range x.keys {
		head, present := x.heads[key], 0
		for at, n := head, 0; !founds && at != 0 && n < chainLength; at, n = x.links[at].next, n+1 {
			if x.links[at].cluster == cluster {
				present++
			}
		}
		if present < examplesPerKey {
			x.heads[key], filed = int32(len(x.links)), true
			x.links = append(x.links, link{number, cluster, head})
		}
	}
	if filed {
		x.examples = append(x.examples, example{s.features.facts, len(x.terms), cluster})
		x.terms = append(x.terms, s.features.terms...)
	}
}
