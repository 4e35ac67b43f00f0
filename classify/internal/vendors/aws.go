package vendors

import (
	"errors"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

var aws = Vendor{
	Name: "AWS",
	Types: []Type{
		byMethods(readAWSOperation).wrapping(errors.Unwrap),
		byMethods(readAWSAPIError).wrapping(errors.Unwrap),
		byMethods(readAWSResponse).wrapping(errors.Unwrap),
		byMethods(readAWSBadParameters).named(`smithy-go\.InvalidParamsError$`),
		byMethods(func(_ *smithy.SerializationError, f *facts.Failure) { f.Unsent = true }).wrapping(errors.Unwrap),
		byFields("Attempt", readAWSAttempts).named(`\.MaxAttemptsError$`).wrapping(errors.Unwrap),
		byMethods(readAWSV1).wrapping(func(err error) error { return err.(awsV1Error).OrigErr() }),
	},
	Formats: []Format{
		// aws-sdk-go-v2
		{Role: Start, Pattern: `operation error [\w .-]{1,80}: (?P<operation>\w+)`, Read: func(m []string, f *facts.Failure) { noteAWSOperation(m[1], f) }},
		{Role: Start, Pattern: `https? response error StatusCode: (?P<status>\d+)(, RequestID: (?P<id>[^ ,]*))?(, HostID: ?[^ ,]*)?(, (api error )?(?P<code>[A-Z][\w.]+):)?`},
		{Role: Start, Pattern: `api error (?P<code>[A-Za-z][\w.]+):`},
		{Role: Part, Pattern: `exceeded maximum number of attempts, (?P<attempts>\d+)`},
		// aws-sdk-go
		{Role: End, Pattern: `status code: (?P<status>\d+), request id:( (?P<id>[\w-]*[\d-][\w-]*))?`},
		// The AWS CLI and boto
		{Role: Start, Pattern: `An error occurred \(((?P<status>\d{3})|(?P<code>[\w.]+))\)( when calling the (?P<operation>\w+) operation)?`},
		// CloudFormation, through the SDK for Java
		{Role: Part, Pattern: `\(Service: `},
		// DynamoDB gives a code for each item of a transaction.
		{Role: Part, Pattern: `reasons [a-z ]{0,40}\[([A-Z]\w+(?:, [A-Z]\w+)*)\]`, Read: readAWSCancellations},
	},
	Signs: []Sign{{Credentials: true, Patterns: []string{
		"failed to refresh cached credentials", "failed to retrieve credentials", "failed to sign request", "get identity :",
	}}},
	Codes:   awsCodes,
	Phrases: awsPhrases,
}

func readAWSOperation(e *smithy.OperationError, f *facts.Failure) {
	noteAWSOperation(e.OperationName, f)
	f.Operation = e.OperationName
}

// noteAWSOperation recognises a call that fetches credentials: one inside another, or one that serves nothing else.
func noteAWSOperation(name string, f *facts.Failure) {
	if f.Operation != "" || name == "GetRoleCredentials" || name == "GetMetadata" {
		f.Credentials, f.Unsent = true, true
	}
}

func readAWSAPIError(e smithy.APIError, f *facts.Failure) {
	f.AddCode(e.ErrorCode())
	f.Message = e.ErrorMessage()
}

func readAWSResponse(e interface{ HTTPResponse() *smithyhttp.Response }, f *facts.Failure) {
	if id, ok := e.(interface{ ServiceRequestID() string }); ok {
		f.AddRequestID(id.ServiceRequestID())
	}
	addResponse(f, fields.Of(e.HTTPResponse()).Get("Response"))
}

func readAWSBadParameters(e error, f *facts.Failure) {
	f.AddCode("InvalidParameter")
	f.Message, f.Unsent = e.Error(), true
}

func readAWSAttempts(e fields.Value, f *facts.Failure) {
	f.Repeated = f.Repeated || e.Get("Attempt").Int() > 1
}

// awsV1Error is an error of aws-sdk-go's. It has no Unwrap.
type awsV1Error interface {
	Code() string
	Message() string
	OrigErr() error
}

func readAWSV1(e awsV1Error, f *facts.Failure) {
	f.AddCode(e.Code())
	f.Message = e.Message()
	if failure, ok := e.(interface {
		StatusCode() int
		RequestID() string
	}); ok {
		f.AddStatus(failure.StatusCode())
		f.AddRequestID(failure.RequestID())
	}
}

func readAWSCancellations(match []string, f *facts.Failure) {
	for code := range strings.SplitSeq(match[1], ", ") {
		if code != "None" && len(f.Codes) > 0 {
			f.AddCode(code)
		}
	}
}

// awsCodes follow the service models in boto/botocore, which hold the lists of RDS and IAM, the error
// lists in the API references of EC2 and S3, and what the Terraform AWS provider retries on. A code that
// its family or its status judges rightly is here only if it is common. A code that reads
// like NotFound is Invalid where it always names something that a request refers to.
var awsCodes = []Codes{
	{decides(kind.Busy), `
		AccountHasOngoingImport ActiveSessionsExceeded ActiveStatementsExceeded AgentsAlreadyRunningAssessment
		AutomationExecutionLimitExceeded BackfillLimitExceeded BackupBeingCopied BackupInUse BackupRestoring
		CapacityReservationPending CodeArtifactUserPending ColumnStatisticsTaskStopping ConcurrentAccess
		ConcurrentCreateImageNoRebootLimitExceeded ConcurrentMutationLimitExceeded ConcurrentPipelineExecutionsLimitExceeded
		ConcurrentResourcesLimitExceeded ConcurrentRunsExceeded ConcurrentSnapshotLimitExceeded ConcurrentTagAccess
		ConditionalRequestConflict ConflictingOperation ConflictingResourceUpdate ConflictPolicyUpdate ContinuousBackupsUnavailable
		CrawlerRunning CrawlerStopping DatabaseResuming DataRepositoryTaskExecuting DeploymentAlreadyStarted DuplicatedStopRequest
		EC2InstanceUnavailable EntityTemporarilyUnmodifiable EventDataStoreHasOngoingImport ExportConflict FinalizingOrganization
		GenerationExists ImportConflict InProgressTableRestoreQuotaExceeded IntegrationConflictOperation
		MaterializedViewRefreshTaskStopping MaxConcurrentQueries OperationAborted OperationLimitExceeded OpsItemConflict
		OpsMetadataTooManyUpdates PendingSnapshotLimitExceeded PriorRequestNotComplete ReplicatedWriteConflict
		ReplicationGroupAlreadyUnderMigration ReportGenerationLimitExceeded ReportInProgress ResourceAlreadyCheckedOut
		ResourceContention ResourceDataSyncConflict ResourceLocked RetryableConflict ScalingActivityInProgress SchedulerRunning
		SchedulerTransitioning ServiceLinkedRoleLockClient StateMachineDeleting TableInUse TooManyInvalidationsInProgress
		TooManyOperations TooManyUpdates TransactionConflict TransactionInProgress`},
	{suggests(kind.Busy), `DeploymentNotStarted DirectoryUnavailable ResourceInUseException ResourceNotReady`},
	{wrongState, `
		IncorrectFileSystemLifeCycleState IncorrectInstanceState
		IncorrectModificationState IncorrectState IntegrationConflictState InvalidCacheClusterState InvalidClientAuthStatus
		InvalidClusterState InvalidDBClusterState InvalidDBInstanceState InvalidDBParameterGroupState InvalidFleetStatus
		InvalidGameSessionStatus InvalidLDAPSStatus InvalidReplicationGroupState InvalidResourceState InvalidState`},
	{decides(kind.Throttled), `
		ActiveWaitingRequestsExceeded APICallRateForCustomerExceeded BandwidthLimitExceeded CallRateLimitExceeded
		ClientLimitExceeded ConcurrentLimitExceeded ConnectionLimitExceeded EC2Throttled KMSThrottling ProvisionedThroughputExceeded
		QueryLimitExceeded RequestLimitExceeded RequestResourceCountExceeded ResourceProvisionedThroughputExceeded SlowDown
		SnapshotCreationPerVolumeRateExceeded ThroughputExceeded TooManyRequest`},
	{suggests(kind.Transient), `
		CloudHsmService ClusterConnectivity ConnectorServer ConnectorTimeout ControllerMoved DependencyException DependencyTimeout
		DirectConnectServer EC2Unexpected EFSIO ElasticBeanstalkService IDPCommunicationError InternalDependency InternalServer
		InternalService InternalServiceError InternalStreaming KafkaTimeout KMSInternal MemoryLimitExceeded ModelStreamError
		ModelTimeout NetworkFailure NotController OpenIdIdpCommunicationError ResponseTimeout RestApiServer RetryLatestCommitFailed
		ServerException ServerInternal ServerShutdown ServiceException ServiceFailure SessionStreaming TimeLimitExceeded
		WAFInternalError WAFTagOperation WAFTagOperationInternalError`},
	{decides(kind.Propagating), `
		AcceleratorNotDisabled AssociatedEndpointGroupFound AssociatedInstances AssociatedListenerFound
		AWS.SimpleQueueService.QueueDeletedRecently ChannelExistsForEDS ClusterContainsCapacityProvider
		ClusterContainsContainerInstances ClusterContainsServices ClusterContainsTasks CustomKeyStoreHasCMKs DeleteConflict
		DependencyViolation DistributionNotDisabled ExistingVpcEndpointConnections FileSystemInUse IamRoleMissingPermissions InsufficientDeliveryPolicy
		InvalidCloudWatchLogsLogGroupArn InvalidCloudWatchLogsRoleArn InvalidGroup.InUse InvalidIPAddress.InUse
		InvalidNetworkInterface.InUse InvalidRole InvalidSmsRoleAccessPolicy InvalidSmsRoleTrustRelationship
		InvalidSnapshotCopyGrantState ObjectNotDetached PlatformVersionStillReferenced QueueDeletedRecently ResourceAssociated
		ResourceDependency ResourceNotDisabled ResourcePropagationDelay ServiceLinkedRoleFailure ServiceLinkedRoleNotFound
		StreamingDistributionNotDisabled SubnetAlreadyInUse SyncConfigurationStillExists TransferConflict VolumeInUse WAFAssociatedItem
		WAFReferencedItem WAFServiceLinkedRoleError WAFUnavailableEntity
		AccessGrantsLocationNotEmptyError AnalysisExistsForNetworkInsightsPath InvalidIamRole KeySigningKeyInParentDSRecord
		LastDeliveryChannelDeleteFailed ReferencedItem`},
	{suggests(kind.Propagating), `
		FailedResourceAccess InvalidCacheParameterGroupState InvalidCacheSecurityGroupState InvalidClusterSecurityGroupState
		InvalidClusterSubnetGroupState InvalidDBClusterAutomatedBackupState InvalidDBInstanceAutomatedBackupState
		InvalidDBSecurityGroupState InvalidDBSubnetGroupState InvalidHsmClientCertificateState
		InvalidHsmConfigurationState InvalidOptionGroupState`},
	{local(suggests(kind.Propagating)), `InsufficientPermissionsException`}, // Config's, of the role or the function that it was given
	{decides(kind.Outdated), `
		CidrCollectionVersionMismatch ConcurrentReferenceUpdate ConditionalCheckFailed ConditionalOperationFailed
		ConditionCheckFailure HealthCheckVersionMismatch InvalidIfMatchVersion InvalidPolicyRevisionId InvalidSequenceToken
		NotLatestPipelineExecution OptimisticLock ParentCommitIdOutdated PrefixListVersionMismatch PreconditionsFailed ResourcePolicyConflict
		RevisionNotCurrent StaleRequest StaleTag TipOfSourceReferenceIsDifferent UpdateOutOfSync VersionConflict VersionMismatch
		WAFOptimisticLock WAFStaleData`},
	{decides(kind.NotFound), `
		AWS.SimpleQueueService.NonExistentQueue CommentDeleted DBInstanceNotFound DirectoryDeleted GoneException
		InvalidPlacementGroup.Unknown InvalidTrafficMirrorTargetNoFound NoSuchBucket NoSuchEntity NoSuchHostedZone NoSuchKey
		NoSuchTagSet ParameterNotFound PipelineDeleted QueueDoesNotExist ReportNotPresent ServiceNotActive UnknownMonitor
		UnknownResource UnknownSubscription UnknownTopicOrPartition WAFNonexistentContainer WAFNonexistentItem`},
	{decides(kind.Exists), `
		AccessPointAlreadyOwnedByYou AccountRegistered AlreadyInOrganization BucketAlreadyExists BucketAlreadyOwnedByYou
		CidrBlockInUse CloudHsmClusterInUse ConflictingDomainExists ContainerInUse CreatedButModified DataAlreadyAccepted
		DelegationSetAlreadyCreated DelegationSetAlreadyReusable DirectoryAlreadyInRegion DirectoryAlreadyShared DirectoryInUse
		DurableExecutionAlreadyStarted EmailAddressInUse EntityAlreadyExists FeatureEnabled HostAlreadyCoveredByReservation
		IdempotencyException InvalidCidr.InUse InvalidClientVpnDuplicateAssociation InvalidClientVpnDuplicateAuthorizationRule
		InvalidClientVpnDuplicateRoute InvalidClientVpnSubnetId.DuplicateAz InvalidCustomerGateway.DuplicateIpAddress
		InvalidDevice.InUse InvalidGroup.Duplicate InvalidKeyPair.Duplicate InvalidOption.Conflict InvalidPermission.Duplicate
		InvalidSubscriptionState IpAddressInUse MailDomainInUse MountTargetConflict NameAvailability PriorityInUse
		QueueAlreadyExists Resource.AlreadyAssociated RouteAlreadyExists SchemaAlreadyPublished StagingDistributionInUse SubnetInUse
		WorkflowExecutionAlreadyStarted XksProxyUriEndpointInUse XksProxyVpcEndpointServiceInUse`},
	{decides(kind.Denied), `
		AccessToClusterDenied AccessToSnapshotDenied AccountNotManagementOrDelegatedAdministrator AccountProblem AccountSuspended
		AllAccessDisabled AuthException AuthFailure AuthorizationError AuthorizationException Blocked BucketPermission
		CallerIsNotManagementAccount CommentNotCreatedByCaller CustomerKeyHasBeenRevoked CustomerNotEntitled Ec2RequestFailed
		EC2RoleRequestError IDPRejectedClaim IncompleteSignature InvalidAccessException InvalidAccessKeyId InvalidClientTokenId
		InvalidIdentityToken InvalidPayer InvalidSecurity InvalidSecurity.RequestHasExpired InvalidSignature InvalidUserID.NotFound
		KMSAccessDenied KMSKeyNotAccessible KMSRequestFailed LicenseNotFound LogDestinationPermissionIssue
		MissingAuthenticationToken NoCredentialProviders NoCredentials NoEntitlementsAllowed NotAuthorized NotManagementAccount
		NotOrganizationManagementAccount NotOrganizationMasterAccount NotSignedUp OptInRequired PendingVerification RequestExpired
		RequestTimeTooSkewed ResourceOwnerCheck SerialConsoleAccessDisabled SessionExpired SignatureDoesNotMatch
		SSOProviderInvalidToken SubscriptionRequired TokenRefreshRequired UnableToAccessSecret UnauthorizedOperation
		UnrecognizedClient WAFLogDestinationPermissionIssue`},
	{decides(kind.Quota), `
		AddressLimitExceeded CodeStorageExceeded DocumentPermissionLimit ExceedsLimit GameSessionFull InstanceLimitExceeded
		InsufficientAddressCapacity InsufficientAvailableIPsInSubnet InsufficientCapacity InsufficientFreeAddressesInSubnet
		InsufficientInstanceCapacity LicenseUsage MaximumRuleTemplatesAssociatedWithRepository MaxSpotInstanceCountExceeded
		NoFreeAddressesInSubnet OverLimit PolicyEnforced ReservedInstancesUnavailable ResourceLimit StorageLimitWillExceed
		TargetGroupAssociationLimit TooManyBuckets UnavailableHostRequirements UnfulfillableCapacity VcpuLimitExceeded
		VolumeIOPSLimit VolumeModificationRateExceeded VolumeModificationSizeLimitExceeded VpcLimitExceeded WAFLimitsExceeded`},
	{suggests(kind.Quota), `ResourceLimitExceeded ServiceLimitExceeded ServiceQuotaExceeded`},
	{validation, `
		ClientException DirectConnectClient InvalidAccessPoint InvalidDocument InvalidGatewayRequest InvalidResourceId
		InvalidVpnConnectionID Validation ValidationError`},
	{decides(kind.Invalid), `
		ActorDoesNotExist AddFlowOutputs420 AllocationIdNotFound ALPNPolicyNotFound AsnConflict AuthorDoesNotExist
		AuthorizationHeaderMalformed AWSOrganizationsNotInUse BackupPolicyNotFound BlockedByOrganizationPolicy BucketNotEmpty BucketRegionError
		CaCertificatesBundleNotFound CallbackTimeout CancelledByUser CertificateConflict ChannelNotBroadcasting CidrConflict
		ClientTokenConflict ClientVpnTerminateConnectionsLimitExceeded CloudHsmClusterNotFound CodeArtifactUserDeleted
		CodeArtifactUserFailed ConflictingTypes ContactFlowNotPublished CreateBridge420 CreateFlow420 CreateGateway420
		CustomAvailabilityZoneNotFound CustomHealthNotFound DBSubnetGroupDoesNotCoverEnoughAZs DeactivatingLastSystemUser
		DefaultVpcDoesNotExist DestinationParentNotFound DisabledAction DisabledOperation DomainNotFoundFault DryRunOperation DuplicateSubnetsInSameZone
		EncryptionIntegrityChecksFailed EncryptionKeyNotFound EntityTooSmall ExpiredIterator ExpiredNextToken FeatureDisabled
		FeaturedResultsConflict GrantFlowEntitlements420 HostedZoneNotEmpty IamRoleNotFound IdempotencyConflict
		IdempotencyTokenInUse IdempotentParameterMismatch IllegalLocationConstraint InsufficientEncryptionPolicy
		InsufficientS3BucketPolicy InsufficientSnsTopicPolicy IntegrationSourceNotFound IntegrationTargetNotFound
		InterfaceInUseByTrafficMirrorSession InterfaceInUseByTrafficMirrorTarget InvalidAction InvalidAddress.Locked
		InvalidApprovalState InvalidAuthenticationProfileRequest InvalidBucketState InvalidClientVpnActiveAssociationNotFound
		InvalidDeploymentStatus InvalidExportTaskState InvalidInstanceStatus InvalidJobState InvalidObjectState
		InvalidReservedNodeState InvalidRoute.InvalidState InvalidStateTransition InvalidSubnet.Conflict InvalidSubnet.Range
		InvalidVpc.Range InvalidVPCNetworkState InvalidVpcState InvalidWebhookAuthenticationParameters InvalidZone.NotFound
		Ipv6CidrBlockNotFound ItemCollectionSizeLimitExceeded KeySigningKeyWithActiveStatusNotFound KMSDisabled KMSInvalidState
		KMSNotFound LastVPCAssociation LockedSubscription LogDestinationNotFound MessageRejected MFAMethodNotFound MissingRegion
		MultipleConflictResolutionEntries NoAvailableConfigurationRecorder NoAvailableDeliveryChannel NoManagementAccountSLRExists
		NoSuchCloudWatchLogsLogGroup NoSuchOrigin NotImplementedOperation ObjectAlreadyInActiveTierError ObjectNotInActiveTierError
		OrganizationsNotInUse ParentCommitDoesNotExist PermanentRedirect PolicyEvaluation PublicPolicy PutFileEntryConflict
		ReferencedImagesNotFound ReportExpired RepositoryNotEmpty ResourceCountExceeded RevocationContentNotFound
		S3BucketDoesNotExist S3ResourceNotFound ScopeDoesNotExist SNSTopicArnNotFound SoftwareTokenMFANotFound SourceNotFound SourceParentNotFound
		SpotMaxPriceTooLow SubscriptionCategoryNotFound SubscriptionEventIdNotFound SubscriptionSeverityNotFound TagPolicy
		TargetNotConnected TaskTimedOut TemporaryRedirect TerminalState TestFunctionFailed TooManyEntriesInBatchRequest TooManyParts
		TooManyRequestedAttributes TransferAlreadyCompleted TrustedKeyGroupDoesNotExist TrustedSignerDoesNotExist UnknownOperation
		UnknownSnapshotCopyRegion UnmodifiableEntity VpcCidrConflict VPCIdNotSpecified WAFSubscriptionNotFound
		WorkspacesDefaultRoleNotFound XksKeyNotFound XksProxyVpcEndpointServiceNotFound`},
	{suggests(kind.Invalid), `
		ConstraintViolation InsufficientCapabilities InvalidChangeBatch InvalidParameterCombination
		InvalidParameters MalformedPolicy MalformedPolicyDocument ParamRequiredError`},
	{conflict(kind.Invalid), `OperationNotPermitted PreconditionNotMet UnsupportedOperation`},
	{envelope, `GeneralServiceException NotStabilized RequestError SerializationError TransactionCanceled WebIdentityErr`},
	{unclear, `RequestCanceled`},
}

// awsPhrases follow what the Terraform AWS provider retries on. The others are from bug reports or from memory.
var awsPhrases = []Phrases{
	{Kind: kind.Quota, On: OnInvalid, Patterns: []string{"unreservedconcurrentexecution below"}},
	{Kind: kind.Exists, On: OnBusy, Patterns: []string{"access entry ... already in use"}},
	{Kind: kind.NotFound, On: OnInvalid, Patterns: []string{"record set ... but it was not found"}},
	{Kind: kind.Invalid, On: OnBusy, Patterns: []string{"without a ... primary", "is not stopped"}},
	{Kind: kind.Invalid, On: OnAny, Patterns: []string{
		"no updates are to be performed", "client error on launch",
		"prohibited field", "may only specify", "can only be shared within", "role arn must be set",
	}},
	{Kind: kind.Invalid, On: OverPropagating, Local: true, Patterns: []string{"inspector is not enabled"}},
	{Kind: kind.Invalid, On: OverNotFound, Patterns: []string{"use case details"}}, // Bedrock has the model, and wants a form filled in
	// Another service's answer about something that the request refers to, or a mistake under the code for an absence.
	{Kind: kind.Invalid, On: OverNotFound, Patterns: []string{
		"s3|sqs|sns|ec2|kms error code", "belong to different networks",
	}},
	{Kind: kind.Invalid, On: OverBusy, Patterns: []string{"pending orderable"}}, // it waits for the maintenance window
	{Kind: kind.Invalid, On: OnInvalid, Patterns: []string{"variables ... exceeded the"}},
	{Kind: kind.Busy, On: OnBusy, Patterns: []string{"event source mapping because it is in use"}}, // it is changing
	{Kind: kind.Exists, On: OnBusy, Patterns: []string{"table already exists"}},
	{Kind: kind.Busy, On: OnBusy, Patterns: []string{"change a resource which is still in use"}}, // DynamoDB, of a table that is changing
	{Kind: kind.Busy, On: OnInvalid, Local: true, WrongState: true, Patterns: []string{
		"cluster was not active", "attachment state is invalid", "gateway is not connected", "targets are not in a running state",
	}},
	// The SDK's own retry budget says nothing of the failure that it is joined to.
	{Kind: kind.Transient, On: OnTransient, Patterns: []string{"retry quota exceeded"}},
	{Kind: kind.Busy, On: OnVague, Patterns: []string{"is marked disabled for mutation"}},
	// A waiter gave up.
	{Kind: kind.Unknown, On: OnBusy | OnUnknown, Ambiguous: true, Patterns: []string{
		"failed waiting for successful resource state", "exceeded wait attempts", "exceeded max wait time",
	}},
	{Kind: kind.Busy, On: OnQuota | OnThrottled, Patterns: []string{
		"mutating objects",
	}},
	{Kind: kind.Throttled, On: OnAny, Patterns: []string{
		"throttlingexception|requestlimitexceeded",
	}},
	{Kind: kind.Outdated, On: OnAny, Patterns: []string{
		"lock token ... stale|expired", "change token ... already",
	}},
	// A role or a policy that is too new to be seen everywhere.
	{Kind: kind.Propagating, On: OnVague | OnBusy, Patterns: []string{
		"role ... could not be found", "role ... does not exist", "role ... cannot be found",
		"cannot|can't be assumed", "could not be assumed", "unable|failed to assume", "not|no ... to assume",
		"cannot|can't assume", "could not assume", "error ... assuming", "assume role permissions", "not assumable",
		"not authorized to perform sts assumerole", "ensure|sure|verify|check ... role can|has|exists",
		"ensure ... role associated", "invalid iam instance profile", "invalid iaminstanceprofile|instanceprofile",
		"no associated iam roles", "profile does not exist", "not existing role", "not a valid role",
		"role ... does|did not have ... permission|permissions|access", "role ... doesn't have", "role ... is not authorized",
		"role arn ... is invalid", "role arn ... does not exist", "role ... is invalid or",
		"include the required permissions", "trust policy|relationship", "could not deliver test message",
		"verify that the iam role", "sufficient privileges", "unable to validate the following destination",
		"does not have an associated load balancer", "check the role provided", "key is invalid for creategrant",
		"access test failed", "enable a service-linked role", "could not execute the lambda function",
		"allow|allows|allowed|permit|permission|permissions ... to assume", "allowed to use the passed role",
		"role must authorize|delegate|allow|trust", "role's policy|trustpolicy",
		"role ... proper|necessary|required|sufficient permissions", "role ... has permissions",
		"role is configured correctly", "cannot|can't|couldn't|unable ... access|fetch ... role",
		"validate ... permission|permissions", "error in role params", "does not provide invoke permissions",
		"could not successfully write", "insufficient lake formation", "must be authorised|authorized to describe",
		"s3 write failed", "<role> does not have permission|permissions", "<role> is not authorized",
		"could not write to bucket", "bucket cannot be downloaded", "invalid repository policy provided",
		"authorize instance profile", "trusted entity", "instance profile ... not found",
		"verification token could not be found", "role validation failed", "is authorized to assume", "caught serviceaccessdeniedexception",
	}},
	// AWS refuses the caller with AccessDenied. Under a code for a bad request, a denial
	// that does not name the caller is of the role that was passed, whose policy may be new.
	{Kind: kind.Denied, On: OnInvalid, Local: true, Patterns: []string{
		"you|user|caller|account|requester ... not authorized|have", "iam passrole",
	}},
	{Kind: kind.Propagating, On: OnInvalid, Local: true, Patterns: []string{
		"not authorized", "access was denied", "missing permission", "does not have permissions", "does not have sufficient permissions",
		"sts assumerole", "enhanced_monitoring|s3_snapshot_ingestion", "spotfleetrequestconfig.iamfleetrole", "provided build|resource is not accessible",
		"unable to publish test message", "check|verify ... bucket permission|permissions", "invalid grantee",
	}},
	// Something else that was made or changed a moment ago.
	{Kind: kind.Propagating, On: OnInvalid | OnConflict, Local: true, Patterns: []string{
		"cannot find backup plan", "ecs service doesn't exist", "not monitored by ipam", "launchplan instance type does not match",
	}},
	{Kind: kind.Propagating, On: OverNotFound, Local: true, Patterns: []string{"server certificate not found for the key", "unable to find user with arn"}},
	{Kind: kind.Propagating, On: OnNotFound | OnTransient | OnDenied, Patterns: []string{
		"principal ... is authorized to assume", "authorize instance profile",
	}},
	{Kind: kind.Propagating, On: OnBusy, Local: true, Patterns: []string{"is not empty"}}, // a global cluster's members
	{Kind: kind.Propagating, On: OnVague | OnBusy, Patterns: []string{
		"mapped public address", "is a replicated function", "while deployments are active", "since it has targets",
		"there are pending vpns", "authorized applications", "deleted because it is subscribed", "part of a global cluster",
		"disable security hub on the security hub administrator", "unable to delete vpc endpoint",
	}},
	{Kind: kind.Exists, On: OnVague | OnBusy | OnPropagating | OnOutdated, Patterns: []string{
		"was not idempotent", "already scheduled for deletion",
	}},
}
