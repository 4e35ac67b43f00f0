package classify_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/tag"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
)

// These errors have a code or a word that points to a retry or to an absence, and a message that shows otherwise.

func TestAWrongStateIsInvalidIfItsMessageGivesAnotherReason(t *testing.T) {
	for message, want := range map[string]classify.Kind{
		"Cannot remove the last copy":                    classify.Invalid,
		"Only manual ones may go":                        classify.Invalid,
		"It should have two nodes":                       classify.Invalid,
		"It is not a replica":                            classify.Invalid,
		"It is a member of a group":                      classify.Invalid,
		"It's in incompatible-network state":             classify.Invalid,
		"It is in REVIEW_IN_PROGRESS state":              classify.Invalid,
		"It has a pending orderable change":              classify.Invalid,
		"Cannot copy it, as it is not available":         classify.Busy,
		"Cannot copy it with status backing-up":          classify.Busy,
		"Unable to copy it while it is being modified":   classify.Busy,
		"Cannot copy it, as it is pending other changes": classify.Busy,
	} {
		kit.AssertVerdict(t, verdict{Kind: want}, awsError(400, "InvalidWidgetState", message))
	}
}

func TestCloudSQLsInvalidStateIsBusyOnlyIfItsMessageSaysSo(t *testing.T) {
	assert.Equal(t, classify.Invalid, ofText(google(409, "It is not in an appropriate state.", "invalidState")).Kind)
	assert.Equal(t, classify.Busy, ofText(google(409, "A backup is in progress.", "invalidState")).Kind)
}

func TestADependantIsWaitedForByADeleteAndNotByAnUpdate(t *testing.T) {
	for message, want := range map[string]classify.Kind{
		"It cannot be deleted, as it is in use by a stack":             classify.Propagating,
		"It cannot be modified or deleted, as it is in use by a stack": classify.Propagating,
		"It cannot be updated, as it is in use by a stack":             classify.Invalid,
		"Cannot resize it while it is attached to a machine":           classify.Invalid,
	} {
		kit.AssertVerdict(t, verdict{Kind: want}, awsError(400, "ValidationError", message))
	}
	kit.AssertVerdict(t, verdict{Kind: classify.Invalid}, awsError(409, "DeleteConflict", "Cannot delete the default version"))
	for _, code := range []string{"InUseSubnetCannotBeUpdated", "WidgetInUseCannotUpdateToStatic", "CannotUpdateEntityWhileInUse"} {
		kit.AssertVerdict(t, verdict{Kind: classify.Invalid}, errors.New(autorest(400, code, "No.")))
	}
}

func TestABadValueIsNotRetriedForAWordInItsMessage(t *testing.T) {
	for _, message := range []string{
		"The request rate must be at least 100",
		"Concurrent access slots must be positive",
		"There are too many custom headers in requests",
		"The trust policy is malformed",
		"1 validation error detected: the role ARN is invalid",
		"The group is attached to a different VPC",
		"The subnet must have a table associated",
		"An alias pointing to two versions is wrong",
		"Tags can only be set when it is being created",
	} {
		kit.AssertVerdict(t, verdict{Kind: classify.Invalid}, awsError(400, "InvalidParameterValue", message))
	}
}

func TestAMistakeThatIsSentAsAFaultIsInvalidAndStillAmbiguous(t *testing.T) {
	for _, err := range []error{
		awsError(500, "InternalFailure", "Invalid request provided: no origin"),
		&classify.ServiceError{Status: 500, Message: "Resizing is not supported"},
		errors.New(grpc("Internal", "the class must name a pool")),
		errors.New(`Internal error occurred: failed calling webhook "a": Post "https://a.example/": service "a" not found`),
		errors.New(`Internal error occurred: failed calling webhook "a": expected webhook response of another kind`),
	} {
		kit.AssertVerdict(t, verdict{Kind: classify.Invalid, Ambiguous: true}, err)
	}
}

func TestAWebhooksTimeoutIsNotTheCallersOwn(t *testing.T) {
	err := errors.New(`Internal error occurred: failed calling webhook "a": Post "https://a.example/": context deadline exceeded`)
	kit.AssertVerdict(t, verdict{Kind: classify.Transient, Ambiguous: true}, err)
}

func TestARefusedEvictionIsNoRateLimit(t *testing.T) {
	const message = "That would violate the pod's disruption budget."
	for _, err := range []error{errors.New(message), &classify.ServiceError{Status: 429, Code: "TooManyRequests", Message: message}} {
		kit.AssertVerdict(t, verdict{Kind: classify.Busy}, err)
		assert.False(t, tag.DetailsOf(err).WrongState)
	}
}

func TestTheAbsenceOfWhatARequestRefersToIsNotNotFound(t *testing.T) {
	for _, text := range []string{
		awsV1(400, "InvalidParameterValueException", "We could not get the code. S3 Error Code: NoSuchKey."),
		awsV1(400, "ValidationError", "You must use a valid template. Its image does not exist"),
		awsV1(400, "InvalidGroup.NotFound", "The two belong to different networks."),
		`{"code":"DeploymentFailed","message":"A deployment operation failed.","details":[{"code":"WidgetNotFound"}]}`,
		autorest(404, "NotFound", "The image 'a' cannot be found in that region."),
		autorest(404, "LinkedWidgetNotFound", "None."),
		google(404, "The resource 'projects/a' was not found", "notFound"),
		google(404, "The resource 'projects/a/zones/b' was not found", "notFound"),
		google(400, "Service account 1-compute@developer.gserviceaccount.com does not exist.", "badRequest"),
		`Error from server (NotFound): error when creating "a.yaml": namespaces "b" not found`,
		"Error: creating Widget (a): " + awsV2("CreateWidget", 400, "InvalidSubnetID.NotFound", "None."),
		"Error creating Widget: googleapi: Error 404: None.",
	} {
		got := ofText(text)
		assert.Equal(t, "invalid", got.Kind.String(), "%s: %s", got.Reason, text)
	}
	for _, text := range []string{
		google(404, "The resource 'projects/a/zones/b/disks/c' was not found", "notFound"),
		awsV1(400, "ResourceNotFoundException", "The referenced widget does not exist."),
		autorest(404, "ResourceNotFound", "Api not found."),
		"Error: creating Widget: polling after CreateOrUpdate: unexpected status 404 (404 Not Found) received with no body",
	} {
		got := ofText(text)
		assert.Equal(t, "notfound", got.Kind.String(), "%s: %s", got.Reason, text)
	}
}

// Windows.NotFound is for a create that needs what was made a moment ago.
func TestACallersOwnCreateStillGetsNotFound(t *testing.T) {
	err := operation("CreateWidget", answered(response(400), apiError("InvalidSubnetID.NotFound", "None.")))
	kit.AssertVerdict(t, verdict{Kind: classify.NotFound}, err)
	assert.Equal(t, classify.NotFound, classify.Of(fmt.Errorf("Error creating Widget: %w", err)).Kind)
}

func TestOCIsAnswerForAHiddenResourceIsNotFoundOnlyIfTheTextNamesTheCall(t *testing.T) {
	for _, text := range []string{
		"Error: 404-NotAuthorizedOrNotFound, None.",
		"Service error:NotAuthorizedOrNotFound. None. http status code: 404",
		"Status: 404; Code: NotAuthorizedOrNotFound; OPC Request ID: a1; Message: None.",
	} {
		assert.Equal(t, classify.Denied, ofText(text).Kind, text)
		assert.Equal(t, classify.NotFound, ofText(text+"\nOperation Name: GetWidget").Kind, text)
	}
}
