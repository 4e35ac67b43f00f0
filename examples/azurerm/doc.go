// Package azurerm holds one test. It runs two releases of terraform-provider-azurerm,
// unchanged, under OpenTofu against the fake Kusto service: directly, and through
// an armhttp.Transport. docs/reference/incidents.md has the results and the commands.
package azurerm
