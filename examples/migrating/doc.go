// Package migrating is the code of docs/migrating.md: what takes the place of
// terraform-plugin-sdk's StateChangeConf and RetryContext, and of a provider's map of mutexes.
package migrating
