// Package azbloblock makes a [keyedmutex.Mutex] hold between all who share a
// container of Azure Blob Storage, such as the one that has Terraform's state.
// It is package [storelock] on ETags, with one small block blob for each key.
//
// The client needs to read and write blobs in the container, as the role
// Storage Blob Data Contributor allows. Tickets and Prune need to list them too,
// and Prune to delete them. The first claim checks that the
// conditions of a write are honoured, and fails if they are not.
//
// docs/locks.md gives a lifecycle rule for accounts that keep versions.
package azbloblock

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// Options configures [New]. The zero value is the defaults.
type Options struct {
	// Prefix is the folder of the container that has the locks. Only Backends
	// with the same one exclude each other. Stray slashes make no difference.
	// Empty: "cloudmut/locks".
	Prefix string
	// TTL is how long a dead process goes on holding. 0: 30 s.
	TTL time.Duration
}

// New returns a Backend on client's container, and sends nothing.
func New(client *container.Client, o Options) (*storelock.Backend, error) {
	if client == nil {
		return nil, errors.New("azbloblock: client is nil")
	}
	address, err := blob.ParseURL(client.URL())
	name, extra := containerOf(address)
	switch {
	case err != nil || address.Host == "":
		return nil, errors.New("azbloblock: the client's URL is not like https://ACCOUNT.blob.core.windows.net/CONTAINER") // err would show a SAS
	case name == "":
		return nil, errors.New("azbloblock: the client's URL names no container")
	case extra != "":
		// Pipelines that each pasted the address of their own state file would not exclude each other.
		return nil, fmt.Errorf("azbloblock: the client's URL has %q after the container: a folder goes in Options.Prefix", extra)
	case strings.Contains(o.Prefix, "://"):
		return nil, errors.New("azbloblock: Prefix is a URL: give only the folder within the container")
	}
	s := &store{
		client:    client,
		container: name,
		prefix:    cmp.Or(path.Clean("/" + strings.TrimSpace(o.Prefix))[1:], "cloudmut/locks") + "/",
	}
	return storelock.New(s, storelock.Options{TTL: o.TTL, CheckStore: true})
}

// containerOf splits the path of address into the container's name and what follows it.
func containerOf(address blob.URLParts) (name, extra string) {
	name, extra = address.ContainerName, strings.Trim(address.BlobName, "/")
	accountKnown := address.IPEndpointStyleInfo.AccountName != "" || strings.Contains(address.Host, ".blob.") || strings.Contains(address.Host, ".dfs.")
	if !accountKnown && extra != "" { // an emulator has the account at the start of its path
		name, extra, _ = strings.Cut(extra, "/")
	}
	return name, extra
}
