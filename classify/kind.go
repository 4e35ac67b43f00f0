package classify

import "strconv"

// A Kind says what an error means for the caller. Kinds are only ever appended.
type Kind uint8

// The kinds. Busy, Throttled, Transient and Propagating go away by themselves.
const (
	Unknown     Kind = iota // not recognised, or nil; never retried
	Busy                    // another operation is in progress; the same request will work later
	Throttled               // a rate limit
	Transient               // a server or network fault
	Propagating             // a recent change elsewhere may not be visible yet; a dependant is still attached
	Outdated                // lost an optimistic write; read again first
	NotFound                // the thing asked for is not there
	Exists                  // the thing to be made is there already
	Denied                  // because of who asks
	Quota                   // a hard limit, or no capacity
	Invalid                 // because of what is asked; a policy, a management lock or an oversized message too
)

var kindNames = [...]string{
	Unknown: "unknown", Busy: "busy", Throttled: "throttled", Transient: "transient", Propagating: "propagating",
	Outdated: "outdated", NotFound: "notfound", Exists: "exists", Denied: "denied", Quota: "quota", Invalid: "invalid",
}

// String returns the kind's name in lower case: "busy", "notfound".
func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return "kind(" + strconv.Itoa(int(k)) + ")"
}

// kindNamed undoes String. A name from a later release is Unknown.
func kindNamed(name string) Kind {
	for k, n := range kindNames {
		if n == name {
			return Kind(k)
		}
	}
	return Unknown
}

// settlesExistence reports whether a caller will take k as proof that a resource
// is gone, or is there. Such kinds need stronger evidence than the others.
func (k Kind) settlesExistence() bool { return k == NotFound || k == Exists }
