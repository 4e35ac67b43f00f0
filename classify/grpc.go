package classify

import (
	"encoding/binary"
	"reflect"
	"strings"
	"time"
)

// grpcNames are gRPC's codes by number, as grpc-go spells them.
var grpcNames = [...]string{
	"OK", "Canceled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound", "AlreadyExists", "PermissionDenied",
	"ResourceExhausted", "FailedPrecondition", "Aborted", "OutOfRange", "Unimplemented", "Internal", "Unavailable",
	"DataLoss", "Unauthenticated",
}

func readGRPC(c *chain, f fields) (whole bool) {
	if n := f.number(0); 0 < n && n < len(grpcNames) {
		c.addCode(grpcNames[n])
	}
	c.message = f.text(1)
	for _, detail := range f.list(2) {
		value := member(detail, "Value")
		if value.Kind() != reflect.Slice {
			continue
		}
		_, first := protoField(value.Bytes(), 1)
		switch url := textIn(member(detail, "TypeUrl")); {
		case strings.HasSuffix(url, "/google.rpc.ErrorInfo"):
			c.addCode(string(first))
		case strings.HasSuffix(url, "/google.rpc.RequestInfo"):
			c.addRequestID(string(first))
		case strings.HasSuffix(url, "/google.rpc.RetryInfo"):
			seconds, _ := protoField(first, 1)
			nanos, _ := protoField(first, 2)
			if seconds < uint64(longestDelay/time.Second) && nanos < 1e9 {
				c.retryAfter = time.Duration(seconds)*time.Second + time.Duration(nanos)
			}
		}
	}
	return true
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
