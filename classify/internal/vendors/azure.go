package vendors

import (
	"errors"
	"strconv"
	"strings"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

var azure = Vendor{
	Name:       "Azure",
	Answers404: true,
	Types: []Type{
		byFields("ErrorCode StatusCode RawResponse", readAzcore),
		// go-autorest's azure.RequestError, autorest.DetailedError and azure.ServiceError
		byFields("PackageType RequestID ServiceError.Code", readAutorestRequest).wrapping(unwrapAutorestRequest),
		byFields("PackageType StatusCode Response", readAutorest).wrapping(errors.Unwrap),
		byFields("Code Message Details InnerError", readAutorestService),
		byFields("HttpResponse Message", readPollingError).named(`\.Polling(Failed|Cancelled)Error$`),
	},
	Formats: []Format{
		// azcore
		{Role: Start, Pattern: `RESPONSE (?P<status>\d{3})`},
		// Microsoft Entra ID, when it gives no token
		{Role: Part, Pattern: `AADSTS\d+:`, Read: func(_ []string, f *facts.Failure) { f.Credentials = f.Credentials || len(f.Codes) == 0 }},
		// go-autorest
		{Role: Start, Pattern: `Failure (responding to|sending) request`},
		{Role: Part, Pattern: `autorest/azure:`},
		// hashicorp/go-azure-sdk. It puts a failed operation's code under Status when the error has no ID.
		{Role: Start, Pattern: `unexpected status (?P<status>\d{3}) (\([^()]*\) )?(received with no body|with response|with error:( (?P<code>[A-Za-z][\w.-]+):)?)`},
		{
			Role:    Part,
			Pattern: `the Azure API returned the following error: Status: \\*"((?i:Failed|Cancell?ed|Unknown|InProgress|Succeeded)|(?P<code>[\w.-]*))\\*"`,
			Read: func(_ []string, f *facts.Failure) {
				f.Accepted, f.Ended, f.Poller = true, true, max(f.Poller, facts.QuotedFailure)
			},
		},
	},
	Signs: []Sign{
		{Credentials: true, Patterns: []string{
			"failed to refresh the token", "adal refresh request failed", "obtaining authorization token", "authorizing request :",
			"building azurerm client", "please run <name> to setup",
			"defaultazurecredential|managedidentitycredential|clientsecretcredential|azureclicredential|workloadidentitycredential",
		}},
		{Accepted: true, Patterns: []string{
			"polling after <any> :", "polling failed|failure", "polling was cancelled", "dropped connection when polling",
			"waiting for completion", "waiting for creation|update|deletion of", "waiting for the creation|update|deletion of",
			"future#waitforcompletion|future#getresult|pollingtrackerbase#pollforstatus|pollingtrackerbase#updaterawbody",
		}},
	},
	Codes:   azureCodes,
	Phrases: azurePhrases,
}

func readAzcore(e fields.Value, f *facts.Failure) {
	if code, status := e.Get("ErrorCode").Text(), e.Get("StatusCode").Int(); code != strconv.Itoa(status) {
		f.AddCode(code)
	}
	f.AddStatus(e.Get("StatusCode").Int())
	addResponse(f, e.Get("RawResponse"))
	// azcore keeps the body in memory. Reading it as a stream would use it up, and race.
	if body := fields.As[interface{ Bytes() []byte }](e.Get("RawResponse.Body")); body != nil {
		f.AddMessage(string(body.Bytes()))
	}
}

func readAutorest(e fields.Value, f *facts.Failure) {
	f.AddStatus(e.Get("StatusCode").Int())
	addResponse(f, e.Get("Response"))
	source := e.Get("PackageType").Text()
	f.Accepted = f.Accepted || strings.HasSuffix(source, "Future") || strings.HasPrefix(source, "pollingTracker")
}

func readAutorestRequest(e fields.Value, f *facts.Failure) {
	f.AddRequestID(e.Get("RequestID").Text())
	readAutorest(e, f)
}

// unwrapAutorestRequest returns the service's error, which Unwrap does not.
func unwrapAutorestRequest(err error) error {
	if service := fields.Of(err).Get("ServiceError"); service.Get("Code").Text() != "" {
		return fields.As[error](service)
	}
	return errors.Unwrap(err)
}

func readAutorestService(e fields.Value, f *facts.Failure) {
	f.AddCode(e.Get("Code").Text())
	f.Message = e.Get("Message").Text()
	if len(e.Get("Details").List()) > 0 || len(fields.As[map[string]any](e.Get("InnerError"))) > 0 {
		f.Message = fields.As[error](e).Error() // it has them as JSON
	}
}

// azureCodes follow Resource Manager's common deployment errors (MicrosoftDocs/azure-docs),
// the virtual machine and AKS errors (MicrosoftDocs/SupportArticles-docs) and Storage's codes
// (azblob/bloberror). For Network only Load Balancer's deployment errors (MicrosoftDocs/azure-docs) were
// found as a list. Its other codes, and those of the other providers and of Microsoft Graph, are from
// clients that handle them, from bug reports or from memory.
var azureCodes = []Codes{
	{decides(kind.Busy), `
		AcquireDiskLeaseFailed AnotherOperationInProgress ApplicationGatewayIsBeingUpdated
		AttachDiskWhileBeingDetached BlobBeingRehydrated ClusterMoratoriumInEffect
		ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity ConflictingDatabaseOperation ConflictingRequest
		ConflictingServerOperation ContainerAlreadyOnLease ContainerBeingDeleted DeploymentActive DeploymentActiveAndUneditable
		Directory_ConcurrencyViolation ElasticPoolBusy FailoverGroupBusy FirewallPolicyUpdateNotAllowedWhenUpdatingOrDeleting
		LeaseAlreadyPresent LeaseIdMissing LeaseIsBreakingAndCannotBeAcquired LeaseIsBreakingAndCannotBeChanged
		ManagementApiRequestInProgress ObjectIsBeingDeleted ObjectIsBeingRecovered OperationNotAllowedDueToPendingOperation
		PendingCopyOperation QueueBeingDeleted ReferencedResourceNotProvisioned ResourceGroupBeingDeleted
		RetryableErrorDueToAnotherOperation ServerDropping ServerIsBusy ServiceBusy ServiceIsInMaintenance ServiceLocked
		ShareBeingDeleted StorageAccountBeingCreated StorageAccountIsNotProvisioned StorageAccountOperationInProgress SystemInUse
		TableBeingDeleted VirtualNetworkGatewayBusy`},
	{suggests(kind.Busy), `CanceledAndSupersededDueToAnotherOperation PessimisticConcurrencyConflict RequestConflict ResourceNotProvisioned`},
	{wrongState, `AccountProvisioningStateInvalid OperationNotAllowedInCurrentState VnetIsNotInSucceededState`},
	{decides(kind.Throttled), `
		activityLimitReached RequestRateTooLarge ResourceCollectionRequestsThrottled ResourceRequestsThrottled
		RetryableErrorDueToTooManyCalls RetryableErrorDueTooHighReadDataSize ServerBusy SnapshotOperationRateExceeded SubscriptionRequestsThrottled
		TenantRequestsThrottled TooManyRequestsReceived`},
	{decides(kind.Transient), `GatewayError`},
	{suggests(kind.Transient), `
		GatewayAuthenticationFailed InternalDiskManagementError InternalExecutionError InternalOperationError
		NetworkingInternalOperationError ResourceReadFailed RetryableError ServiceTimeout UnexpectedError`},
	{decides(kind.Propagating), `
		CannotDeleteLoadBalancerWithPrivateLinkService CannotDeleteResource FailedIdentityOperation
		FirewallPolicyHasAzureFirewallReferences
		InUseNetworkSecurityGroupCannotBeDeleted InUseRouteTableCannotBeDeleted InUseSubnetCannotBeDeleted
		ManagedEnvironmentHasContainerApps NatGatewayInUseBySubnet
		NetworkSecurityGroupInUseByVirtualMachineScaleSet NicInUse NicReservedForAnotherVm PrincipalNotFound
		PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted PublicIPAddressCannotBeDeleted PublicIPAddressInUse
		RoleDefinitionHasAssignments ServicePrincipalNotFound SnapshotsPresent`},
	{decides(kind.Outdated), `
		AKSOperationPreempted AKSOperationPreemptedByDelete AppendPositionConditionNotMet BlobOverwritten LeaseLost
		OperationPreempted PreconditionFailedEtagMismatch SequenceNumberConditionNotMet SourceConditionNotMet TargetConditionNotMet
		UpdateConditionNotSatisfied`},
	{suggests(kind.Outdated), `EtagMismatch`},
	{decides(kind.NotFound), `
		BlobNotFound ContainerNotFound ParentResourceNotFound Request_ResourceNotFound ResourceGroupNotFound SecretNotFound`},
	{decides(kind.Exists), `
		AlreadyInUse CustomDomainInUse DnsRecordInUse FlagMustBeSetForRestore InvalidResourceGroupLocation InvalidResourceLocation
		NameNotAvailable NameUnavailable ObjectConflict ObjectIsDeletedButRecoverable PrivateIPAddressInUse
		PrivateIPAddressIsAllocated Request_MultipleObjectsWithSameKeyValue RoleAssignmentExists RoleDefinitionWithSameNameExists
		ScopeInUse StorageAccountAlreadyExists StorageAccountAlreadyTaken StorageAccountInAnotherResourceGroup VaultAlreadyExists`},
	{decides(kind.Denied), `
		AccountIsDisabled Authorization_IdentityNotFound Authorization_RequestDenied AuthorizationFailed AuthorizationFailure
		AuthorizationPermissionMismatch AuthorizationProtocolMismatch AuthorizationResourceTypeMismatch AuthorizationServiceMismatch
		AuthorizationSourceIPMismatch CustomPrivateDNSZoneMissingPermissionError DenyAssignmentAuthorizationFailed
		DeploymentFailedCleanUp ExpiredAuthenticationToken ForbiddenByConnection ForbiddenByFirewall ForbiddenByPolicy
		ForbiddenByRbac InsufficientAccountPermissions InvalidAuthenticationInfo InvalidAuthenticationToken
		InvalidAuthenticationTokenTenant KeyBasedAuthenticationNotPermitted LinkedAccessCheckFailed LinkedAuthorizationFailed
		NoAuthenticationInformation ReadOnlyDisabledSubscription SubscriptionDisabled SubscriptionNotFound`},
	{decides(kind.Quota), `
		AKSCapacityHeavyUsage AllocationFailed BlockCountExceedsLimit DeploymentQuotaExceeded InsufficientQuota
		InsufficientSubnetSize InsufficientVCPUQuota ProvisioningDisabled PublicIPCountLimitReached RegionDoesNotAllowProvisioning
		ResourceQuotaExceeded RoleAssignmentLimitExceeded SkuNotAvailable SubnetIsFull SubscriptionIsOverQuotaForSku
		ZonalAllocationFailed`},
	{decides(kind.Invalid), `
		AccountPropertyCannotBeSet ArtifactNotFound ArtifactVersionNotFound BlobArchived BlobImmutableDueToPolicy BlobNotArchived
		BlobTierInadequateForContentLength BlobUsesCustomerSpecifiedEncryption CannotVerifyCopySource CertificateImproperlyFormatted
		ContainerDisabled ContentLengthLargerThanTierLimit CrossSubscriptionMoveWithKeyVaultResources DeploymentJobSizeExceeded
		DeploymentNameLengthLimitExceeded DiskBlobNotFound DnsServiceIpOutOfServiceCidr ImageBlobNotFound InaccessibleImage
		InvalidApiVersionParameter InvalidResourceNamespace InvalidResourceReference InvalidResourceType InvalidSubscriptionId
		InvalidSubscriptionRegistrationState InvalidTemplateCircularDependency JobSizeExceeded LeaseAlreadyBroken
		LeaseNotPresentWithBlobOperation LeaseNotPresentWithContainerOperation LeaseNotPresentWithLeaseOperation
		LocationIsOfferRestricted LocationNotAvailableForResourceGroup LocationNotAvailableForResourceType
		MarketplacePurchaseEligibilityFailed MaxBlobSizeConditionNotMet MissingRegistrationForLocation
		MissingSubscriptionRegistration MoveResourcesHaveInvalidState MoveResourcesNotFound NetcfgInvalidSubnet
		NetcfgSubnetRangesOverlap NoHttpResourceFound NoPendingCopyOperation NoRegisteredProviderFound
		OverconstrainedAllocationRequest OverconstrainedZonalAllocationRequest PlatformImageNotFound PreviousSnapshotNotFound
		PrincipalTypeNotSupported PrivateIPAddressInReservedRange PrivateIPAddressNotInSubnet PropertyChangeNotAllowed
		RequestDisallowedByAzure RequestDisallowedByPolicy ReservedResourceName ResourcePurchaseValidationFailed
		RoleAssignmentUpdateNotPermitted ScopeLocked SecurityRuleConflict SubnetIsDelegated SubnetsNotInSameVnet
		SubnetWithExternalResourcesCannotBeUsedByOtherResources SubscriptionNotRegistered NotAvailableForSubscription
		VirtualNetworkNotLinkedToPrivateDnsZone UnsatisfiablePDB VnetAddressSpacesOverlap`},
	// Network's refusals of a design. They come in a failed operation too, with no status to judge them by.
	{decides(kind.Invalid), `
		AnotherInternalLoadBalancerExists AnotherPeeringAlreadyReferencesRemoteVnet GatewaySubnet
		NetworkInterfaceAndLoadBalancerAreInDifferentAvailabilitySets NetworkInterfaceUsesMultipleLoadBalancersOfSameType
		NetworkInterfacesInAvailabilitySetUseMultipleLoadBalancersOfSameType PublicIPReferencedByMultipleIPConfigs
		RemotePeeringIsDisconnected RouteConflict RulesOfSameLoadBalancerTypeUseSameBackendPortProtocolAndIPConfig
		RulesOfSameLoadBalancerTypeUseSameBackendPortProtocolAndVmssIPConfig
		SpecifiedAllocatedOutboundPortsForOutboundRuleExceedsTotalNumberOfAvailablePorts InUsePrefixCannotBeDeleted
		NicInUseWithPrivateEndpoint RemoteVnetHasNoGateways ParentVnetAlreadyHasGateways`},
	// What is absent is something that the request refers to.
	{decides(kind.Invalid), `
		GalleryImageNotFound KeyVaultSecretDoesNotExist KeyVaultSecretNotFound MissingSubscription`},
	// The machine's own software failed or is slow. The message is its output, and can say anything.
	{decides(kind.Invalid), `VMAgentStatusCommunicationError VMExtensionHandlerNonTransientError VMExtensionProvisioningError`},
	{Meaning{Unclear: true}, `VMExtensionProvisioningTimeout VMStartTimedOut`},
	{local(decides(kind.Invalid)), `ImageNotFound DuplicateResourceName`},
	{suggests(kind.Invalid), `
		ConflictingAppendPolicies InvalidRequestContent InvalidRequestFormat InvalidTemplate InvalidTemplateDeployment Request_BadRequest`},
	{conflict(kind.Invalid), `ConflictingUserInput OSProvisioningTimedOut`},
	{envelope, `
		DeploymentFailed MultipleErrorsOccurred ResourceDeploymentFailure ResourceGroupDeletionBlocked ResourceOperationFailure`},
}

// azurePhrases follow the list of virtual machine errors, and what the Terraform Azure provider retries on. A few are from memory.
var azurePhrases = []Phrases{
	{Kind: kind.NotFound, On: OnInvalid, Patterns: []string{"not an active virtual machine"}},
	{Kind: kind.Invalid, On: OnVague, Patterns: []string{
		"not been properly prepared", "reported a failure when processing extension", "vm is generalized|running", "vm is not deallocated", "is either deallocated",
		"vm size ... is not available", "vm agent is not provisioned", "only retry the delete",
		"when evicting pod", "cnamed", "be deleted ... soft deleted",
	}},
	{Kind: kind.Quota, On: OnDenied, Patterns: []string{"region has quota of"}}, // App Service sends it as 401
	{Kind: kind.Quota, On: OnVague, Patterns: []string{"is currently not available in location", "failed for capacity"}},
	// A deployment fails so for something that its template refers to.
	{Kind: kind.Invalid, On: OverNotFound, Patterns: []string{
		"deployment operation failed", "the template deployment", "image ... cannot be found in", "the platform image",
	}},
	{Kind: kind.Busy, On: OnVague, Patterns: []string{"is marked for deletion", "until image has been successfully created", "namespace ... is in state created", "retry after backup transfer"}},
	{Kind: kind.Propagating, On: OnVague, Patterns: []string{"does not contain any vm", "currently using the image"}},
	// Storage's ServerBusy is a rate limit, and PostgreSQL's is not.
	{Kind: kind.Busy, On: OverThrottled, Patterns: []string{"busy with another operation"}},
	// To send it again would undo the delete.
	{Kind: kind.Outdated, On: OnBusy, Patterns: []string{"superseded|preempted by operation <delete>"}},
	{Kind: kind.Invalid, On: OnAny, Patterns: []string{
		"management lock", "not registered to use",
	}},
	{Kind: kind.Propagating, On: OnVague | OnBusy, Patterns: []string{
		"not found in aad|azure|entra|directory", "does not exist in the directory", "does not reference a valid application",
		"role ... does not exist", "principalnotfound", "managed identity ... not found", "identity ... not found in", "already owned by vm",
		"before nested resources", "snapshotpolicy is used", "backups found on vault", "is reserved for another virtual",
		"few minutes after starting a vm",
	}},
	{Kind: kind.Busy, On: OnAny, Patterns: []string{
		"cannot proceed with operation because", "while in provisioning state", "provisioning state <moving>",
		"provisioning in transition",
	}},
}
