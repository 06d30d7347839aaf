package cluster

// Peek returns the leader that Place would give s, and changes nothing that later placements depend on.
func (x *Index) Peek(s Signature) Hash {
	if placement, known := x.Find(s.Hash); known {
		return placement.Leader
	}
	x.keys = appendKeys(x.keys[:0], &s.features)
	if cluster, best := x.nearest(&s.features); best.ground != noGround {
		return x.clusters[cluster].hash
	}
	return s.Hash
}
