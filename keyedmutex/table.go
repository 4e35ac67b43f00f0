package keyedmutex

// A table has an entry for each key that is held, waited for or cooling down, and for no other.
type table struct {
	entries index
	cooling coolingHeap
	spare   spares[entry]
}

// An entry is the state of one key.
type entry struct {
	key     string
	hash    uint64
	chain   *entry // the next in its bucket of the index
	holders list   // one exclusive claim, or any number of shared ones
	queue   list   // in order of arrival. Its first is never one that admits would let in
	cooling *cooling
}

// entry returns the entry for c's key, which it makes if need be.
func (t *table) entry(c *claim) *entry {
	if c.hash == 0 {
		c.hash = t.entries.hash(c.key)
	}
	e := t.entries.find(c.key, c.hash)
	if e == nil {
		e = t.spare.get()
		e.key, e.hash = c.key, c.hash
		t.entries.add(e)
	}
	return e
}

// blocker returns a holder that keeps c out, if there is one.
func (e *entry) blocker(c *claim) *claim {
	if h := e.holders.first; h != nil && (!h.shared || !c.shared) {
		return h
	}
	return nil
}

func (e *entry) admits(c *claim) bool {
	return e.blocker(c) == nil && (e.cooling == nil || e.cooling.left(c) <= 0)
}

func (e *entry) hold(c *claim) {
	c.entry = e
	e.holders.push(c)
	c.grant.taken++
}

// serve follows every change to e. It grants what can be granted from the
// front of the queue, and forgets e if nothing is left of it.
func (t *table) serve(e *entry) {
	for c := e.queue.first; c != nil; c = e.queue.first {
		if e.blocker(c) != nil {
			return
		}
		c.grant.signal() // to go on, or else to time the cool-down
		if !e.admits(c) {
			return
		}
		e.queue.remove(c)
		e.hold(c)
	}
	if e.cooling != nil {
		t.enlist(e.cooling) // again, if a sweep passed it over
	} else if e.holders.first == nil {
		t.entries.remove(e)
		e.key = ""
		t.spare.put(e)
	}
}
