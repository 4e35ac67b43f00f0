package classify

// transportPhrases are the standard library's and the SDKs' words for what fails
// before a service answers. Of several faults the first wins, so those that leave
// the outcome open stand before those that settle it.
var transportPhrases = []phraseGroup{
	{credentials: true, patterns: []string{
		"failed to refresh cached credentials", "failed to retrieve credentials", "failed to sign request", "failed to refresh the token",
		"adal refresh request failed", "oauth2 cannot fetch token", "compute : received", "metadata gce metadata",
		"defaultazurecredential|managedidentitycredential|clientsecretcredential|azureclicredential|workloadidentitycredential",
		"obtaining authorization token", "authorizing request :",
	}},
	{fault: timedOut, patterns: []string{"client.timeout exceeded", "timeout awaiting response headers"}},
	{fault: contextEnded, patterns: []string{
		"context canceled|cancelled", "context deadline exceeded", "context has been cancelled", "request canceled $", "operation was canceled $",
		"timeout while waiting for state", "timed out waiting for the condition",
	}},
	{fault: connectionLost, patterns: []string{
		"read|write tcp|tcp4|tcp6|unix", "broken pipe", "unexpected eof", ": eof", "^ eof $", "server closed idle connection",
		"transport connection broken", "client connection lost|force", "server sent goaway", "stream error", "transport is closing",
		"use of closed network connection", "forcibly closed", "connection was aborted", "dropped connection", "response was nil",
		"bad record mac", "socket hang up", "connection write timeout", "keepalive timeout|ping", "session shutdown",
		"error reading from server", "client conn is closed", "lead thread didn't get connection",
	}},
	{fault: badCertificate, patterns: []string{
		"x509 :", "failed to verify certificate", "tls ... bad|unknown|expired|required certificate", "tls certificate required", "tls handshake failure",
		"does not look like a tls handshake", "gave http response to https client", "certificate verify failed", "tls protocol version",
	}},
	{fault: unknownHost, patterns: []string{"no such host"}},
	{fault: badAddress, patterns: []string{
		"unsupported protocol scheme", "missing protocol scheme", "no host in request url", "missing port in address", "invalid url escape",
		"invalid control character in url", "first path segment in url",
	}},
	{fault: lookupFailed, patterns: []string{"server misbehaving", "failure in name resolution"}},
	{fault: dialFailed, patterns: []string{"dial tcp|tcp4|tcp6|udp|unix", "connection refused", "actively refused", "connection to the server ... was refused"}},
	{fault: connectionLost, patterns: []string{"connection reset|closed|aborted", "no route to host", "network is unreachable|down", "econnreset|etimedout|epipe"}},
	{fault: timedOut, patterns: []string{"i/o timeout|deadline", "tls handshake timeout", "connection|read timed out"}},
	{fault: connectionLost, patterns: []string{"request send failed", "send request failed"}},
}
