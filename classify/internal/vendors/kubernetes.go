package vendors

import (
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

var kubernetes = Vendor{
	Name:  "Kubernetes",
	Types: []Type{byFields("ErrStatus.Code ErrStatus.Reason ErrStatus.Message ErrStatus.Details", readKubernetes)},
	Formats: []Format{
		// kubectl
		{Role: Start, Pattern: `Error from server( \((?P<code>\w+)\))?:`},
		// Flattened, a 404 that was no Status object cannot be told from one that was.
		{Role: Part, Pattern: `the server could not find the requested resource`, Read: func(_ []string, f *facts.Failure) {
			f.NoRoute = f.NoRoute || f.Status == 0
		}},
		// The URL and the fault that follow are the webhook's, and not the caller's.
		{Role: Part, Pattern: `Internal error occurred: failed calling`, Read: meansCode("InternalError")},
		// The causes that follow `Pod "name" is invalid:` read like codes.
		{Role: Part, Pattern: `" is invalid: `, Read: func(_ []string, f *facts.Failure) {
			if len(f.Codes) == 0 {
				f.AddCode("Invalid")
			}
		}},
	},
	Signs: []Sign{
		{Credentials: true, Patterns: []string{"getting credentials : exec"}},
		// With no configuration, the clients try localhost.
		{Fault: facts.BadAddress, Patterns: []string{"<unset> : dial tcp", "server localhost 8080 was refused"}},
	},
	// The values of metav1.StatusReason that no shared table has.
	Codes: []Codes{
		{local(suggests(kind.Outdated)), `Expired`},
		{envelope, `Gone StorageReadError`},
	},
	// The messages of k8s.io/apimachinery's errors and of the API server's admission plug-ins, and of etcd's rpctypes.
	// Helm's and some others are from memory.
	Phrases: []Phrases{
		{Kind: kind.Invalid, On: OnUnknown, Patterns: []string{
			"cannot be handled as a", "should not be set on objects", "does not match the namespace sent",
			"server rejected our request", "server does not allow this method", "unable to respond with a content type",
			"no kind <name> is registered", "server doesn't have a resource type", "is not supported on resources of kind",
			"has no deployed releases", "in a completed pod", "cannot delete pods|daemonset-managed",
			"in txn request", "too large lease ttl", "cluster id mismatch",
		}},
		{Kind: kind.Outdated, On: OnUnknown | OnConflict, Patterns: []string{"server reported a conflict", "provided watch|continue ... too old"}},
		{Kind: kind.Invalid, On: OnUnknown | OnDenied, Patterns: []string{"no priorityclass with name", "namespace may not be deleted"}},
		{Kind: kind.Invalid, On: OnUnknown | OnDenied, Patterns: []string{"runtimeclass <name> not found", "default storageclasses were found"}},
		// A webhook that is wrongly set up, or whose service has been removed.
		{Kind: kind.Invalid, On: OnTransient, Patterns: []string{
			"expected webhook response", "webhook ... service <name> not found", "webhook <name> : the server could not find",
		}},
		{Kind: kind.Invalid, On: OnUnknown | OnConflict, Patterns: []string{"is already assigned to node", "cannot be assigned to a host"}},
		{Kind: kind.Busy, On: OnUnknown | OnConflict, Patterns: []string{"ensuring all content is removed"}},
		{Kind: kind.Propagating, On: OnVague, Patterns: []string{"member which is in sync with leader", "not enough started members"}},
		// Once the namespace has gone, the same request fails for that.
		{Kind: kind.Invalid, On: OnUnknown | OnDenied, Patterns: []string{"unable to create new content in namespace"}},
		{Kind: kind.Transient, On: OnVague, Patterns: []string{
			"too large resource version", "storage is re initializing",
			"stale groupversion discovery", "raft proposal dropped", "etcdserver : server stopped", "etcdserver : request timed out",
		}},
		{Kind: kind.Exists, On: OnInvalid, Patterns: []string{"provided port|ip is already allocated"}},
		{Kind: kind.Invalid, On: OnAny, Patterns: []string{
			"<name> is invalid :", "denied the request", "usage per container|pod", "failed quota",
			"only dynamically provisioned", "unable to validate against any", "metadata.annotations : too long",
		}},
		// Its status is 429, but it is no rate limit, and so should not slow other calls.
		{Kind: kind.Busy, On: OnAny | OverThrottled, Patterns: []string{"violate the pod's disruption budget"}},
		// A create loses a race for its quota's counters, which the caller never read. A write to the quota itself has the same words.
		{Kind: kind.Outdated, On: OnAny, Patterns: []string{"update|updating|replace|replacing|patch|patching ... operation cannot be fulfilled"}},
		{Kind: kind.Busy, On: OnAny, NotOnUpdate: true, Patterns: []string{"be fulfilled on resourcequotas|clusterresourcequotas.quota.openshift.io"}},
		{Kind: kind.Outdated, On: OnAny, Patterns: []string{
			"object has been modified", "operation cannot be fulfilled on", "too old resource version",
			"resource version ... too old", "resourceversion ... mismatch|stale", "uid|resourceversion in precondition",
		}},
		{Kind: kind.Propagating, On: OnNotFound | OnTransient | OnDenied, Patterns: []string{"serviceaccount <name> not found"}},
		{Kind: kind.Propagating, On: OnUnknown | OnNotFound | OnTransient | OnDenied, Patterns: []string{
			"error looking up service account", "no api token found for service account",
		}},
		{Kind: kind.Busy, On: OnAny, Patterns: []string{
			"waiting to start : containercreating|podinitializing",
		}},
		// Admission plug-ins refuse with Forbidden until they have started.
		{Kind: kind.Busy, On: OnUnknown | OnDenied, Patterns: []string{"not yet ready to handle request", "caches not synchronized"}},
		{Kind: kind.Transient, On: OnDenied, Patterns: []string{"status unknown for quota"}},
		{Kind: kind.Transient, On: OnVague | OnOutdated | OnThrottled, Patterns: []string{
			"apiserver is shutting down", "no endpoints available", "failed calling webhook",
			"unable to return a response in the time", "operation against ... could not be completed at this time",
		}},
		{Kind: kind.NotFound, On: OnUnknown, Patterns: []string{
			"<plural> <name> not found", ": release : not found", "release : <name> not found",
			"etcdserver : member|key|user|role ... not found",
		}},
	},
}

func readKubernetes(e fields.Value, f *facts.Failure) {
	status := e.Get("ErrStatus")
	f.AddStatus(status.Get("Code").Int())
	f.AddCode(status.Get("Reason").Text())
	f.AddMessage(status.Get("Message").Text())
	f.AddDelay(time.Duration(status.Get("Details.RetryAfterSeconds").Int()) * time.Second)
	for _, cause := range status.Get("Details.Causes").List() {
		f.NoRoute = f.NoRoute || cause.Get("Type").Text() == "UnexpectedServerResponse"
	}
}
