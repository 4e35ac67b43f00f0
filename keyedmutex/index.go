package keyedmutex

import "hash/maphash"

// An index finds entries by key. With a Go map, a lock and its unlock would
// hash the key three times, which is most of their cost, and the memory of the
// busiest moment would be kept for good.
type index struct {
	seed    maphash.Seed
	buckets []*entry // a power of two of them, each a chain
	count   int
}

const fewestBuckets = 64

func (x *index) hash(key string) uint64 {
	if x.buckets == nil {
		x.seed, x.buckets = maphash.MakeSeed(), make([]*entry, fewestBuckets)
	}
	return maphash.String(x.seed, key)
}

// find returns the entry for key, or nil.
func (x *index) find(key string, hash uint64) *entry {
	e := *x.bucket(hash)
	for e != nil && (e.hash != hash || e.key != key) {
		e = e.chain
	}
	return e
}

func (x *index) bucket(hash uint64) **entry { return &x.buckets[hash&uint64(len(x.buckets)-1)] }

// add inserts e, whose key and hash are set.
func (x *index) add(e *entry) {
	x.link(e)
	if x.count++; x.count > len(x.buckets) {
		x.resize(2 * len(x.buckets))
	}
}

func (x *index) link(e *entry) {
	head := x.bucket(e.hash)
	e.chain, *head = *head, e
}

func (x *index) remove(e *entry) {
	at := x.bucket(e.hash)
	for *at != e {
		at = &(*at).chain
	}
	*at, e.chain = e.chain, nil
	if x.count--; len(x.buckets) > fewestBuckets && x.count < len(x.buckets)/8 {
		x.resize(len(x.buckets) / 2)
	}
}

func (x *index) resize(buckets int) {
	old := x.buckets
	x.buckets = make([]*entry, buckets)
	for _, e := range old {
		for e != nil {
			next := e.chain
			x.link(e)
			e = next
		}
	}
}
