// Command dynamodb replays the DynamoDB incident alone, without building the other SDKs.
package main

import (
	"github.com/cloudmut/cloudmut/examples/incidents/internal/dynamodb"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/replay"
)

func main() { replay.Main(dynamodb.Incident()) }
