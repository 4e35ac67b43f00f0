// Incidents replays four real failures through the real SDK clients against
// in-process fakes, first without cloudmut and then with it. It exits with 1 if
// a fix does not work or a failure does not reproduce; -v shows the progress events.
//
// The code to copy is in each incident's cure directory. See docs/reference/incidents.md.
package main

import (
	"github.com/cloudmut/cloudmut/examples/incidents/internal/consul"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/dynamodb"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/kusto"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/replay"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/vpcendpoint"
)

func main() {
	replay.Main(kusto.Incident(), vpcendpoint.Incident(), consul.Incident(), dynamodb.Incident())
}
