package kusto

import (
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
)

type scriptID struct{ full, group, cluster, database, name string }

func newScriptID(databaseID, name string) (scriptID, error) {
	full := databaseID + "/scripts/" + name
	id, err := arm.ParseResourceID(full)
	if err != nil || !strings.EqualFold(id.ResourceType.String(), "Microsoft.Kusto/clusters/databases/scripts") || name == "" || id.Name != name {
		return scriptID{}, fmt.Errorf("database_id %q and name %q do not name a Kusto script", databaseID, name)
	}
	return scriptID{full: full, group: id.ResourceGroupName, cluster: id.Parent.Parent.Name, database: id.Parent.Name, name: name}, nil
}

func (id scriptID) String() string { return id.cluster + "/" + id.database + "/" + id.name }
