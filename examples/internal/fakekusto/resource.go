package fakekusto

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	resourcePath  = regexp.MustCompile(`(?i)^/subscriptions/([^/]+)/resourceGroups/([^/]+)/providers/Microsoft\.Kusto/clusters/([^/]+)(?:/databases/([^/]+)/scripts/([^/]+))?$`)
	operationPath = regexp.MustCompile(`(?i)^/subscriptions/[^/]+/providers/Microsoft\.Kusto/locations/[^/]+/operationResults/([^/]+)$`)
)

// A resource is a script or, with no script name, a cluster.
type resource struct{ subscription, group, cluster, database, script string }

func parseResource(path string) (resource, bool) {
	m := resourcePath.FindStringSubmatch(path)
	if m == nil {
		return resource{}, false
	}
	return resource{m[1], m[2], m[3], m[4], m[5]}, true
}

// The service capitalises the types in the IDs that it returns, though the SDK's URLs do not.
func (r resource) clusterID() string {
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Kusto/Clusters/%s", r.subscription, r.group, r.cluster)
}

func (r resource) scriptID() string {
	return fmt.Sprintf("%s/Databases/%s/Scripts/%s", r.clusterID(), r.database, r.script)
}

func (r resource) clusterKey() string { return strings.ToLower(r.clusterID()) }
func (r resource) scriptKey() string  { return strings.ToLower(r.scriptID()) }
