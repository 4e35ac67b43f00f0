// Package cloudmut makes one change to a cloud resource safely. [Run] locks the
// parent resource, retries temporary errors, checks whether an attempt took effect
// before it sends it again, waits until reads show the change, and keeps the lock
// for a cool-down. [OutcomeOf] tells from its error whether the change was made.
//
// Its parts work alone, and a program compiles only those that it imports:
//
//   - [github.com/cloudmut/cloudmut/azure]: wait out the conflicts of an azcore client, in one line
//   - [github.com/cloudmut/cloudmut/azure/armhttp]: the same for any other Azure client
//   - [github.com/cloudmut/cloudmut/awssdk]: the same for aws-sdk-go-v2
//   - [github.com/cloudmut/cloudmut/gcphttp]: the same for Google's REST APIs
//   - [github.com/cloudmut/cloudmut/resthttp]: the same for any HTTP API
//   - [github.com/cloudmut/cloudmut/throttle]: learn a rate limit, and keep under it
//   - [github.com/cloudmut/cloudmut/keyedmutex]: locks by key, in one process or across many
//   - [github.com/cloudmut/cloudmut/classify]: what an error means
//   - [github.com/cloudmut/cloudmut/retryable]: retry temporary errors, without making a change twice
//   - [github.com/cloudmut/cloudmut/waiter]: poll until a resource reaches a state
//   - [github.com/cloudmut/cloudmut/batch]: send the changes that queue up as one
//   - [github.com/cloudmut/cloudmut/fanout]: read from many regions in parallel
//   - [github.com/cloudmut/cloudmut/fresh]: guard against stale or falsely empty reads
//   - [github.com/cloudmut/cloudmut/progress]: what is going on, for logs and metrics
//
// # What holds in every package
//
// Zero values work. A duration of 0 is the default, and a negative wait or
// window is "not at all". An invalid option is an error that names the field,
// before anything is sent. Write struct literals with keys: fields will be added.
//
// A call returns promptly when its context ends, if its callbacks do. The error
// then matches ctx.Err() and context.Cause(ctx), and still carries the last real
// error. A callback's context always has a deadline: with no Timeout and none
// from the caller, an hour.
//
// A panic in a callback releases what was held, and reaches the caller's
// goroutine. From batch, fanout and fresh, where the callback had a goroutine of
// its own, the panic value is an error with the original value and stack.
// No goroutine or timer outlasts the work, and all of it runs under testing/synctest.
//
// Errors unwrap. Their text ends in a tag, such as "[cloudmut: busy, final]", so
// that package classify can still judge one that was flattened with %v.
package cloudmut
