package cluster

import "math"

// bands of two MinHash values each find 19 in 20 messages that share three quarters of their words.
const bands = 4

// appendKeys adds the keys under which t is filed and sought: one or more for each ground on which it could match.
func appendKeys(keys []uint32, t *features) []uint32 {
	add := func(salt, hash uint32) {
		if hash != 0 {
			keys = append(keys, mix(hash+salt*0x9e3779b9))
		}
	}
	add(1, uint32(t.family))
	add(2, t.site)
	if t.errno != 0 {
		add(0, t.errno+t.opening)
	}
	if t.saysNothing {
		return keys
	}
	add(3, t.group)
	add(10, t.file)
	if lines := t.part(places); len(lines) > 0 {
		add(11, uint32(lines[0]))
	}
	if class := t.part(classWords); len(class) > 0 {
		add(4, t.function)
		for _, word := range class {
			add(5, word.id())
		}
	}
	words := t.part(messageWords)
	if len(words) == 0 || t.generic {
		return keys
	}
	heaviest := 0
	for _, word := range words {
		heaviest = max(heaviest, word.weight())
	}
	var least [2 * bands]uint32
	for i := range least {
		least[i] = math.MaxUint32
	}
	for _, word := range words {
		if word.weight()*3 <= heaviest {
			continue
		}
		for i := range least {
			least[i] = min(least[i], mix(word.id()+uint32(i)<<24))
		}
	}
	for band := range uint32(bands) {
		add(6+band, least[2*band]+mix(least[2*band+1]))
	}
	return keys
}
