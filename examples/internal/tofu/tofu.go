// Package tofu runs the real OpenTofu in tests, with one local provider and no registry.
package tofu

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// timeout ends a command that hangs, before go test's own limit would leave its processes behind.
const timeout = 8 * time.Minute

// A Workspace is a temporary copy of a configuration.
type Workspace struct {
	Dir string
	Env []string // the whole environment of OpenTofu and its providers: nothing is inherited

	t       *testing.T
	program string
}

// Find returns the path of OpenTofu, or skips the test.
func Find(t *testing.T) string {
	t.Helper()
	program, err := exec.LookPath("tofu")
	if err != nil {
		t.Skip("tofu is not on PATH; install OpenTofu, for example with: micromamba install -c conda-forge opentofu")
	}
	return program
}

// FindProvider returns the path of a released provider's program, or skips the test.
func FindProvider(t *testing.T, name string) string {
	t.Helper()
	program, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on PATH; .ci/programs installs it from conda-forge", name)
	}
	return program
}

// New copies the directory configuration. The provider whose source is address is the program at provider.
func New(t *testing.T, configuration, address, provider string) *Workspace {
	t.Helper()
	program := Find(t)
	dir, plugins := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(configuration)))
	require.NoError(t, os.Symlink(provider, filepath.Join(plugins, "terraform-provider-"+path.Base(address))))
	// With an override there is no init, and with no other method there is no registry.
	settings := filepath.Join(dir, "tofurc")
	require.NoError(t, os.WriteFile(settings,
		fmt.Appendf(nil, "provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", address, plugins), 0o600))

	return &Workspace{t: t, program: program, Dir: dir, Env: []string{
		"HOME=" + dir, "TF_CLI_CONFIG_FILE=" + settings, "CHECKPOINT_DISABLE=1", "TF_INPUT=0",
	}}
}

// Set gives an input variable its value.
func (w *Workspace) Set(variable, value string) { w.Env = append(w.Env, "TF_VAR_"+variable+"="+value) }

// Run returns the output of a tofu command.
func (w *Workspace) Run(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(w.t.Context(), timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, w.program, append(args, "-no-color")...)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	// An interrupt lets it stop its providers, which a kill would leave behind.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// MustRun is Run for a command that has to succeed.
func (w *Workspace) MustRun(args ...string) string {
	w.t.Helper()
	out, err := w.Run(args...)
	require.NoError(w.t, err, out)
	return out
}
