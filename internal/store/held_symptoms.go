package store

import (
	"context"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store/packed"
)

// Each takes about a kilobyte.
const mostHeldSymptoms = 16_000

// heldSymptoms keeps the symptoms that blame has lately compared. They go by their content, as it is packed against
// an example. That changes only in a deletion, which raises the project's identity version.
type heldSymptoms struct {
	mutex sync.Mutex
	byKey map[symptomKey]*cluster.Symptom
	// versions are by project.
	versions map[int32]int
}

type symptomKey struct {
	version   int
	signature int64
	test      int32
	text      uint64
}

// expire forgets all symptoms once a project's version has risen.
func (h *heldSymptoms) expire(projectID int32, version int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.versions == nil {
		h.versions = map[int32]int{}
	}
	if version > h.versions[projectID] {
		h.byKey, h.versions[projectID] = nil, version
	}
}

func (h *heldSymptoms) get(key symptomKey) *cluster.Symptom {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.byKey[key]
}

func (h *heldSymptoms) put(key symptomKey, symptom *cluster.Symptom) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.byKey == nil || len(h.byKey) >= mostHeldSymptoms {
		h.byKey = map[symptomKey]*cluster.Symptom{}
	}
	h.byKey[key] = symptom
}

// symptomsOf reads the texts of sightings. One whose signature or test has just been deleted has none.
func (s *Store) symptomsOf(ctx context.Context, projectID int32, rows []sightingRow) ([]*cluster.Symptom, error) {
	version, err := s.IdentityVersion(ctx, projectID)
	if err != nil {
		return nil, err
	}
	s.symptoms.expire(projectID, version)
	symptoms := make([]*cluster.Symptom, len(rows))
	var signatureIDs []int64
	var testIDs []int32
	for i, row := range rows {
		if symptoms[i] = s.symptoms.get(row.symptomKey(version)); symptoms[i] == nil {
			signatureIDs, testIDs = append(signatureIDs, row.SignatureID), append(testIDs, row.Test)
		}
	}
	if len(signatureIDs) == 0 {
		return symptoms, nil
	}
	found, _ := s.pool.Query(ctx, `SELECT id, example FROM signatures WHERE id = ANY($1)`, signatureIDs)
	examples, err := collectMap[int64, string](found)
	if err != nil {
		return nil, err
	}
	tests, err := describeTests(ctx, s.pool, sortedSet(testIDs))
	if err != nil {
		return nil, err
	}
	keys := map[int32]string{}
	for id, test := range tests {
		keys[id] = ci.TestFamily(test.Suite, test.Name)
	}
	for i, row := range rows {
		example, stored := examples[row.SignatureID]
		if symptoms[i] != nil || !stored || keys[row.Test] == "" {
			continue
		}
		if symptoms[i] = s.symptoms.get(row.symptomKey(version)); symptoms[i] != nil {
			continue
		}
		text, err := packed.ReadText(row.Packed, example)
		if err != nil {
			return nil, err
		}
		symptoms[i] = cluster.SampleOf(keys[row.Test], text)
		s.symptoms.put(row.symptomKey(version), symptoms[i])
	}
	return symptoms, nil
}

func (r sightingRow) symptomKey(version int) symptomKey {
	return symptomKey{version, r.SignatureID, r.Test, xxh3.Hash(r.Packed)}
}
