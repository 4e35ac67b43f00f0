package classify_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// These types have the shapes of the SDKs' errors. Their texts say nothing, so a
// test passes only if their fields were read. The module in sdktest has the real ones.

type mute struct{}

func (mute) Error() string { return "mute" }

func apiError(code, message string) error {
	return &smithy.GenericAPIError{Code: code, Message: message}
}

type awsResponseError struct{ *smithyhttp.ResponseError }

func (awsResponseError) ServiceRequestID() string { return "aws-1" }

func response(status int, header ...string) http.Response {
	r := http.Response{StatusCode: status, Header: http.Header{}}
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return r
}

func answered(r http.Response, err error) error {
	return awsResponseError{&smithyhttp.ResponseError{Response: &smithyhttp.Response{Response: &r}, Err: err}}
}

func operation(name string, err error) error {
	return &smithy.OperationError{ServiceID: "EC2", OperationName: name, Err: err}
}

func awsError(status int, code, message string, header ...string) error {
	return operation("ModifyThing", answered(response(status, header...), apiError(code, message)))
}

type MaxAttemptsError struct {
	Attempt int
	Err     error
}

func (e *MaxAttemptsError) Error() string { return "mute" }
func (e *MaxAttemptsError) Unwrap() error { return e.Err }

type awsV1Error struct {
	mute
	code, message string
	cause         error
}

func (e awsV1Error) Code() string    { return e.code }
func (e awsV1Error) Message() string { return e.message }
func (e awsV1Error) OrigErr() error  { return e.cause }

type awsV1Failure struct {
	awsV1Error
	status int
}

func (e awsV1Failure) StatusCode() int   { return e.status }
func (e awsV1Failure) RequestID() string { return "v1-1" }

type azcoreError struct {
	mute
	ErrorCode   string
	StatusCode  int
	RawResponse *http.Response
}

type keptBody struct {
	io.ReadCloser
	bytes []byte
}

func (b keptBody) Bytes() []byte { return b.bytes }

func azureError(status int, code, body string, header ...string) *azcoreError {
	r := response(status, header...)
	r.Body = keptBody{io.NopCloser(bytes.NewReader([]byte(body))), []byte(body)}
	return &azcoreError{ErrorCode: code, StatusCode: status, RawResponse: &r}
}

type detailedError struct {
	mute
	Original    error
	PackageType string
	StatusCode  any
	Response    *http.Response
}

func (e detailedError) Unwrap() error { return e.Original }

type serviceError struct {
	Code, Message string
	Details       []map[string]any
	InnerError    map[string]any
}

func (e serviceError) Error() string {
	return fmt.Sprintf(`InnerError={"code":%q}`, e.InnerError["code"])
}

type requestError struct {
	detailedError
	ServiceError *serviceError
	RequestID    string
}

type googleItem struct{ Reason, Message string }

type googleError struct {
	mute
	Code          int
	Message, Body string
	Header        http.Header
	Errors        []googleItem
	Details       []any
}

type protoAny struct {
	TypeUrl string //nolint:revive // As protobuf spells it.
	Value   []byte
}

type protoStatus struct {
	Code    int32
	Message string
	Details []*protoAny
}

type grpcStatus struct{ s *protoStatus }

type Error struct {
	mute
	s *grpcStatus
}

func grpcError(code int32, message string, details ...*protoAny) error {
	return &Error{s: &grpcStatus{&protoStatus{code, message, details}}}
}

func detail(name, value string) *protoAny {
	return &protoAny{"type.googleapis.com/google.rpc." + name, []byte(value)}
}

type kubernetesDetails struct{ RetryAfterSeconds int32 }

type kubernetesStatus struct {
	Code            int32
	Reason, Message string
	Details         *kubernetesDetails
}

type kubernetesError struct {
	mute
	ErrStatus kubernetesStatus
}

type StatusError struct {
	mute
	Code int
	Body string
}
