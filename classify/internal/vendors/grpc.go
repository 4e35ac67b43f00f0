package vendors

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

var grpc = Vendor{
	Name:   "gRPC",
	Shared: true,
	Types:  []Type{byFields("s.s.Code s.s.Message s.s.Details", readGRPC)},
	Formats: []Format{
		{Role: Start, Pattern: `rpc error: code = (?P<code>\w+)`},
		// classify.ServiceError
		{Role: Part, Pattern: `service error:(?: Status=(?P<status>\d+))? Code=` + anyQuote + `(?P<code>\d\d?)` + anyQuote, Read: func(m []string, f *facts.Failure) {
			f.AddCode(GRPCName(m[2]))
		}},
	},
	// gRPC's status codes. Servers return Unknown and Internal for any error of their own, so those defer to their messages.
	Codes: []Codes{
		{suggests(kind.Transient), `Unavailable`},
		{catchAll, `Internal`},
		{Meaning{Kind: kind.Transient, Open: OnInterrupted}, `DeadlineExceeded`},
		{Meaning{Kind: kind.Throttled, Open: OnThrottled | OnExhausted}, `ResourceExhausted`},
		{suggests(kind.Outdated), `Aborted`},
		{suggests(kind.Denied), `PermissionDenied`},
		{decides(kind.Denied), `Unauthenticated`},
		{suggests(kind.Invalid), `InvalidArgument OutOfRange`},
		{decides(kind.Invalid), `Unimplemented`},
		{conflict(kind.Invalid), `FailedPrecondition`},
		{unclear, `Unknown Canceled Cancelled DataLoss`},
	},
	Phrases: []Phrases{
		// grpc-go has the same words for a request and for a reply that is too large.
		{Kind: kind.Invalid, On: OnAny, Ambiguous: true, Patterns: []string{"message ... larger than max"}},
	},
}

// grpcNames are gRPC's codes by number, as grpc-go spells them.
var grpcNames = []string{
	"", "Canceled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound", "AlreadyExists", "PermissionDenied",
	"ResourceExhausted", "FailedPrecondition", "Aborted", "OutOfRange", "Unimplemented", "Internal", "Unavailable",
	"DataLoss", "Unauthenticated",
}

// GRPCName returns the name of the code with that number, or "".
func GRPCName(number string) string {
	if n, _ := strconv.Atoi(number); 0 < n && n < len(grpcNames) {
		return grpcNames[n]
	}
	return ""
}

func readGRPC(e fields.Value, f *facts.Failure) {
	status := e.Get("s.s")
	f.AddCode(GRPCName(strconv.Itoa(status.Get("Code").Int())))
	f.AddMessage(status.Get("Message").Text())
	for _, detail := range status.Get("Details").List() {
		_, first := protoField([]byte(detail.Get("Value").Text()), 1)
		switch _, name, _ := strings.Cut(detail.Get("TypeUrl").Text(), "/google.rpc."); name {
		case "ErrorInfo":
			f.AddCode(string(first))
		case "RequestInfo":
			f.AddRequestID(string(first))
		case "RetryInfo":
			seconds, _ := protoField(first, 1)
			nanos, _ := protoField(first, 2)
			f.AddDelay(time.Duration(min(seconds, 1<<32))*time.Second + time.Duration(min(nanos, 1e9)))
		}
	}
}

// protoField returns a field of a protocol buffer that holds only varints and
// length-delimited fields, as the details above do.
func protoField(b []byte, number uint64) (varint uint64, bytes []byte) {
	const wireVarint, wireBytes = 0, 2
	for len(b) > 0 {
		key, n := binary.Uvarint(b)
		if n <= 0 {
			break
		}
		value, m := binary.Uvarint(b[n:])
		if m <= 0 {
			break
		}
		b, bytes = b[n+m:], nil
		if key&7 == wireBytes && value <= uint64(len(b)) {
			b, bytes = b[value:], b[:value]
		} else if key&7 != wireVarint {
			break
		}
		if key>>3 == number {
			return value, bytes
		}
	}
	return 0, nil
}
