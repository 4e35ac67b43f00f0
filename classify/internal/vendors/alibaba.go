package vendors

import (
	"encoding/json"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// The codes and families follow what aliyun/terraform-provider-alicloud retries on
// and takes for absence, in alicloud/errors.go and in its calls of IsExpectedErrors.
// The SDK.* and signature codes are from aliyun/alibaba-cloud-sdk-go, sdk/errors. A few, and the phrases, are from memory.
var alibaba = Vendor{
	Name: "Alibaba",
	Types: []Type{
		byMethods(readDaraError),
		byFields("Code StatusCode Message Data Stack", readTeaError), // tea.SDKError and dara.SDKError
		byMethods(readAlibabaServerError),
	},
	Formats: []Format{
		{Role: Start, Pattern: `SDKError: (?:StatusCode: (?:` + anyStatus + `|0) )?Code: (?:(?P<code>[\w.-]+) )?Message:`},
		{Role: Start, Pattern: `SDK\.ServerError`},                             // alibaba-cloud-sdk-go
		{Role: Start, Pattern: `Aliyun API Error:`},                            // denverdino/aliyungo
		{Role: Start, Pattern: `oss: service returned`},                        // aliyun-oss-go-sdk
		{Role: Start, Pattern: `\[(?P<code>SDK\.[A-Za-z]+)\]`, Listed: true},   // alibaba-cloud-sdk-go's own failures
		{Role: Part, Pattern: `\[SDK (?:ali|fc-go|denverdino)[\w/-]* ERROR\]`}, // the Terraform provider
		{Role: Part, Pattern: `HostId` + jsonColon + anyQuote + `[\w.-]+` + anyQuote + `, ?` + anyQuote + `Code` + jsonColon + anyQuote + `(?P<code>[\w.-]+)`}, // a raw body
		{Role: Part, Pattern: `HostId:` + anyQuote + `[\w.-]+\.aliyuncs\.com` + anyQuote + `, Code:` + anyQuote + `(?P<code>[\w.-]+)`},                         // aliyungo's error, printed with %#v
	},
	Codes: []Codes{
		{local(decides(kind.Busy)), `
			OperationConflict InvalidOperation.Conflict TaskConflict Operation.Blocking LockFailed LockFail LockTimeout
			LOCK_ERROR Conflict.Lock Conflict.LockFailed Conflict.Acl ConcurrencyLockTimeout ConcurrencyUpdateInstanceConflict
			OperationFailed.DistibuteLock ConcurrentCallNotSupported ConcurrentTaskExceeded SYSTEM.CONCURRENT_OPERATE
			TokenPreviousRequestProcessError LastOperationNotFinished Application.ChangerOrderRunning BandwidthPackageOperation.conflict
			EcQoSConflict AccessPointCreatingConflict EndpointLocked EndpointServiceLocked DBInstance.InOrder DnsSystemBusyness
			DnsGtmSystemBusyness OTSRowOperationConflict OperationUnsupported.EipInBinding TaskExists Forbidden.KMSInstanceInUpgrade`},
		{local(decides(kind.Throttled)), `ONS_SYSTEM_FLOW_CONTROL FlowControlError FrequentPurchase.EIP InternalDependencyError.RequestLimitExceeded`},
		{local(suggests(kind.Transient)), `
			SystemError UnknownError ServiceUnavaliable ACS.ServerError SLB_SERVICE_ERROR ONS_SYSTEM_ERROR Database.ConnectError
			InstanceConnectTimeoutFault OTSServerBusy OTSServerUnavailable OTSPartitionUnavailable OTSTunnelServerUnavailable
			SDK.TimeoutError`},
		{local(suggests(kind.Propagating)), `
			InvalidOperation.AttachedChildInstanceExist InvalidOperation.HasMemberEniAttached InvalidOperation.CenBandwidthLimitsNotZero
			NetworkAclExistBinding AclHasBindListener KeyPair.WithInstance CertificateAndPrivateKeyIsRefered Zone.VpcExists
			OperationDenied.RouteEntryExist OperationDenied.GatewayAssociated OperationDenied.IpamPoolAllocationExist Namespace.AppExists
			EndpointServiceConnectionDependence InvalidIpStatus.HasBeenUsedBySnatTable InvalidIpStatus.HasBeenUsedByForwardEntry
			SnapshotCreatedDisk SnapshotCreatedImage VaultBoundPolicyCannotBeDeleted`},
		{local(decides(kind.NotFound)), `Instance.IsDeleted Conflict.GatewayIsDeleted`},
		{local(suggests(kind.Exists)), `ORDER.OPEND InvalidOperation.OrderOpened Forbidden.Opened`},
		{local(decides(kind.Denied)), `
			SignatureDoesNotMatch IncompleteSignature User.InDebt InvalidTimeStamp.Expired IncorrectDomainUser
			Forbidden.RamRoleNotFound AssumeRoleNotExist AUTH_RESOURCE_OWNER_ERROR`},
		{local(suggests(kind.Quota)), `OperationDenied.OutofUsage InstanceNoEnoughNumber OTSNotEnoughCapacityUnit PURCHASE_QUANTITY_LIMIT`},
		{local(decides(kind.Invalid)), `
			IdempotentParameterMismatch InvalidStatus.DeleteProtection InvalidStatus.UpdateProtection IncorrectStatus.OnlyForInitOrStopped
			DryRunOperation SDK.CanNotResolveEndpoint SDK.InvalidParam SDK.MissingParam`},
		{local(conflict(kind.Invalid)), `OperationDenied`},
		{local(unclear), `SDK.JsonUnmarshalError AliyunGoClientFailure`},
	},
	Families: []Family{
		{decides(kind.Throttled), []string{"throttling", "too frequent|frequently", "exceeds frequency"}},
		// What is absent is the caller's key, a service's own role or the API, and not a resource.
		{decides(kind.Denied), []string{
			"^ invalid access key id", "^ invalid security token", "^ forbidden ram $", "^ no permission", "slr not exist|found", "service not open",
			"linked|default|service role not exist|exists|found",
		}},
		{decides(kind.Invalid), []string{
			"^ invalid api|action|version|region|protocol|zone ... not found", "^ invalid ... type|category|class|spec not found", "^ missing", "malformed $",
		}},
		{suggests(kind.Propagating), []string{"^ dependency violation", "^ delete|deletion conflict", "^ bind exist", "^ exist bound"}},
		{decides(kind.NotFound), []string{
			"notfound $", "^ not exist|found", "^ resource not found", "^ entity not exist|exists", "no exist $", "not found $",
		}},
		{suggests(kind.Exists), []string{"^ exist", "^ entity already exist|exists", "duplicate|duplicated $", "^ duplicated"}},
		{decides(kind.Busy), []string{
			"processing|configuring|initializing|activating|migrating|modifying|ordering|operating|stopping $", "in configuring",
			"task|operation conflict", "not steady", "in middle status", "order processing",
		}},
		{wrongState, []string{
			"incorrect|incorret ... status|state", "invalid ... status|state $", "^ invalid status|state", "^ state error", "^ not active", "not active $",
			"^ operation denied ... status|state $", "^ invalid operation ... status|state $", "status not support|valid|allow", "status error|invalid $",
		}},
		{suggests(kind.Quota), []string{
			"^ quota exceed|exceeded", "no stock", "not on sale", "not enough", "quantity exceed", "insufficient balance", "balance insufficient", "limit exceed",
		}},
		{suggests(kind.Invalid), []string{"not support", "^ operation denied ... type $", "^ invaild", "type violation $"}},
		{suggests(kind.Denied), []string{"^ forbidden|forbbiden|fobidden"}},
	},
	Phrases: []Phrases{
		// Alibaba's DNS gives a QuotaExceeded code to a value that the plan does not allow.
		{Kind: kind.Invalid, On: OnQuota, Local: true, Patterns: []string{"is invalid"}},
		// Its 403 is as often about the request as about the caller.
		{Kind: kind.Invalid, On: OnDenied, Local: true, Patterns: []string{"specified ... is not a|an", "not support|supported"}},
		{Kind: kind.Throttled, On: OnVague, Local: true, Patterns: []string{"flow control", "qps limit"}},
		{Kind: kind.Quota, On: OnVague, Local: true, Patterns: []string{"out of usage"}},
	},
}

// daraError is dara.ResponseError.
type daraError interface {
	error
	GetCode() *string
	GetStatusCode() *int
	GetRetryAfter() *int64 // in milliseconds
	GetData() map[string]any
}

func readDaraError(e daraError, f *facts.Failure) {
	f.AddCode(fields.Of(e.GetCode()).Text())
	f.AddStatus(fields.Of(e.GetStatusCode()).Int())
	f.AddDelay(time.Duration(fields.Of(e.GetRetryAfter()).Int()) * time.Millisecond)
	f.AddRequestID(fields.Of(e.GetData()["RequestId"]).Text())
	f.AddMessage(e.Error())
}

func readTeaError(e fields.Value, f *facts.Failure) {
	f.AddCode(e.Get("Code").Text())
	f.AddStatus(e.Get("StatusCode").Int())
	f.AddMessage(e.Get("Message").Text())
	var data struct{ RequestID string }
	if json.Unmarshal([]byte(e.Get("Data").Text()), &data) == nil {
		f.AddRequestID(data.RequestID)
	}
}

// alibabaServerError is alibaba-cloud-sdk-go's errors.ServerError.
type alibabaServerError interface {
	ErrorCode() string
	Message() string
	HttpStatus() int
	RequestId() string
}

func readAlibabaServerError(e alibabaServerError, f *facts.Failure) {
	f.AddCode(e.ErrorCode())
	f.AddStatus(e.HttpStatus())
	f.AddRequestID(e.RequestId())
	f.AddMessage(e.Message())
}
