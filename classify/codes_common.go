package classify

// commonCodes are those that several vendors use, HTTP's reason phrases and OAuth's (RFC 6749).
var commonCodes = []codeGroup{
	{decides(Busy), `OperationInProgress ConcurrentModification ConcurrentUpdate ConcurrentOperation`},
	{decides(Throttled), `Throttled Throttling RateLimited RequestThrottled`},
	{meaning{kind: Throttled, ground: onRate}, `RateLimitExceeded`},
	{suggests(Throttled), `TooManyRequests`},
	{suggests(Transient), `
		InternalError InternalServerError InternalFailure ServerError ServiceUnavailable BadGateway GatewayTimeout
		RequestTimeout OperationTimeout OperationTimedOut temporarily_unavailable`},
	{suggests(Outdated), `PreconditionFailed ConditionNotMet`},
	{decides(NotFound), `NotFound ResourceNotFound`},
	{suggests(Exists), `AlreadyExists ResourceAlreadyExists ResourceExists`},
	{suggests(Denied), `Forbidden Unauthorized AccessDenied`},
	{decides(Denied), `
		invalid_grant invalid_client unauthorized_client invalid_token ExpiredToken TokenExpired InvalidCredentials
		AuthenticationFailed interaction_required`},
	{suggests(Quota), `QuotaExceeded LimitExceeded`},
	{suggests(Invalid), `BadRequest InvalidRequest InvalidParameter InvalidParameterValue InvalidInput UnprocessableEntity`},
	{decides(Invalid), `MethodNotAllowed NotImplemented RequestEntityTooLarge PayloadTooLarge UnsupportedMediaType invalid_scope`},
	{conflict(Unknown), `Conflict ConflictError ResourceConflict Locked`},
	{conflict(Invalid), `InvalidOperation OperationNotAllowed`},
	{envelope, `UnknownError OperationFailed`},
}

// grpcCodes are from the gRPC status code list. Servers return Unknown and
// Internal for any error of their own, so those defer to their messages.
var grpcCodes = []codeGroup{
	{suggests(Transient), `Unavailable Internal DeadlineExceeded`},
	{meaning{kind: Throttled, ground: onThrottled | onExhausted}, `ResourceExhausted`},
	{suggests(Outdated), `Aborted`},
	{suggests(Denied), `PermissionDenied`},
	{decides(Denied), `Unauthenticated`},
	{suggests(Invalid), `InvalidArgument OutOfRange`},
	{decides(Invalid), `Unimplemented`},
	{conflict(Invalid), `FailedPrecondition`},
	{envelope, `Unknown Canceled Cancelled DataLoss`},
}

// kubernetesCodes are the values of metav1.StatusReason that are not above.
var kubernetesCodes = []codeGroup{
	{suggests(Transient), `Timeout ServerTimeout`},
	{suggests(Invalid), `Invalid NotAcceptable`},
	{envelope, `Expired Gone StorageReadError`},
}
