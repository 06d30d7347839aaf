package store

// SetHorizon lets a test reach the cuts of a long history with few runs.
func (s *Store) SetHorizon(runs int) { s.horizon = runs }
