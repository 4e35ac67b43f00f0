package arm

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cloudmut/cloudmut/azure/armid"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
)

// This file tells what a request is from its method and URL.

// Some data planes have paths like ARM's: Managed HSM's role assignments, Monitor's
// metrics, API Management. So within Azure's own domains only ARM's hosts count.
// Any other host may be Azure Stack, a proxy or a fake.
var (
	resourceManagerDomains = []string{"management.azure.com", "management.chinacloudapi.cn", "management.usgovcloudapi.net"}
	azureDomains           = []string{
		"azure.com", "azure.net", "azure.cn", "azure.us", "windows.net", "chinacloudapi.cn", "usgovcloudapi.net",
		"microsoft.com", "microsoft.us", "microsoftonline.com", "microsoftonline.us", "microsoftonline.cn",
		"azure-api.net", "azure-devices.net", "azureml.ms", "azuresynapse.net", "azurecr.io", "azconfig.io", "azurewebsites.net",
	}
)

// isResourceManager reports whether u, whose segments are path, is ARM's.
func isResourceManager(u *url.URL, path []string) bool {
	host := "." + strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	inDomain := func(domain string) bool {
		rest, ok := strings.CutSuffix(host, domain)
		return ok && strings.HasSuffix(rest, ".")
	}
	if slices.ContainsFunc(azureDomains, inDomain) && !slices.ContainsFunc(resourceManagerDomains, inDomain) {
		return false
	}
	if len(path) == 0 || path[0] != "subscriptions" && path[0] != "providers" {
		return false
	}
	// Other vendors' APIs have /subscriptions too, but neither of these.
	return len(path) > 2 && path[2] == "resourcegroups" || u.Query().Has("api-version")
}

func segmentsOf(u *url.URL) []string {
	return strings.FieldsFunc(strings.ToLower(u.Path), func(c rune) bool { return c == '/' })
}

// ARM marks no POST as a read. These come from the actions in Azure/aaz and App Service's API, by their names and descriptions.
var (
	readingVerbs = strings.Fields(`list get check validate query fetch find retrieve calculate preview view compare search
		whatif effective available`)
	notReading     = strings.Fields(`checkin checkout checkpoint listen`)
	readingActions = strings.Fields(`advertisedroutes apikeys armconfigurationdiff backendhealth connectivitycheck ddosprotectionstatus
		exporttemplate exportterraform inboundroutes invoicesections ipflowverify latestlinkedsaas learnedipprefixes learnedroutes metrics
		monitoredresources networkconfigurationdiagnostic nexthop outboundroutes pnscredentials preflight publishxml readonlykeys resources
		securitygroupview sharedkeys supportedvpndevices topology usages vmhostpayloads vmingestiondetails vpndeviceconfigurationscript
		whoisblueprint`)
	// These read what the segment after them names.
	readingTypes = strings.Fields(`arptables routetables routetablessummary`)
	// An action that ends another operation must not queue behind it.
	endingVerbs = strings.Fields(`cancel abort stoppacketcapture migrationabort`)
	// After one of these, a last segment is a name of the user's, whatever it begins with.
	changingVerbs = strings.Fields(`create delete regenerate add remove set update start run`)
)

func startsWithAny(word string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// isPassedAction reports whether a POST to path only reads, or ends another operation.
func isPassedAction(path []string) bool {
	last := path[len(path)-1]
	if len(path)%2 == 0 { // types and names alternate, so here stands a name, unless the API breaks that rule
		before := path[len(path)-2]
		isAction := last == "cancel" || last == "abort" || last == "list" || last == "checknameavailability"
		return len(path) > 8 && slices.Contains(readingTypes, before) || isAction && !startsWithAny(before, changingVerbs)
	}
	return startsWithAny(last, readingVerbs) && !startsWithAny(last, notReading) || startsWithAny(last, endingVerbs) ||
		slices.Contains(readingActions, last) || strings.HasSuffix(last, "checknameavailability")
}

// parentOf returns the armid.LockKey of r, a request to ARM whose segments are path, or false if r is not a change to a resource.
func parentOf(r *http.Request, path []string) (string, bool) {
	switch r.Method {
	case http.MethodPut, http.MethodPatch, http.MethodDelete:
	case http.MethodPost:
		if isPassedAction(path) {
			return "", false
		}
	default:
		return "", false
	}
	parent, err := armid.LockKey(r.URL.EscapedPath())
	return parent, err == nil
}

// RateLimit names the limit that ARM counts r against, as in "management.azure.com/<subscription>/write".
func (dialect) RateLimit(r *http.Request) string {
	scope := "tenant"
	if path := segmentsOf(r.URL); len(path) > 1 && path[0] == "subscriptions" {
		scope = path[1]
	}
	operation := "write"
	switch r.Method {
	case "", http.MethodGet, http.MethodHead:
		operation = "read"
	case http.MethodDelete:
		operation = "delete"
	}
	return strings.ToLower(r.URL.Host) + "/" + scope + "/" + operation
}

// Scope implements intercepthttp.Dialect.
func (dialect) Scope(r *http.Request) ratelimit.Scope { return scope{r.URL} }

// A scope tells the resource providers apart. Each has limits of its own behind ARM's.
type scope struct{ url *url.URL }

func (scope) Account() string { return "" } // the subscription is in the Throttle's key

func (s scope) Resource() string {
	path := segmentsOf(s.url)
	for i, segment := range slices.Backward(path[:max(len(path)-1, 0)]) {
		if segment == "providers" {
			return path[i+1]
		}
	}
	return ""
}

func (scope) IsResourceLimit(err error) bool {
	return !classify.HasCode(err, "SubscriptionRequestsThrottled", "TenantRequestsThrottled", "ResourceRequestsThrottled", "ResourceCollectionRequestsThrottled")
}
