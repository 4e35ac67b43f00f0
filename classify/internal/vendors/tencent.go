package vendors

import (
	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// The families are drawn from the errors.go of each service in TencentCloud/tencentcloud-sdk-go,
// and the codes that pass with time from what tencentcloudstack/terraform-provider-tencentcloud
// retries on. A code is a category, often with a detail after a dot. No error has a status. The phrase is from memory.
var tencent = Vendor{
	Name:  "Tencent",
	Types: []Type{byMethods(readTencentError)},
	Formats: []Format{
		{Role: Start, Pattern: `\[TencentCloudSDK(?:Error|Exception)\] [Cc]ode[=:] ?(?P<code>[\w.]*\w)`},
	},
	Codes: []Codes{
		{local(decides(kind.Busy)), `
			FailedOperation.ListenerHasTask FailedOperation.CdbInstanceLockFailError FailedOperation.OperationInConflictError
			FailedOperation.StatusConflict OperationDenied.FlowConflict OperationDenied.InstanceLockerConflict InvalidParameter.DnsDealLocked
			InvalidParameter.TaskNotCompleted InvalidParameter.DomainTaskNotFinished ResourceUnavailable.InstanceLockedError
			ResourceInUse.InstanceBeenLocked ResourceInUse.CopySnapshotConflict ResourceUnavailable.Delivering ResourceUnavailable.IsOpening
			UnsupportedOperation.InstanceStatePending InternalError.ErrConflict InternalError.ErrorConflict FailedOperation.ClientTokenInUse`},
		{local(suggests(kind.Transient)), `ClientError.NetworkError ClientError.IOError ClientError.CircuitBreakerError FailedOperation.RpcFail FailedOperation.UnKnowError`},
		{local(suggests(kind.Propagating)), `ResourceInUse ResourceUnavailable.Attached UnsupportedOperation.UnsupportedDeleteService`},
		{local(decides(kind.NotFound)), `ResourceUnavailable.InstanceDeleted`},
		{local(suggests(kind.Exists)), `ResourceInUse.Function ResourceInUse.Alias ResourceInUse.Namespace ResourceInUse.Trigger`},
		{local(decides(kind.Denied)), `ClientError.CredentialError ResourceUnavailable.StopUsing ResourceUnavailable.Freeze OperationDenied.AccountIsolate`},
		{local(decides(kind.Invalid)), `
			InvalidAction NoSuchVersion DryRunOperation ResourceNotFound.InterfaceNotFound InvalidRegion.NotFound`},
		{local(conflict(kind.Invalid)), `OperationDenied UnsupportedOperation`},
		{local(conflict(kind.Unknown)), `FailedOperation ResourceUnavailable`},
		{local(envelope), `ClientError.HttpStatusCodeError`},
		{local(unclear), `ClientError.ParseJsonError FailedOperation.Unknown`},
	},
	Families: []Family{
		{decides(kind.Denied), []string{"^ auth failure", "cam no auth", "no auth $", "no ... permission|access $", "permission error $", "not ... owner|authenticated $"}},
		{decides(kind.Throttled), []string{"frequency limit|limited", "too frequent|frequently", "^ request limit exceeded", "request limit exceeded $"}},
		{suggests(kind.Invalid), []string{"cidr|subnet|zone|parameter|type|priority conflict", "conflict with", "^ missing|unknown parameter"}},
		{suggests(kind.Denied), []string{"^ unauthorized operation"}},
		// The service lacked something of its own, which says nothing of the caller's resource.
		{unclear, []string{"^ internal error ... not found|exist|exists"}},
		{suggests(kind.Invalid), []string{ // what is absent is something that the request refers to
			"^ unsupported operation ... not found|exist|exists|existed", "action|region|zone|spec|type|charset|principal ... not found|exist|exists",
		}},
		{decides(kind.NotFound), []string{"^ resource not found", "not exist|exists|found error $", "not exist|exists|existed|found $"}},
		{suggests(kind.Quota), []string{"^ invalid parameter ... quota"}},
		{suggests(kind.Invalid), []string{"^ invalid parameter value limit exceeded $"}},
		{suggests(kind.Quota), []string{
			"^ limit exceeded", "^ resource insufficient", "sold|sale out", "balance insufficient", "insufficient|low balance", "in arrears", "no enough",
			"limit|quota exceeded|exceed", "count|num|reach limit", "full|insufficient $", "insufficient account|resources", "no available ip",
		}},
		{decides(kind.Busy), []string{
			"mutex", "task running|conflict", "operation conflict", "<any> in progress|process|operation|operating|activity|cloning $", "has task $",
			"processing|deploying|creating|migrating|rollbacking|rebooting|starting|stopping|terminating|isolating|freezing $",
		}},
		{decides(kind.Invalid), []string{"instance state running|stopped|shutdown|terminated|corrupted|banning|launch|rescue"}},
		{wrongState, []string{
			"status limit", "status|state not permit|allowed|normal", "invalid instance|lb|address|image|snapshot status|state $", "incorrect|invalid state $",
			"cluster state $", "instance|function status|state error|abnormal|denied",
		}},
		{suggests(kind.Exists), []string{
			"exist already", "already exist|exists|existed", "^ resource in use ... name $", "repeat|repeated|duplicate|duplicated $",
			"record|name|host|resource exist|exists|existed $", "^ resource in use others",
		}},
		{suggests(kind.Propagating), []string{"^ resource in use"}},
		{suggests(kind.Invalid), []string{
			"not support|match|permit|allow|activated", "unsupport|inconsistent|unregistered", "param error $", "param $", "format|syntax|match error $",
			"has expired $", "deletion protection", "real name|named", "^ internal error cidr",
		}},
		{suggests(kind.Transient), []string{"system|inner|db|network error $"}},
		{conflict(kind.Invalid), []string{"^ operation denied"}},
	},
	Phrases: []Phrases{
		// Some services give InternalError to an absent resource, which no retry brings back.
		{Kind: kind.Unknown, On: OnTransient, Local: true, Patterns: []string{"not found|exist|exists"}},
	},
}

// tencentError is errors.TencentCloudSDKError.
type tencentError interface {
	GetCode() string
	GetMessage() string
	GetRequestId() string
}

func readTencentError(e tencentError, f *facts.Failure) {
	f.AddCode(e.GetCode())
	f.AddMessage(e.GetMessage())
	f.AddRequestID(e.GetRequestId())
}
