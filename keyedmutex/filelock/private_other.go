//go:build !unix

package filelock

// checkPrivate has no modes to go by here. On Windows the directory inherits
// its parent's access list, which is private below the user's profile.
func checkPrivate(string) error { return nil }
