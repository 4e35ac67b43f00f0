package filelock

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A queue is the path of the directory that holds one key's tickets. It exists
// only while it has any. Its methods need the guard.
type queue string

// list returns the tickets, first come first.
func (q queue) list() ([]ticket, error) {
	entries, err := os.ReadDir(string(q))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var tickets []ticket
	for _, e := range entries {
		if ticketPattern.MatchString(e.Name()) {
			tickets = append(tickets, ticket(filepath.Join(string(q), e.Name())))
		}
	}
	return tickets, nil
}

func nextPlace(tickets []ticket) uint64 {
	if len(tickets) == 0 {
		return 1
	}
	digits, _, _ := strings.Cut(filepath.Base(string(tickets[len(tickets)-1])), "-")
	last, _ := strconv.ParseUint(digits, 10, 64) // 19 digits always fit
	return last + 1
}

// tidy removes the tickets that are over, and the queue if that was all of
// them. No hold depends on it, so what fails is left for the next time.
func (q queue) tidy() {
	tickets, _ := q.list()
	for _, t := range tickets {
		_, _ = t.settle()
	}
	_ = os.Remove(string(q))
}
