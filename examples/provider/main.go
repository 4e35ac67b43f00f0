// Command provider is a small Terraform and OpenTofu provider for Kusto scripts,
// built on cloudmut. It talks only to the fake service of these examples.
package main

import "github.com/cloudmut/cloudmut/examples/provider/kusto"

func main() { kusto.Serve() }
