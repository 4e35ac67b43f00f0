package filelock

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// A ticketFile is the path of the file that is one claim's place in a queue. Its
// owner keeps it locked, and it is never locked again once the owner has left.
type ticketFile string

// owned reports whether the ticket's owner is still there. It asks with a
// shared lock, so that those who ask do not take each other for the owner.
func (f ticketFile) owned() (bool, error) {
	probe := flock.New(string(f), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	if err != nil {
		return false, err
	}
	return !free, probe.Unlock()
}

// A standing is what a ticket's file and lock say of it now.
type standing struct {
	queue.Ticket
	record    record
	counts    bool
	unwritten bool // its cool-down has begun, and that is not yet written
}

// look changes nothing. It needs the guard.
func (f ticketFile) look() (standing, error) {
	// In this order: an owner's last record is written before it unlocks.
	owned, err := f.owned()
	if err != nil {
		return standing{}, err
	}
	r, err := f.read()
	switch {
	case err != nil:
		return standing{}, err
	case owned && r.granted: // whatever it has written on its way out
		return standing{Ticket: r.ticket(queue.Held), record: r, counts: true}, nil
	case owned:
		return standing{Ticket: r.ticket(queue.Waiting), record: r, counts: true}, nil
	}
	// Nobody knows how long ago a time in the future was: count from now.
	unwritten := r.State == held || r.State == cooling && r.since().After(time.Now())
	if unwritten {
		r.Since = f.latestDeath(r).UnixNano()
	}
	t := r.ticket(queue.Cooling)
	return standing{Ticket: t, record: r, counts: t.Left > 0 && (unwritten || r.State == cooling), unwritten: unwritten}, nil
}

// latestDeath is a time by which the ticket's owner had died, or been suspended for good.
func (f ticketFile) latestDeath(r record) time.Time {
	now := time.Now()
	if info, err := os.Stat(string(f)); err == nil && r.Dated && r.State == held && now.Sub(info.ModTime()) > touchMargin {
		return info.ModTime().Add(touchMargin)
	}
	return now
}

// inspect returns how the ticket stands now, and whether it still counts. If its
// owner has left, it starts the cool-down that is due, or removes a ticket that
// is over. It needs the guard.
func (f ticketFile) inspect() (t queue.Ticket, counts bool, err error) {
	if own, ok := unreleased.Load(f); ok {
		return *own.(*lease).ticket.Load(), true, nil
	}
	s, err := f.look()
	switch {
	case err != nil:
	case !s.counts:
		_ = os.Remove(string(f)) // Windows refuses while a waiter has it open; it is over all the same
	case s.unwritten:
		err = f.append(record{State: cooling, Cooldown: s.record.Cooldown, Since: s.record.Since})
	}
	return s.Ticket, s.counts, err
}

func (f ticketFile) read() (record, error) {
	file, err := os.Open(string(f))
	if err != nil {
		return record{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, 1, math.MaxInt32))
	return parseRecords(text), err
}

func (f ticketFile) append(r record) error {
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(r.line())
	return errors.Join(err, file.Close())
}

func (f ticketFile) errRemoved() error {
	return fmt.Errorf("%s was removed while in use, by an operator's break or by a program that cleans the lock directory", f)
}
