// Package azure runs the long-running operations of the Azure SDK for Go.
//
// Azure accepts a change at once and reports a conflict later, in the answer to
// a poll. azcore returns the same type of error for an operation that failed,
// for a poll that failed, and for a failed read of the result, though only the
// first may be submitted again. This package tells them apart.
//
// [Run] locks the top-level resource, submits, waits, and submits again after a
// conflict. Use [Wait] alone for a poller that you already have, or as the Await
// of a [cloudmut.Mutation] that locks something else.
//
// go-azure-sdk and go-autorest do not use azcore's pollers. With them, call
// [cloudmut.Run] with a key from package armid.
package azure
