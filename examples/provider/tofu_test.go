package main_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/examples/provider/kusto"
)

// TestMain lets OpenTofu start this binary as the provider. That saves a second
// build, and under -race it checks the provider too.
func TestMain(m *testing.M) {
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "" {
		kusto.Serve()
		return
	}
	goleak.VerifyTestMain(m)
}

// A workspace is a copy of testdata in which the real OpenTofu runs, offline.
type workspace struct {
	t         *testing.T
	tofu, dir string
	env       []string
}

// newWorkspace serves service on loopback, and points the configuration at it.
func newWorkspace(t *testing.T, service http.Handler) *workspace {
	tofu, err := exec.LookPath("tofu")
	if err != nil {
		t.Skip("tofu is not on PATH; install OpenTofu, for example with: micromamba install -c conda-forge opentofu")
	}
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)

	dir, plugins := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(plugins, "terraform-provider-kusto")))
	// With an override there is no init, and with no other method there is no registry.
	config := filepath.Join(dir, "tofurc")
	require.NoError(t, os.WriteFile(config,
		fmt.Appendf(nil, "provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", kusto.Address, plugins), 0o600))

	return &workspace{t: t, tofu: tofu, dir: dir, env: []string{
		"HOME=" + dir, "TF_CLI_CONFIG_FILE=" + config, "CHECKPOINT_DISABLE=1", "TF_INPUT=0",
		"TF_LOG_PROVIDER=INFO", "TF_LOG_PATH=" + filepath.Join(dir, "log"),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0", "TF_VAR_endpoint=" + server.URL,
	}}
}

func (w *workspace) set(variable, value string) { w.env = append(w.env, "TF_VAR_"+variable+"="+value) }

// run returns the output of a tofu command.
func (w *workspace) run(args ...string) (string, error) {
	cmd := exec.CommandContext(w.t.Context(), w.tofu, append(args, "-no-color")...)
	cmd.Dir, cmd.Env = w.dir, w.env
	// An interrupt lets it stop its providers, which a kill would leave behind.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (w *workspace) mustRun(args ...string) string {
	w.t.Helper()
	out, err := w.run(args...)
	require.NoError(w.t, err, out)
	return out
}

// logged returns the names of the work that starts with verb, and has reported an event of that kind with words in it.
func (w *workspace) logged(kind, verb, words string) map[string]bool {
	log, _ := os.ReadFile(filepath.Join(w.dir, "log")) // it may not be there yet
	names := map[string]bool{}
	for _, m := range regexp.MustCompile(`(`+verb+` \S+): `+kind+`:.*`+words).FindAllSubmatch(log, -1) {
		names[string(m[1])] = true
	}
	return names
}
