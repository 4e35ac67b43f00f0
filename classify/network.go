package classify

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/url"
	"syscall"
)

// A fault is a failure below HTTP, where no service answered.
type fault struct {
	kind      Kind
	reason    string
	unsent    bool // it comes before any request
	undecided bool // Ambiguous, though not Transient
}

var (
	contextEnded   = &fault{kind: Unknown, reason: "the context ended", undecided: true}
	timedOut       = &fault{kind: Transient, reason: "network: timeout"}
	connectionLost = &fault{kind: Transient, reason: "network: connection lost"}
	dialFailed     = &fault{kind: Transient, reason: "network: no connection", unsent: true}
	lookupFailed   = &fault{kind: Transient, reason: "network: DNS failure", unsent: true}
	unknownHost    = &fault{kind: Invalid, reason: "network: no such host", unsent: true}
	badAddress     = &fault{kind: Invalid, reason: "network: bad address", unsent: true}
	badCertificate = &fault{kind: Invalid, reason: "TLS: bad certificate or protocol", unsent: true}
)

// readNetwork reads one link that comes from the standard library.
func (c *chain) readNetwork(err error) {
	switch err { //nolint:errorlint // Is would take a socket's timeout for a context's.
	case context.Canceled, context.DeadlineExceeded:
		if c.fault != timedOut {
			c.fault = contextEnded
		}
		return
	case io.EOF, io.ErrUnexpectedEOF:
		c.fault = connectionLost
		return
	}
	switch e := err.(type) { //nolint:errorlint // The caller unwraps.
	case *url.Error:
		if e.Op == "parse" {
			c.fault = badAddress
		}
	case *net.OpError:
		c.unsent = c.unsent || e.Op == "dial" || e.Op == "proxyconnect"
		switch e.Op {
		case "dial":
			c.fault = dialFailed
		case "read", "write", "readfrom", "writeto":
			c.fault = connectionLost
		}
	case *net.DNSError:
		if c.fault = lookupFailed; e.IsNotFound || e.Err == "no such host" {
			c.fault = unknownHost
		}
	case *net.AddrError, *net.ParseError, net.UnknownNetworkError, net.InvalidAddrError:
		c.fault = badAddress
	case *tls.CertificateVerificationError, tls.RecordHeaderError,
		x509.UnknownAuthorityError, x509.HostnameError, x509.CertificateInvalidError:
		c.fault = badCertificate
	case syscall.Errno:
		switch e {
		case syscall.ECONNREFUSED:
			c.fault = dialFailed
		case syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE, syscall.ETIMEDOUT,
			syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.ENETDOWN, syscall.ENETRESET:
			c.fault = connectionLost
		default:
			return
		}
	case net.Error:
		// One that wraps another only repeats its answer, which may be a context's.
		if !e.Timeout() || causesOf(err) != nil {
			return
		}
		c.fault = timedOut
	default:
		return
	}
	c.unsent = c.unsent || c.fault != nil && c.fault.unsent
}
