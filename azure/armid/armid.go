// Package armid turns Azure Resource Manager IDs into lock keys.
//
// ARM ignores letter case, and returns one resource as both
// clusters/x/databases/y and Clusters/x/Databases/y. Lock keys are exact
// strings, so two spellings would be two locks. Use [LockKey] where the
// children of a resource can only be changed one at a time, and [Canonical] to
// lock, or compare, the very resource that an ID names.
//
// The results are keys: do not send them to Azure or store them as a
// resource's ID. Processes that share locks must agree on them, so the key of
// a valid ID does not change between releases.
//
// # Pasted and composite IDs
//
// These give the key of the ID itself: an ID in quotes or brackets, one with a
// comma, semicolon or quote after it, one with invisible characters such as U+200B,
// and Terraform's "ID|name" and "ID;ID", where the first part counts. Whole IDs
// joined by | or a comma are an error, and so is a link to the Azure portal.
//
// A name that may really hold such characters is kept as it is: that of an alert
// rule, a policy, a tag or a SQL database, for example, and a | or ; inside the
// name of any child resource.
package armid

import "strings"

// Canonical returns one spelling for every way that an ARM ID or URL is
// written: in lower case, with one slash before each segment and none at the
// end, percent-escapes decoded, and no scheme, host or query. Only the
// characters % / and ? stay escaped in a name.
//
// The ID must start at subscriptions or providers. It may end in a type or an
// action with no name, as in .../clusters/c/start or
// .../resourceGroups/g/moveResources. Anything else, the empty string included,
// is an error of kind Invalid, which shows the input without its query or password.
func Canonical(id string) (string, error) {
	segments, _, err := parse(id)
	if err != nil {
		return "", err
	}
	return join(segments), nil
}

// LockKey returns the [Canonical] ID of the top-level resource that id is, or
// is part of: a Kusto script gives its cluster, and a subnet its network.
//
// An extension resource, such as a role assignment, gives the resource that it
// is attached to, which may be a management group. Subscriptions and resource
// groups are the key only of themselves, never of what is in them.
//
// A provider's location counts as a top-level resource. So all Key Vault purges
// in one region of a subscription (.../locations/westus/deletedVaults/v/purge)
// share one key, and run one at a time. To run them side by side, lock
// [Canonical] of each deleted vault instead.
func LockKey(id string) (string, error) {
	segments, top, err := parse(id)
	if err != nil {
		return "", err
	}
	return join(segments[:top]), nil
}

func join(segments []string) string { return "/" + strings.Join(segments, "/") }
