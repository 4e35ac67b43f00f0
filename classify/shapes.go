package classify

import (
	"net/http"
	"reflect"
	"strings"
	"time"
)

// shapes are the SDKs' errors that keep their facts in fields. The module in
// sdktest holds each against the real type. One that changes is read by its text.
var shapes = []shape{
	{ // azcore.ResponseError
		fields: []field{{"ErrorCode", reflect.String}, {"StatusCode", reflect.Int}, {"RawResponse", reflect.Pointer}},
		read:   readAzcore,
	},
	{ // go-autorest's azure.RequestError
		fields: []field{
			{"StatusCode", reflect.Interface}, {"Response", reflect.Pointer}, {"RequestID", reflect.String}, {"ServiceError", reflect.Pointer},
			{"ServiceError.Code", reflect.String}, {"ServiceError.Message", reflect.String},
			{"ServiceError.Details", reflect.Slice}, {"ServiceError.InnerError", reflect.Map},
		},
		read: readAutorestRequest,
	},
	{ // autorest.DetailedError
		fields: []field{{"StatusCode", reflect.Interface}, {"Response", reflect.Pointer}, {"PackageType", reflect.String}},
		read:   readAutorest,
	},
	{ // go-autorest's azure.ServiceError
		fields: []field{{"Code", reflect.String}, {"Message", reflect.String}, {"Details", reflect.Slice}, {"InnerError", reflect.Map}},
		read:   readAutorestService,
	},
	{ // googleapi.Error
		fields: []field{
			{"Code", reflect.Int}, {"Message", reflect.String}, {"Body", reflect.String},
			{"Header", reflect.Map}, {"Errors", reflect.Slice}, {"Details", reflect.Slice},
		},
		read: readGoogle,
	},
	{ // gRPC's status.Error
		typeName: "Error",
		fields:   []field{{"s.s.Code", reflect.Int32}, {"s.s.Message", reflect.String}, {"s.s.Details", reflect.Slice}},
		read:     readGRPC,
	},
	{ // Kubernetes' errors.StatusError
		fields: []field{
			{"ErrStatus.Code", reflect.Int32}, {"ErrStatus.Reason", reflect.String},
			{"ErrStatus.Message", reflect.String}, {"ErrStatus.Details.RetryAfterSeconds", reflect.Int32},
		},
		read: readKubernetes,
	},
	{ // Consul's api.StatusError
		typeName: "StatusError",
		fields:   []field{{"Code", reflect.Int}, {"Body", reflect.String}},
		read:     readConsul,
	},
	{ // aws-sdk-go-v2's retry.MaxAttemptsError
		typeName: "MaxAttemptsError",
		fields:   []field{{"Attempt", reflect.Int}},
		read:     readAttempts,
	},
}

func readAzcore(c *chain, f fields) (whole bool) {
	if code := f.text(0); statusIn(code) == 0 {
		c.addCode(code)
	}
	c.addStatus(f.number(1))
	c.uses404 = true
	if r := valueAs[*http.Response](f.at(2)); r != nil { //nolint:bodyclose // It is the caller's.
		c.readResponse(r)
		// azcore keeps the body in memory. Reading it as a stream would use it up, and race.
		if body, ok := r.Body.(interface{ Bytes() []byte }); ok {
			c.message = string(clipBytes(body.Bytes()))
		}
	}
	return true
}

// clipBytes spares the copying of a body that clip would then drop.
func clipBytes(b []byte) []byte {
	if len(b) <= 2*maxText {
		return b
	}
	return append(b[:maxText:maxText], b[len(b)-maxText:]...)
}

func readAutorest(c *chain, f fields) (whole bool) {
	c.addStatus(valueAs[int](f.at(0)))
	c.uses404 = true
	c.readResponse(valueAs[*http.Response](f.at(1))) //nolint:bodyclose // It is the caller's.
	return false
}

func readAutorestRequest(c *chain, f fields) (whole bool) {
	c.addRequestID(f.text(2))
	readAutorest(c, f)
	if f.at(3).IsNil() {
		return false
	}
	return readServiceError(c, fields{f.value, f.paths[4:]}, f.at(3))
}

func readAutorestService(c *chain, f fields) (whole bool) { return readServiceError(c, f, f.value) }

func readServiceError(c *chain, f fields, self reflect.Value) (whole bool) {
	c.addCode(f.text(0))
	c.message = f.text(1)
	if f.at(2).Len() > 0 || f.at(3).Len() > 0 {
		if e := valueAs[error](self); e != nil {
			c.message = textOf(e) // it has them as JSON
		}
	}
	return true
}

func readGoogle(c *chain, f fields) (whole bool) {
	c.addStatus(f.number(0))
	c.readHeader(valueAs[http.Header](f.at(3)))
	body := f.text(2)
	if c.message = f.text(1); c.message == "" {
		c.message = body
	}
	// The canonical code is in the body alone. Any reason says more, so it goes outside them.
	if _, rest, ok := strings.Cut(clip(body), `"status":`); ok {
		if code, _, _ := strings.Cut(strings.TrimLeft(rest, ` "`), `"`); isCodeShaped(code, false) {
			c.addCode(code)
		}
	}
	for _, item := range f.list(4) {
		c.addCode(textIn(member(item, "Reason")))
		if more := textIn(member(item, "Message")); more != f.text(1) && len(c.message) < maxText {
			c.message += "\n" + more
		}
	}
	for _, detail := range valueAs[[]any](f.at(5)) {
		info, _ := detail.(map[string]any)
		reason, _ := info["reason"].(string)
		c.addCode(reason)
		if delay, ok := info["retryDelay"].(string); ok {
			c.retryAfter = max(c.retryAfter, parseDelay(strings.TrimSuffix(delay, "s"), time.Second))
		}
	}
	return true
}

func readKubernetes(c *chain, f fields) (whole bool) {
	c.addStatus(f.number(0))
	c.addCode(f.text(1))
	c.message = f.text(2)
	c.retryAfter = max(0, time.Duration(f.number(3))*time.Second)
	return true
}

func readConsul(c *chain, f fields) (whole bool) {
	c.addStatus(f.number(0))
	c.message, c.catchAll500 = f.text(1), true
	return true
}

func readAttempts(c *chain, f fields) (whole bool) {
	c.repeated = c.repeated || f.number(0) > 1
	return false
}
