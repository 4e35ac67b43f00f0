//go:build unix

package filelock

import (
	"fmt"
	"os"
	"syscall"
)

// checkPrivate refuses a directory whose tickets another user could remove.
// The user's own group may write: a umask of 002 makes every directory so.
func checkPrivate(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	owner, mode := info.Sys().(*syscall.Stat_t), info.Mode().Perm()
	if int(owner.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not private to user %d, but belongs to user %d: run as that user", path, os.Geteuid(), owner.Uid)
	}
	if mode&0o002 != 0 || mode&0o020 != 0 && int(owner.Gid) != os.Getegid() {
		return fmt.Errorf("%s is not private to user %d (owner %d, group %d, mode %#o): use a new directory, or chmod 700 this one",
			path, os.Geteuid(), owner.Uid, owner.Gid, mode)
	}
	return nil
}
