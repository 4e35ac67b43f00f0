package arm

import (
	"slices"
	"strings"
)

// serialParents has the top-level types whose children are changed one at a time,
// each with the types of child that this holds for (nil: all). The source is where
// terraform-provider-azurerm takes a lock. ARM itself publishes no such list.
var serialParents = map[string][]string{
	"microsoft.cache/redis":                            {"accesspolicies", "accesspolicyassignments"},
	"microsoft.cognitiveservices/accounts":             nil,
	"microsoft.dbformysql/flexibleservers":             nil,
	"microsoft.dbforpostgresql/flexibleservers":        nil,
	"microsoft.devices/iothubs":                        nil,
	"microsoft.documentdb/databaseaccounts":            {"sqlroledefinitions", "sqlroleassignments", "mongodbroledefinitions", "mongodbuserdefinitions"},
	"microsoft.eventhub/namespaces":                    {"authorizationrules", "disasterrecoveryconfigs"},
	"microsoft.keyvault/vaults":                        {"accesspolicies"},
	"microsoft.kusto/clusters":                         nil,
	"microsoft.managedidentity/userassignedidentities": {"federatedidentitycredentials"},
	"microsoft.network/expressroutecircuits":           nil,
	"microsoft.network/expressrouteports":              nil,
	"microsoft.network/firewallpolicies":               nil,
	"microsoft.network/loadbalancers":                  nil,
	"microsoft.network/routetables":                    nil,
	"microsoft.network/virtualhubs":                    nil,
	"microsoft.network/virtualnetworks":                nil,
	"microsoft.network/vpngateways":                    nil,
	"microsoft.search/searchservices":                  {"sharedprivatelinkresources"},
	"microsoft.servicebus/namespaces":                  {"authorizationrules", "disasterrecoveryconfigs"},
}

// isSerial reports whether t is a parent in serialParents, or one of the children listed for it.
func (t target) isSerial() bool {
	parent := strings.Split(t.parent, "/") // … namespace, type, name
	children, listed := serialParents[strings.Join(parent[max(len(parent)-3, 0):len(parent)-1], "/")]
	// An extension resource, such as a role assignment or a lock, is another provider's, and does not wait for the parent.
	if !listed || strings.Contains(t.id[len(t.parent):], "/providers/") {
		return false
	}
	if children == nil || t.id == t.parent {
		return true
	}
	for typeAndName := range slices.Chunk(strings.Split(t.id, "/")[len(parent):], 2) {
		if slices.Contains(children, typeAndName[0]) {
			return true
		}
	}
	return false
}
