// Command kusto replays the Kusto incident alone, without building the other SDKs.
package main

import (
	"github.com/cloudmut/cloudmut/examples/incidents/internal/kusto"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/replay"
)

func main() { replay.Main(kusto.Incident()) }
