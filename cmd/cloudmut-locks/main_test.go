package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
	"github.com/cloudmut/cloudmut/progress"
)

const (
	// asCommand makes the test binary the command.
	asCommand = "CLOUDMUT_LOCKS_TEST_COMMAND"
	// patience bounds what must happen. Only a test that fails waits this long.
	patience = 3 * time.Minute
)

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// An environment is all that the command's process gets. It has nothing of the user's, so no real credential is found.
type environment []string

type result struct {
	status         int
	stdout, stderr string
}

func (env environment) run(t *testing.T, args ...string) result {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append([]string{asCommand + "=1", "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0"}, env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	_ = cmd.Wait() // the status says how it ended
	assert.NotRegexp(t, `[\x00-\x09\x0b-\x1f\x7f-\x9f\x{202e}]|(?i:secret)\b|cloudmut: (unknown|transient)`, stdout.String()+stderr.String())
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (env environment) succeeds(t *testing.T, args ...string) string {
	t.Helper()
	r := env.run(t, args...)
	require.Zero(t, r.status, r.stderr)
	return r.stdout
}

func (env environment) fails(t *testing.T, words string, args ...string) {
	t.Helper()
	r := env.run(t, args...)
	assert.Equal(t, 1, r.status)
	assert.Contains(t, r.stderr, words)
	assert.Empty(t, r.stdout)
}

func (env environment) tickets(t *testing.T, url string) (tickets []keyedmutex.Ticket) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(env.succeeds(t, "list", "-json", url)), &tickets))
	return tickets
}

func TestHelp(t *testing.T) {
	for _, args := range [][]string{{"-h"}, {"--help"}, {"help"}, {"break", "-h"}} {
		assert.Equal(t, usage, environment{}.succeeds(t, args...))
	}
	assert.Equal(t, result{2, "", usage}, environment{}.run(t))
}

func TestBadUsageIsNamedAndNotRepeated(t *testing.T) {
	for line, want := range map[string]string{
		"azblob://a/b?sig=SECRET":                       "must be list, break or prune",
		"list":                                          "list takes one URL",
		"list -all kube://a":                            "not defined: -all",
		"prune -json kube://a":                          "only list takes -json",
		"break kube://a":                                "and then an ID",
		"list /var/locks":                               "must be like file:///dir",
		"list gs://bucket":                              "must be like file:///dir",
		"list file://locks":                             "three slashes",
		"list s3://":                                    "names no bucket",
		"list s3://key:SECRET@bucket":                   "no password",
		"list s3://key:a/SECRET@bucket":                 "no password",
		"list azblob://account/state?sig=SECRET":        "no password",
		"list https://a.blob.invalid/state?sig=SECRET":  "no password",
		"list azblob://account":                         "and then a container",
		"list azblob://account.blob.invalid/state":      "bare name",
		"list kube://namespace/lease":                   "a namespace and nothing else",
		"list etcd://127.0.0.1/prefix":                  "a host and a port",
		"list etcd://root:SECRET@127.0.0.1:2379/prefix": "no password",
	} {
		r := environment{}.run(t, strings.Fields(line)...)
		assert.Equal(t, 2, r.status, line)
		assert.Contains(t, r.stderr, want, line)
	}
}

func TestADirectory(t *testing.T) {
	var env environment
	dir := filepath.Join(t.TempDir(), "my locks")
	url := "file://" + dir
	env.fails(t, "does not exist", "list", url)
	require.NoError(t, os.Mkdir(dir, 0o700), "list made the directory")
	assert.Equal(t, "[]\n", env.succeeds(t, "list", url, "-json"))
	assert.Equal(t, "Idle keys removed: 0\n", env.succeeds(t, "prune", url))
	env.fails(t, "the directory is empty", "break", url, "an-id")
	assert.NoFileExists(t, filepath.Join(dir, "guard"))
	backend, err := filelock.New(dir, filelock.Options{})
	require.NoError(t, err)
	env.fails(t, "is not a lock directory", "prune", "file://"+filepath.Dir(dir))
	assert.Equal(t, "[]\n", env.succeeds(t, "list", url, "-json"))

	const name = "a\x1b[2J\u009b\u202e\tb\nc"
	m := &keyedmutex.Mutex{Backend: backend}
	held, err := m.Lock(progress.WithName(t.Context(), name), name)
	require.NoError(t, err)
	assert.Regexp(t, `^KEY +STATE +HOLDER +HOST +PID +FOR +ID\n"a\\x1b.*c" +held +"a\\x1b.*c" +\S+ +\d+ +\w+s +\S+\n$`, env.succeeds(t, "list", url))
	ticket := env.tickets(t, url)[0]
	assert.Equal(t, name, ticket.Holder)
	env.fails(t, "is alive and holds the key", "break", url, ticket.ID)

	idle, err := m.Lock(t.Context(), "idle")
	require.NoError(t, err)
	idle.UnlockAfter(time.Nanosecond)
	held.UnlockAfter(time.Hour)
	assert.Contains(t, env.succeeds(t, "break", url, ticket.ID), "Ended the cool-down")
	assert.Equal(t, result{0, "Idle keys removed: 1\n", "Looking for idle keys.\nchecked 1 of 1 keys, removed 1\n"}, env.run(t, "prune", url))
}
