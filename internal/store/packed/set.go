// Package packed holds the compact encodings of test sets, durations and failure texts.
// They are stored, so none of them may change.
package packed

import (
	"encoding/binary"
	"errors"
)

var errCorrupt = errors.New("a packed value in the database is corrupt")

// Set encodes ascending, distinct, positive ids as varint gaps: about a byte each.
func Set(ids []int32) []byte {
	data := make([]byte, 0, len(ids)+binary.MaxVarintLen32)
	var previous int32
	for _, id := range ids {
		data = binary.AppendUvarint(data, uint64(id-previous))
		previous = id
	}
	return data
}

// ReadSet decodes what Set encoded.
func ReadSet(data []byte) ([]int32, error) {
	ids, err := readVarints(data)
	for i := 1; i < len(ids); i++ {
		ids[i] += ids[i-1]
	}
	return ids, err
}

func readVarints(data []byte) ([]int32, error) {
	values := make([]int32, 0, len(data))
	for len(data) > 0 {
		// Nearly all take one byte or two.
		if data[0] < 0x80 {
			values, data = append(values, int32(data[0])), data[1:]
			continue
		} else if len(data) > 1 && data[1] < 0x80 {
			values, data = append(values, int32(data[0]&0x7f)|int32(data[1])<<7), data[2:]
			continue
		}
		value, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, errCorrupt
		}
		values = append(values, int32(value))
		data = data[size:]
	}
	return values, nil
}
