package packed

import (
	"math/bits"
	"slices"
)

// inflater decodes DEFLATE (RFC 1951) from memory. A packed text is about a hundred bytes with a Huffman code of its own,
// and the library's reader spends most of its time on setting up tables for all 286 symbols. These are only as large as the code.
type inflater struct {
	in []byte
	// bits has the next count bits, the first one lowest. Count falls below 0 if the data is cut off or corrupt.
	bits  uint64
	count int
	// out begins with the dictionary.
	out                          []byte
	literals, distances, lengths huffman
}

// inflate returns a text that is valid until the next call.
func (z *inflater) inflate(data, dictionary []byte) (text []byte, ok bool) {
	const stored, fixed, dynamic = 0, 1, 2
	z.in, z.bits, z.count, z.out = data, 0, 0, append(z.out[:0], dictionary...)
	for last := false; !last; {
		last = z.take(1) == 1
		switch z.take(2) {
		case stored:
			ok = z.storedBlock()
		case fixed:
			ok = z.block(&fixedLiterals, &fixedDistances)
		case dynamic:
			ok = z.readCodes() && z.block(&z.literals, &z.distances)
		default:
			ok = false
		}
		if !ok || z.count < 0 {
			return nil, false
		}
	}
	return z.out[len(dictionary):], true
}

func (z *inflater) refill() {
	for ; z.count >= 0 && z.count <= 56 && len(z.in) > 0; z.count += 8 {
		z.bits, z.in = z.bits|uint64(z.in[0])<<z.count, z.in[1:]
	}
}

// take reads a number of up to 16 bits.
func (z *inflater) take(width int) int {
	if z.count < width {
		z.refill()
	}
	value := z.bits & (1<<width - 1)
	z.bits, z.count = z.bits>>width, z.count-width
	return int(value)
}

func (z *inflater) symbol(h *huffman) int {
	if z.count < longestCode {
		z.refill()
	}
	c := h.table[z.bits&uint64(len(h.table)-1)]
	if z.bits, z.count = z.bits>>c.length, z.count-int(c.length); c.length == 0 {
		z.count = -1
	}
	return int(c.symbol)
}

func (z *inflater) storedBlock() bool {
	z.take(z.count & 7)
	size, complement := z.take(16), z.take(16)
	for range size {
		z.out = append(z.out, byte(z.take(8)))
	}
	return size^complement == 0xffff
}

const endOfBlock, longestMatch, lastDistance = 256, 285, 29

// block decodes literal bytes, and matches that repeat earlier ones.
func (z *inflater) block(literals, distances *huffman) bool {
	for z.count >= 0 {
		switch symbol := z.symbol(literals); {
		case symbol < endOfBlock:
			z.out = append(z.out, byte(symbol))
		case symbol == endOfBlock:
			return true
		default:
			length := 258
			if symbol < longestMatch {
				length = 3 + z.widen(symbol-endOfBlock-1, 2)
			}
			distance := z.symbol(distances)
			if symbol > longestMatch || distance > lastDistance {
				return false
			}
			from := len(z.out) - 1 - z.widen(distance, 1)
			if from < 0 {
				return false
			}
			// A match may run on into the bytes that it makes.
			for end := len(z.out) + length; len(z.out) < end; {
				z.out = append(z.out, z.out[from:from+min(end-len(z.out), len(z.out)-from)]...)
			}
		}
	}
	return false
}

// widen reads the rest of a length or a distance. Its symbol is like a float: an exponent, and the first few bits of the value.
func (z *inflater) widen(symbol, known int) int {
	extra := symbol>>known - 1
	if extra <= 0 {
		return symbol
	}
	return (1<<known|symbol&(1<<known-1))<<extra | z.take(extra)
}

// lengthOrder is the order in which a block gives the code of its code lengths.
var lengthOrder = [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// readCodes reads a block's own codes, as the length of each symbol's.
func (z *inflater) readCodes() bool {
	const repeatLast, fewZeros, manyZeros = 16, 17, 18
	literals, distances, given := 257+z.take(5), 1+z.take(5), 4+z.take(4)
	var lengths [len(lengthOrder)]int
	for _, symbol := range lengthOrder[:given] {
		lengths[symbol] = z.take(3)
	}
	z.lengths.set(lengths[:])
	z.literals.codes, z.distances.codes = z.literals.codes[:0], z.distances.codes[:0]
	at, length := 0, 0
	for at < literals+distances && z.count >= 0 {
		times := 1
		switch symbol := z.symbol(&z.lengths); symbol {
		case repeatLast:
			times = 3 + z.take(2)
		case fewZeros:
			length, times = 0, 3+z.take(3)
		case manyZeros:
			length, times = 0, 11+z.take(7)
		default:
			length = symbol
		}
		for i := at; i < at+times && length > 0; i++ {
			if i < literals {
				z.literals.add(i, length)
			} else {
				z.distances.add(i-literals, length)
			}
		}
		at += times
	}
	z.literals.build()
	z.distances.build()
	return at == literals+distances
}

const longestCode = 15

// huffman is a canonical Huffman code.
type huffman struct {
	// codes are those of the symbols in use, in their order.
	codes []code
	// table has the code that each value of the next bits begins with.
	table []code
}

type code struct {
	symbol uint16
	length uint8
}

func (h *huffman) add(symbol, length int) {
	h.codes = append(h.codes, code{uint16(symbol), uint8(length)})
}

// set takes the length of each symbol's code, or 0 for none.
func (h *huffman) set(lengths []int) {
	h.codes = h.codes[:0]
	for symbol, length := range lengths {
		if length > 0 {
			h.add(symbol, length)
		}
	}
	h.build()
}

func (h *huffman) build() {
	var counts, next [longestCode + 1]uint16
	var longest uint8
	for _, c := range h.codes {
		counts[c.length], longest = counts[c.length]+1, max(longest, c.length)
	}
	for length := range longest {
		next[length+1] = (next[length] + counts[length]) << 1
	}
	h.table = slices.Grow(h.table[:0], 1<<longest)[:1<<longest]
	clear(h.table)
	for _, c := range h.codes {
		for at := int(bits.Reverse16(next[c.length]) >> (16 - c.length)); at < len(h.table); at += 1 << c.length {
			h.table[at] = c
		}
		next[c.length]++
	}
}

var fixedLiterals, fixedDistances = func() (literals, distances huffman) {
	of := func(length, symbols int) []int { return slices.Repeat([]int{length}, symbols) }
	literals.set(slices.Concat(of(8, 144), of(9, 112), of(7, 24), of(8, 8)))
	distances.set(of(5, 32))
	return literals, distances
}()
