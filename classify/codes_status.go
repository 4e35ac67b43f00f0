package classify

import "net/http"

// meaningOfStatus is what an HTTP status says where no code does.
func meaningOfStatus(status int) meaning {
	switch status {
	case http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusLengthRequired,
		http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong, http.StatusUnsupportedMediaType,
		http.StatusRequestedRangeNotSatisfiable, http.StatusUnprocessableEntity, http.StatusPreconditionRequired,
		http.StatusRequestHeaderFieldsTooLarge, http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return suggests(Invalid)
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		return suggests(Denied)
	case http.StatusNotFound:
		return suggests(NotFound)
	case http.StatusConflict, http.StatusLocked:
		return conflict(Unknown)
	case http.StatusPreconditionFailed:
		return suggests(Outdated)
	case http.StatusTooManyRequests:
		return suggests(Throttled)
	case http.StatusInsufficientStorage:
		return suggests(Quota)
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout, 520, 521, 522, 523, 524: // the last five are Cloudflare's
		return suggests(Transient)
	}
	return suggests(Unknown)
}
