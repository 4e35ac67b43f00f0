package tofu

import (
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// childVariable is set in the copy of the test binary that runs in the namespace.
const childVariable = "TOFU_TEST_IN_NAMESPACE"

// WithOnlyLoopback runs test in a copy of this process that has a new network
// namespace, so that nothing it starts can reach another machine, whatever its
// settings. t must be a top-level test. It is skipped if the system refuses the namespace.
func WithOnlyLoopback(t *testing.T, test func(*testing.T)) {
	if os.Getenv(childVariable) != "" {
		requireNoNetwork(t)
		startLoopback(t)
		test(t)
		return
	}

	self, err := os.Executable()
	require.NoError(t, err)
	child := exec.CommandContext(t.Context(), self, "-test.v", "-test.parallel=8", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	child.Stdout, child.Stderr = t.Output(), t.Output()
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 { // others may have a network namespace only inside a user namespace
		child.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		child.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		child.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := child.Start(); err != nil {
		t.Skipf("the providers run only in a network namespace of their own, and this system refused one: %v", err)
	}
	require.NoError(t, child.Wait())
}

// requireNoNetwork checks that the namespace is new: there, even loopback is down.
func requireNoNetwork(t *testing.T) {
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, i := range interfaces {
		require.Zero(t, i.Flags&net.FlagUp, "%s is up, so this is not a new network namespace: unset %s", i.Name, childVariable)
	}
}

func startLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	require.NoError(t, err)
	request.SetUint16(unix.IFF_UP)
	require.NoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}
