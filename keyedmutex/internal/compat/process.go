package compat

import (
	"archive/zip"
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// releases is oldest first.
var releases = []string{"b96c39bd82275259943fab59c68edee8c38c6679", "f48e3e0b844e16e6f3e1e50014520a382dae9c70"}

//go:embed testdata
var sources embed.FS

func workingTree(t *testing.T) string {
	top, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
	if err != nil || exec.Command("git", "cat-file", "-e", releases[0]).Run() != nil {
		t.Skipf("needs git, and a clone that has commit %.7s", releases[0])
	}
	return strings.TrimSpace(string(top))
}

// checkOut returns the root of a copy of commit.
func checkOut(t *testing.T, repository, commit string) string {
	archive, err := exec.Command("git", "-C", repository, "archive", "--format=zip", commit).Output()
	require.NoError(t, err)
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	require.NoError(t, err)
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, files))
	return root
}

// build returns the path of testdata's program for the back end pkg, built against the tree at root.
func build(t *testing.T, root, pkg string) string {
	dir := t.TempDir()
	testdata, err := fs.Sub(sources, "testdata")
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, testdata))
	program := filepath.Join(dir, "program.exe")
	cmd := exec.Command("go", "build", "-o", program, filepath.Join(dir, "main.go"), filepath.Join(dir, pkg+".go"))
	cmd.Dir, cmd.Env = filepath.Join(root, "keyedmutex", pkg), append(os.Environ(), "GOWORK=off")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

// A process is a running program, which takes one command at a time.
type process struct {
	t   *testing.T
	cmd *exec.Cmd
	in  *json.Encoder
	out *json.Decoder
}

type command struct {
	Claim             *keyedmutex.Claim // nil: release, with Cooldown
	Timeout, Cooldown time.Duration
	AskLost           bool // do neither, and say whether the lease is lost
}

func start(t *testing.T, program, store string, ttl time.Duration) *process {
	cmd := exec.Command(program, store, ttl.String())
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	p := &process{t: t, cmd: cmd, in: json.NewEncoder(in), out: json.NewDecoder(out)}
	t.Cleanup(p.kill)
	return p
}

func (p *process) kill() { _, _ = p.cmd.Process.Kill(), p.cmd.Wait() }

func (p *process) send(c command) { require.NoError(p.t, p.in.Encode(c)) }

func (p *process) answer() (answer string) {
	require.NoError(p.t, p.out.Decode(&answer))
	return answer
}

func (p *process) expect(want string) {
	p.t.Helper()
	require.Equal(p.t, want, p.answer())
}

func (p *process) acquire(c keyedmutex.Claim, want string) {
	p.t.Helper()
	p.send(command{Claim: &c, Timeout: timeout})
	p.expect(want)
}

func (p *process) release(cooldown time.Duration) {
	p.t.Helper()
	p.send(command{Cooldown: cooldown, Timeout: timeout})
	p.expect("ok")
}
