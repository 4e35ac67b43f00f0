package vendors

import (
	"cmp"
	"strings"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// The codes are the VPC service's, from errors.md in ibm-cloud-docs/vpc as of 2024. The SoftLayer
// codes and the phrases are from what IBM-Cloud/terraform-provider-ibm looks for, and from bug reports or from memory.
var ibm = Vendor{
	Name: "IBM",
	Types: []Type{
		byFields("Summary Response.StatusCode Response.Result", readIBMResponse),
		byFields("Summary Severity causedBy nativeCausedBy", readIBMProblem).wrapping(firstCause),
	},
	Formats: []Format{
		{Role: Part, Pattern: `Request failed with status code: ` + anyStatus + `,(?: ServerErrorResponse:)?`}, // bluemix-go
		{Role: Part, Pattern: `StatusCode` + jsonColon + anyStatus + `, ` + anyQuote + `Headers` + anyQuote},   // core.DetailedResponse
		{Role: Part, Pattern: `id: (?:terraform|sdk|http)-[0-9a-f]{8} summary:`},                               // a problem's console message
		{Role: Part, Pattern: `(?P<code>SoftLayer_Exception\w*):`},
		{Role: Detail, Pattern: `X-Request-Id` + jsonColon + `\[ ?` + anyQuote + `(?P<id>[\w-]+)`},
		{Role: Detail, Pattern: `incidentID` + jsonColon + anyQuote + `(?P<id>[\w-]+)`},
	},
	Signs: []Sign{{Credentials: true, Patterns: []string{"error occurred while performing the <name> step"}}},
	Codes: []Codes{
		{suggests(kind.Busy), `
			load_balancer_update_conflict load_balancer_delete_conflict instance_delete_conflict security_group_active_transactions
			SoftLayer_Exception_Network_Storage_Group_MassAccessControlModification`},
		{local(suggests(kind.Busy)), `password_not_ready snapshots_source_volume_busy`},
		{local(wrongState), `vpn_gateway_invalid_state volume_status_not_available security_group_network_interface_not_active subnet_unknown_state`},
		{local(suggests(kind.Transient)), `backend_service_unavailable service_error service_manager_service_failure iam_failure internal_solution`},
		{local(suggests(kind.Propagating)), `
			vpc_not_empty pool_delete_conflict security_group_interfaces_attached security_group_remoting_rules security_group_order_bindings`},
		{local(suggests(kind.Exists)), `validation_unique_failed duplicate_error address_is_already_reserved classic_access_vpc_conflict_duplicate_res`},
		{local(decides(kind.Denied)), `token_invalid token_missing account_disabled account_missing account_setup_incomplete`},
		{local(suggests(kind.Quota)), `gateway_too_many insufficient_space_for_subnet instance_too_many_keys`},
		// The codes that end in not_found are about something that the request refers to.
		{local(decides(kind.Invalid)), `
			address_prefix_conflict subnet_conflict network_conflict health_monitor_timeout_delay_conflict listener_pool_protocols_conflict
			listener_reserved_port_conflict listener_certificate_not_found load_balancer_subnet_not_found vpn_gateway_subnet_not_found
			member_ip_not_found volume_profile_not_found volume_resource_group_not_found volume_start_not_found cos_not_found
			default_address_prefix_not_found`},
		// SoftLayer sends its refusals with status 500.
		{local(conflict(kind.Invalid)), `SoftLayer_Exception_Public`},
	},
	Families: []Family{
		{suggests(kind.Propagating), []string{"^ subnet not empty"}},
		{suggests(kind.Exists), []string{"duplicate name|port|address"}},
		{suggests(kind.Quota), []string{"per sg|interface exceeded"}},
		{suggests(kind.Invalid), []string{"^ soft layer exception order"}},
	},
	Phrases: []Phrases{
		{Kind: kind.Busy, On: OnVague, Patterns: []string{"its status is <moving>"}},
		{Kind: kind.Busy, On: OnVague | OnTransient, Local: true, Patterns: []string{"active|outstanding transaction|transactions"}},
		{Kind: kind.Propagating, On: OnVague | OnTransient, Patterns: []string{"detach all network interfaces from subnet", "groups with active instances"}},
		{Kind: kind.Denied, On: OnVague | OnNotFound, Patterns: []string{"provided|specified api key could not be found"}},
		{Kind: kind.Exists, On: OnVague, Patterns: []string{"provided name ... is not unique"}},
	},
}

// readIBMResponse reads core.HTTPProblem.
func readIBMResponse(e fields.Value, f *facts.Failure) {
	f.AddStatus(e.Get("Response.StatusCode").Int())
	addHeader(f, e.Get("Response.Headers"))
	body := e.Get("Response.Result").Map()
	for _, item := range body["errors"].List() {
		f.AddCode(item.Map()["code"].Text())
	}
	f.AddCode(cmp.Or(body["code"].Text(), body["errorCode"].Text()))
	f.AddRequestID(body["trace"].Text())
	f.AddMessage(e.Get("Summary").Text())
	if _, name := e.Type(); name == "AuthenticationError" {
		f.Credentials, f.Unsent = true, true
	}
}

// readIBMProblem reads the other problems, which wrap a cause. The core's own SDKProblem
// keeps its HTTPProblem in a field, where Unwrap does not show it.
func readIBMProblem(e fields.Value, f *facts.Failure) {
	if strings.HasPrefix(e.Get("Summary").Text(), "An error occurred while performing the 'authenticate' step") {
		f.Credentials, f.Unsent = true, true
	}
	switch {
	case e.Get("httpProblem.Response.StatusCode").Int() != 0:
		readIBMResponse(e.Get("httpProblem"), f)
	case firstCause(fields.As[error](e)) == nil:
		f.AddMessage(e.Get("Summary").Text())
	}
}

// firstCause follows a problem, whose Unwrap lists one chain of causes as if they were joined.
func firstCause(err error) error {
	if problem, ok := err.(interface{ Unwrap() []error }); ok && len(problem.Unwrap()) > 0 {
		return problem.Unwrap()[0]
	}
	return nil
}
