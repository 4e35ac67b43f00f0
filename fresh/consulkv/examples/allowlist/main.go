// Command allowlist keeps a file's "allow_from = …" line in step with the
// addresses under a Consul prefix, one to a key. It replaces the file
// atomically, and leaves it alone while Consul is down or its answer is suspect.
//
//	go run ./examples/allowlist -prefix allow/ -out allow.conf
//
// It refuses an empty list, and the loss of more than half. To let such a change
// through, put the number of addresses that should remain in the key _expect
// under the prefix.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/hashicorp/consul/api"

	"github.com/cloudmut/cloudmut/fresh/consulkv"
	"github.com/cloudmut/cloudmut/progress"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stderr)
	stop()
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "allowlist:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stderr io.Writer) error {
	flags := flag.NewFlagSet("allowlist", flag.ContinueOnError)
	flags.SetOutput(stderr)
	address := flags.String("addr", "127.0.0.1:8500", "the Consul agent; start it with https:// for TLS")
	tokenFile := flags.String("token-file", "", "a file with the ACL token (default: the anonymous token)")
	prefix := flags.String("prefix", "allow/", "the folder that holds the addresses")
	out := flags.String("out", "allow.conf", "the file to write")
	if err := flags.Parse(args); err != nil {
		return err
	}
	list := allowList{prefix: strings.Trim(*prefix, "/") + "/"}
	if flags.NArg() > 0 || *address == "" || list.prefix == "/" || *out == "" {
		return errors.New("-addr, -prefix and -out must not be empty, and there are no other arguments")
	}
	config := &api.Config{Address: *address, Scheme: "http", Token: "anonymous", TokenFile: *tokenFile}
	client, err := api.NewClient(config)
	if err != nil {
		return err
	}
	defer config.HttpClient.CloseIdleConnections()
	log := slog.New(slog.NewTextHandler(stderr, nil))

	ctx = progress.WithObserver(ctx, progress.Log(log)) // outages and refusals
	guard := consulkv.Prefix(client, list.prefix, consulkv.Options{})
	guard.Accept = list.accept
	return guard.Watch(ctx, func(_ context.Context, pairs api.KVPairs) error {
		log.Info("rendering", "file", *out)
		return replaceFile(*out, list.render(pairs))
	})
}
