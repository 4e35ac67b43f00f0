// Command vpcendpoint replays the VPC endpoint incident alone, without building the other SDKs.
package main

import (
	"github.com/cloudmut/cloudmut/examples/incidents/internal/replay"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/vpcendpoint"
)

func main() { replay.Main(vpcendpoint.Incident()) }
