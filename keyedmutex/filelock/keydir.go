package filelock

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A keyDir is the path of the directory that holds one key's tickets. It exists
// only while it has any. Its methods need the guard.
type keyDir string

func (k keyDir) file(name string) ticketFile {
	return ticketFile(string(k) + string(filepath.Separator) + name)
}

// list returns the names of the tickets, oldest first.
func (k keyDir) list() ([]string, error) {
	f, err := os.Open(string(k))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	names = slices.DeleteFunc(names, func(name string) bool { return !isTicketName(name) })
	slices.Sort(names)
	return names, err
}

func (k keyDir) removeIfEmpty() bool { return os.Remove(string(k)) == nil }

// prune removes those of the named tickets that are over, and reports whether that was the end of k.
func (k keyDir) prune(names []string) (gone bool, err error) {
	for _, name := range names {
		_, _, failure := k.file(name).inspect()
		err = errors.Join(err, failure)
	}
	return k.removeIfEmpty(), err
}

func nextPlace(names []string) uint64 {
	if len(names) == 0 {
		return 1
	}
	digits, _, _ := strings.Cut(names[len(names)-1], "-")
	last, _ := strconv.ParseUint(digits, 10, 64) // 19 digits always fit
	return last + 1
}
