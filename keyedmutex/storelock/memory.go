package storelock

import "time"

// sightings say since when, by this process's clock, each ticket of one document
// is known to have been unrenewed. A map is not changed once it is made.
type sightings map[renewal]time.Time

type renewal struct {
	ticket string
	number uint64
}

// observe takes the tickets of a document that had the given age by now. It brings
// the Idle of each up to now, and returns what is known about them from here on.
func (s sightings) observe(tickets []ticket, age time.Duration, now time.Time) sightings {
	next := make(sightings, len(tickets))
	for i, t := range tickets {
		r := renewal{t.ID, t.Renewal}
		since := now.Add(-max(age, 0)).Add(-t.Idle)
		if earlier, seen := s[r]; seen && earlier.Before(since) {
			since = earlier
		}
		next[r], tickets[i].Idle = since, now.Sub(since)
	}
	return next
}

// maxRemembered bounds a memory, in tickets.
const maxRemembered = 10_000

// A history is what a worker leaves to the next one of its key.
type history struct {
	seen       sightings // so that one Try after another can see a ticket run out
	last       write
	unfinished []unfinishedRelease
}

// An unfinishedRelease is a ticket that its claim failed to remove, or to make a cool-down.
type unfinishedRelease struct {
	id       string
	cooldown time.Duration
	began    time.Time
}

func (h history) size() int { return len(h.seen) + len(h.unfinished) }

// A memory keeps the histories of keys that have no claim now. Forgetting only makes a ticket last longer.
type memory struct {
	documents map[string]history
	tickets   int
}

// take removes and returns what is remembered of a document, if anything.
func (m *memory) take(name string) history {
	h := m.documents[name]
	delete(m.documents, name)
	m.tickets -= h.size()
	return h
}

func (m *memory) keep(name string, h history) {
	if h.size() == 0 {
		return
	}
	if m.documents == nil {
		m.documents = map[string]history{}
	}
	// Any will do. Forgetting the oldest would starve a caller that tries too many keys in turn.
	for other := range m.documents {
		if m.tickets+h.size() <= maxRemembered {
			break
		}
		m.take(other)
	}
	m.documents[name] = h
	m.tickets += h.size()
}
