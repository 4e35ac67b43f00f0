// Command consul replays the Consul incident alone, without building the other SDKs.
package main

import (
	"github.com/cloudmut/cloudmut/examples/incidents/internal/consul"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/replay"
)

func main() { replay.Main(consul.Incident()) }
