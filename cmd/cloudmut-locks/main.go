// Command cloudmut-locks shows who holds cloudmut's locks, and frees one that is stuck.
//
//	cloudmut-locks list [-json] URL
//	cloudmut-locks break URL ID
//	cloudmut-locks prune URL
//
// Its -h gives the URL of each store, and where its credentials come from.
// Install it from a clone, with "go -C cmd/cloudmut-locks install .".
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

//go:embed usage.txt
var usage string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal kills it
	r, err := parseArgs(os.Args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
	case len(os.Args) == 1:
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	case err != nil:
		complain(err)
		fmt.Fprintln(os.Stderr, "Run cloudmut-locks -h for help.")
		os.Exit(2)
	default:
		if err := r.run(ctx); err != nil {
			complain(err)
			os.Exit(1)
		}
	}
}

// complain prints err, which may quote the store, as text.
func complain(err error) { fmt.Fprintln(os.Stderr, "cloudmut-locks:", tag.Sanitize(err.Error())) }

// A request is a command line that makes sense.
type request struct {
	command string
	place   place
	id      string
	json    bool
}

// parseArgs takes flags before, between and after the arguments. Its errors repeat no argument, which could hold a secret.
func parseArgs(args []string) (r request, err error) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&r.json, "json", false, "")
	var words []string
	for ; ; words, args = append(words, flags.Arg(0)), flags.Args()[1:] {
		if err := flags.Parse(args); err != nil {
			return r, err
		}
		if flags.NArg() == 0 {
			break
		}
	}
	if len(words) > 0 {
		r.command, words = words[0], words[1:]
	}
	switch {
	case r.command == "help":
		return r, flag.ErrHelp
	case r.command != "list" && r.command != "break" && r.command != "prune":
		return r, errors.New("the first argument must be list, break or prune")
	case r.json && r.command != "list":
		return r, errors.New("only list takes -json")
	case r.command == "break" && len(words) != 2:
		return r, errors.New("break takes a URL, and then an ID from list")
	case r.command == "break":
		r.id = strings.Trim(words[1], " \t\r\n\"',") // as it is copied from JSON
	case len(words) != 1:
		return r, fmt.Errorf("%s takes one URL", r.command)
	}
	r.place, err = parseURL(words[0])
	return r, err
}

func (r request) run(ctx context.Context) error {
	locks, err := r.place.open(ctx)
	if err != nil {
		return err
	}
	var leftOut atomic.Bool
	ctx = progress.WithObserver(ctx, func(_ context.Context, e progress.Event) {
		if e.Kind == progress.Failed {
			leftOut.Store(true)
			complain(fmt.Errorf("warning: one key is left out: %w", e.Err))
		}
	})
	switch r.command {
	case "break":
		return breakClaim(ctx, locks, r.id)
	case "prune":
		return prune(ctx, locks)
	}
	tickets, err := locks.Tickets(ctx)
	switch {
	case err != nil:
		return err
	case r.json:
		err = printJSON(tickets)
	case len(tickets) > 0:
		err = printTable(tickets)
	case leftOut.Load():
		_, err = fmt.Println("The keys that could be read are free.")
	default:
		_, err = fmt.Printf("No key is held, waited for or cooling down in %s.\n", text(r.place.String()))
		if r.place.scheme != "file" && r.place.path != "" {
			fmt.Println("If you expected some, check the prefix: it is the locks' own, and is left out if the programs set none.")
		}
	}
	if err == nil && leftOut.Load() {
		return errors.New("the list is not complete, and a key that cannot be read cannot be locked either")
	}
	return err
}
