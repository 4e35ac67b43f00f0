package filelock_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
	"github.com/cloudmut/cloudmut/progress"
)

// Two Mutexes on one directory exclude each other, as those of two processes do.
func Example() {
	dir, err := os.MkdirTemp("", "locks")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	process := func() *keyedmutex.Mutex {
		backend, err := filelock.New(dir, filelock.Options{})
		if err != nil {
			log.Fatal(err)
		}
		return &keyedmutex.Mutex{Backend: backend}
	}
	east, west := process(), process()

	held, err := east.Lock(progress.WithName(context.Background(), "script a"), "clusters/analytics")
	if err != nil {
		log.Fatal(err)
	}
	defer held.Unlock()

	_, err = west.Acquire(context.Background(), keyedmutex.Request{Keys: []string{"clusters/analytics"}, Try: true})
	var refusal *keyedmutex.Error
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Key, "is held by", refusal.Holder)
	}
	// Output: clusters/analytics is held by script a
}

// Call this once, before the first lock is taken. No call site changes.
func ExampleNew() {
	home, err := os.UserHomeDir()
	if err != nil {
		log.Fatal(err)
	}
	backend, err := filelock.New(filepath.Join(home, ".myprovider", "locks"), filelock.Options{})
	if err != nil {
		log.Fatal(err)
	}
	keyedmutex.SetDefault(&keyedmutex.Mutex{Backend: backend})
}
