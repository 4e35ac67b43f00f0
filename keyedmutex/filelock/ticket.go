package filelock

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/gofrs/flock"
)

// A ticket is the path of the file that is one claim's place in a queue. Its
// owner keeps it locked, and it is never locked again once the owner has left.
type ticket string

// owned reports whether the ticket's owner is still there. It asks with a
// shared lock, so that those who ask do not take each other for the owner.
func (t ticket) owned() (bool, error) {
	probe := flock.New(string(t), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	if err != nil {
		return false, err
	}
	return !free, probe.Unlock()
}

// settle returns how the ticket stands now. If its owner has left, it starts
// the cool-down that is due, or removes a ticket that is over. It needs the guard.
func (t ticket) settle() (record, error) {
	// In this order: an owner's last record is written before it unlocks.
	owned, err := t.owned()
	if err != nil {
		return record{}, err
	}
	r, err := t.read()
	if err != nil {
		return record{}, err
	}
	if owned {
		if r.State != waiting {
			r.State = held // whatever it has written on its way out
		}
		return r, nil
	}
	// Nobody knows when a holder died, or how long ago a time in the future was: count from now.
	if r.State == held || r.State == cooling && r.left() > r.Cooldown {
		last := lastRecord(r.Cooldown)
		if r.State, r.Since = last.State, last.Since; r.State == cooling {
			return r, t.append(last)
		}
	}
	if r.State != cooling || r.left() <= 0 {
		r.State = released
		_ = os.Remove(string(t)) // Windows refuses while a waiter has it open; it is over all the same
	}
	return r, nil
}

func (t ticket) read() (record, error) {
	f, err := os.Open(string(t))
	if err != nil {
		return record{}, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.NewSectionReader(f, 1, math.MaxInt32))
	return parseRecords(text), err
}

func (t ticket) append(r record) error {
	f, err := os.OpenFile(string(t), os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return t.removed()
	} else if err != nil {
		return err
	}
	_, err = f.Write(r.line())
	return errors.Join(err, f.Close())
}

// ahead returns the part of its queue that came before t.
func (t ticket) ahead(all []ticket) ([]ticket, error) {
	i := slices.Index(all, t)
	if i < 0 {
		return nil, t.removed()
	}
	return all[:i], nil
}

var errRemoved = errors.New("was removed while in use: keep cleaners out of the lock directory")

func (t ticket) removed() error { return fmt.Errorf("%s %w", t, errRemoved) }
