// Package google holds one test. It runs a release of terraform-provider-google, unchanged,
// under OpenTofu against a fake of Compute Engine: directly, and through a gcphttp.Transport.
package google
