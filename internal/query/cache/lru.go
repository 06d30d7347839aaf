package cache

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// LRU keeps values up to a total weight, and drops those that were used longest ago. The newest always stays.
type LRU[K comparable, V any] struct {
	mutex            sync.Mutex
	entries          *simplelru.LRU[K, weighted[V]]
	total, maxWeight int
}

type weighted[V any] struct {
	value  V
	weight int
}

// NewLRU returns an empty cache.
func NewLRU[K comparable, V any](maxWeight int) *LRU[K, V] {
	c := &LRU[K, V]{maxWeight: maxWeight}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ K, gone weighted[V]) { c.total -= gone.weight }) // Only a size below 1 fails.
	return c
}

// Get counts as a use.
func (c *LRU[K, V]) Get(key K) (V, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	entry, found := c.entries.Get(key)
	return entry.value, found
}

// Put adds or replaces a value.
func (c *LRU[K, V]) Put(key K, value V, weight int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, weighted[V]{value, weight})
	for c.total += weight; c.total > c.maxWeight && c.entries.Len() > 1; {
		c.entries.RemoveOldest()
	}
}

// Keys are in the order of use, the oldest first.
func (c *LRU[K, V]) Keys() []K {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.entries.Keys()
}

// DeleteFunc drops the entries for which drop is true.
func (c *LRU[K, V]) DeleteFunc(drop func(K, V) bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, key := range c.entries.Keys() {
		if entry, _ := c.entries.Peek(key); drop(key, entry.value) {
			c.entries.Remove(key)
		}
	}
}
