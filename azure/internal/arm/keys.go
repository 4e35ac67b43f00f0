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

// isSerial reports whether path is a parent in serialParents, or one of the children listed for it.
func isSerial(path []string, parent string) bool {
	n := min(strings.Count(parent, "/"), len(path))
	top, below := path[:n], path[n:] // top ends in namespace, type and name
	children, listed := serialParents[strings.Join(top[max(n-3, 0):n-1], "/")]
	if !listed {
		return false
	}
	serial := children == nil || len(below) == 0
	for typeAndName := range slices.Chunk(below, 2) {
		// An extension resource, such as a role assignment or a lock, is another provider's, and does not wait for the parent.
		if typeAndName[0] == "providers" {
			return false
		}
		serial = serial || slices.Contains(children, typeAndName[0])
	}
	return serial
}
