package vendors

import (
	"net/http"

	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// attachedElsewhere is for a vendor that says so of a volume on any server. Exists would claim that it is on the caller's.
var attachedElsewhere = Phrases{Kind: kind.Propagating, On: OnVague, Local: true, Patterns: []string{"volume ... already attached"}}

// The codes are Neutron's exception types, from openstack/neutron-lib and openstack/neutron. Nova,
// Cinder and Octavia send none, so their phrases are from each one's exception module.
// See gophercloud for the client's formats.
var openstack = Vendor{
	Name: "OpenStack",
	Formats: []Format{
		{Role: Part, Pattern: `NeutronError` + jsonColon + `\{`},
		{Role: Part, Pattern: `faultcode` + jsonColon + anyQuote + `(?:Client|Server)` + anyQuote},             // Octavia
		{Role: Part, Pattern: `\{ ?` + anyQuote + `(?P<code>[a-z][A-Za-z]+)` + jsonColon + `\{`, Listed: true}, // Nova and Cinder
		{Role: Detail, Pattern: `type` + jsonColon + anyQuote + `(?P<code>[A-Z]\w+)` + anyQuote},
	},
	Codes: []Codes{
		// Nova's and Cinder's names for a status.
		{local(envelope), `badRequest unauthorized forbidden itemNotFound badMethod conflictingRequest overLimit badMediaType computeFault`},
		{local(wrongState), `StateInvalid`},
		{local(suggests(kind.Busy)), `FirewallGroupInPendingState HANetworkConcurrentDeletion`},
		{local(decides(kind.Propagating)), `PortInUse FipAssociated PortHasBindingFloatingIP NetworkSegmentRangeReferencedByProject`},
		{local(decides(kind.Exists)), `
			IpAddressInUse IpAddressAlreadyAllocated MacAddressInUse VlanIdInUse TunnelIdInUse FlatNetworkInUse EVPNVNIInUse
			SecurityGroupRuleExists PortBindingAlreadyActive QoSRulesConflict TapMirrorTunnelConflict`},
		{local(decides(kind.Denied)), `PolicyNotAuthorized AdminRequired DeviceIDNotOwnedByProject DeviceIDNotOwnedByTenant`},
		{local(decides(kind.Quota)), `
			OverQuota IpAddressGenerationFailure IpAddressGenerationFailureAllSubnets NoNetworkAvailable NoVRIDAvailable ResourceExhausted
			NoNetworkFoundInMaximumAllowedAttempts EVPNNoVniAvailable EVPNNoVlanAvailable QosPlacementAllocationConflict`},
		{local(decides(kind.Invalid)), `
			ServicePortInUse PortBound GatewayConflictWithAllocationPools OverlappingAllocationPools DuplicateSecurityGroupRuleInPost
			DuplicateMeteringRuleInPost SecurityGroupCannotRemoveDefault SecurityGroupCannotUpdateDefault PortSecurityPortHasSecurityGroup
			AddressPairAndPortSecurityRequired AddressScopePrefixConflict NetworkMTUSubnetConflict InvalidSharedSetting InvalidQuotaValue
			FlavorDisabled ServiceProfileDisabled TrunkDisabled TrunkInErrorState ExternalGatewayForFloatingIPNotFound
			HTTPNotFound`}, // the last is for a path that Neutron does not serve
	},
	Families: []Family{{decides(kind.NotFound), []string{"not found on|for|by"}}},
	Statuses: map[int]Meaning{http.StatusRequestEntityTooLarge: suggests(kind.Quota)},
	Phrases: []Phrases{
		attachedElsewhere,
		{Kind: kind.Busy, On: OnVague, Patterns: []string{
			"immutable and cannot be updated", "invalid state <moving> of loadbalancer", "while it is in task_state", "while it is in vm_state building",
		}},
		{Kind: kind.Busy, On: OnVague | OnTransient, Local: true, Patterns: []string{
			"invalid state <moving>", "unable to lock the project", "conflict updating instance", "status ... currently <moving>",
		}},
		{Kind: kind.Invalid, On: OnConflict | OverBusy, Patterns: []string{"invalid state <lasting> of"}},
		{Kind: kind.Invalid, On: OnConflict, Patterns: []string{"while it is in vm_state"}},
		{Kind: kind.Invalid, On: OnConflict, Local: true, Patterns: []string{"instance <any> is locked", "to be more specific"}},
		{Kind: kind.Exists, On: OnVague, Local: true, Patterns: []string{
			"is already using", "is using protocol_port", "already has a health|default", "already an entity with", "already has a port on subnet",
		}},
		{Kind: kind.Quota, On: OnAny, Patterns: []string{"no valid host|backend was found", "quota has been met"}},
		{Kind: kind.Quota, On: OnAny | OnNotFound, Local: true, Patterns: []string{
			"no more ... addresses|ips", "no fixed ip addresses available", "zero floating ips", "exceeds allowed ... quota", "too many rules",
		}},
	},
}
