// Package keyedmutex locks by key: take the parent's ID before changing a
// child, and changes under one parent take turns while all others run freely.
//
// Unlike a map of mutexes, a wait can be cancelled, several keys are taken
// without deadlock, a key can be shared or kept closed for a cool-down, and a
// key that nobody uses takes no memory. To lock, retry and wait around one
// change, use cloudmut.Run, which calls this package. To merge the changes
// that queue up, use package batch.
//
// # Order
//
// Keys are exact strings, served first come, first served, so shared holders
// do not starve an exclusive one. Several keys are taken in sorted order, all
// or none. The end of a context never releases a lock: only Unlock does.
//
// # Deadlocks
//
// A request made with a grant's [Held.Context] is known to come from that
// grant. If it asks for a key that the grant holds, or closes a cycle of waits
// within one Mutex, it fails at once with [ErrDeadlock]. A shared key may be
// taken again, shared. Cycles through a batch, or through other contexts,
// Mutexes or processes, are not seen.
//
// # Beyond one process
//
// Give the Mutex a [Backend], such as filelock, etcdlock or a storelock driver,
// and no call site changes. A request queues in its own process first, and joins
// the Backend's queue when it reaches the front there. So processes take turns,
// and a request can be passed by a later one from another process.
//
// A lease can be lost, which ends Held.Context. Cloud APIs take no fencing
// token, so a process that is paused after its last check can still overlap
// with the next holder. An [Inspector] lists who holds what, and frees a key
// whose holder hangs.
//
// To name a holder in another process, for an event or for the error of a wait
// that timed out behind another of this process, the Mutex sends the Backend a
// Try, which gets a second.
package keyedmutex
