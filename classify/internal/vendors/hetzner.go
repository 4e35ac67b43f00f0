package vendors

import (
	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// The codes are the constants in hetznercloud/hcloud-go, hcloud/error.go, and a few from its tests and from bug reports or from memory.
var hetzner = Vendor{
	Name: "Hetzner",
	Types: []Type{
		byFields("Code Message Details response", readHetznerError),
		byFields("Code Message action", readHetznerAction),
	},
	Formats: []Format{
		{Role: End, Pattern: `\((?P<code>[a-z][a-z0-9_]+), (?P<id>[0-9a-f]{16,32})\)`},
		{Role: End, Pattern: `\((?P<code>[a-z][a-z0-9_]+)\)`, Listed: true},
		{Role: End, Pattern: `\((?P<code>[a-z][a-z0-9_]+), [0-9]{1,15}\)`, Listed: true, Read: meansEnded}, // with an action's ID
		{Role: End, Pattern: `\((?P<code>[a-z][a-z0-9_]+), (?P<id>[0-9a-f]{8,15})\)`, Listed: true},        // a request's ID loses its leading zeros
		{Role: Start, Pattern: `hcloud: server responded with status code ` + anyStatus},
		// The Terraform provider.
		{Role: Part, Pattern: `Error code: (?P<code>[a-z][a-z0-9_]+) Status code: ` + anyStatus, Listed: true},
		{Role: Part, Pattern: `Error code: (?P<code>[a-z][a-z0-9_]+) Command:`, Read: meansEnded},
	},
	Codes: []Codes{
		// The SDK answers conflict by sending the same request again.
		{local(decides(kind.Busy)), `locked conflict maintenance`},
		{local(decides(kind.Throttled)), `rate_limit_exceeded limit_reached`},
		{local(suggests(kind.Transient)), `server_error bad_gateway timeout robot_unavailable unavailable`},
		{local(catchAll), `service_error`},
		// The last two may be about another server, so they do not say that the attachment is there.
		{local(decides(kind.Propagating)), `resource_in_use primary_ip_assigned server_is_load_balancer_target volume_already_attached primary_ip_already_assigned`},
		{local(decides(kind.NotFound)), `not_found firewall_already_removed`},
		{local(decides(kind.Exists)), `
			uniqueness_error server_already_attached load_balancer_already_attached
			target_already_defined firewall_already_applied source_port_already_used vswitch_id_already_used server_has_ipv4 server_has_ipv6`},
		{local(decides(kind.Denied)), `forbidden unauthorized token_readonly`},
		{local(decides(kind.Quota)), `
			resource_limit_exceeded resource_unavailable placement_error no_space_left_in_location no_subnet_available
			ca_too_many_authorizations_failed_recently ca_too_many_certificates_issued_for_registered_domain ca_too_many_duplicate_certificates`},
		{local(suggests(kind.Invalid)), `invalid_input ip_not_available`},
		// resource_locked is lifted only by Hetzner's support.
		{local(decides(kind.Invalid)), `
			json_error protected resource_locked unsupported_error deprecated_api_endpoint user_action_required invalid_server_type
			server_not_stopped networks_overlap primary_ip_datacenter_mismatch primary_ip_version_mismatch ip_not_owned
			cloud_resource_ip_not_allowed server_not_attached_to_network invalid_load_balancer_type targets_without_use_private_ip
			load_balancer_not_attached_to_network missing_ipv4 incompatible_network_type server_already_added firewall_resource_not_found
			firewall_managed_by_label_selector private_net_only_server caa_record_does_not_allow_ca ca_dns_validation_failed
			could_not_verify_domain_delegated_to_zone dns_zone_not_found dns_zone_is_secondary_zone`},
		{local(envelope), `action_failed`},
		{local(unclear), `unknown_error`},
	},
	Phrases: []Phrases{{Kind: kind.Invalid, On: OnCatchAll, Local: true, Patterns: []string{"not attached"}}},
}

// readHetznerError reads hcloud.Error.
func readHetznerError(e fields.Value, f *facts.Failure) {
	f.AddCode(e.Get("Code").Text())
	f.AddMessage(e.Get("Message").Text())
	// The header goes first, so that its reset is no delay: that is when the whole hour's requests are back, and one comes back each second.
	addHeader(f, e.Get("response.Response.Header"), "X-Correlation-Id")
	f.AddStatus(e.Get("response.Response.StatusCode").Int())
}

// readHetznerAction reads hcloud.ActionError.
func readHetznerAction(e fields.Value, f *facts.Failure) {
	f.AddCode(e.Get("Code").Text())
	f.AddMessage(e.Get("Message").Text())
	f.Ended = true
}
