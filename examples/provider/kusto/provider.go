// Package kusto is the example provider. Its calls to cloudmut are in
// scripts.go and log.go, and in Configure; the rest is the plugin framework's.
package kusto

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/cloudmut/cloudmut/examples/internal/fakekusto"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
)

// Address is the provider's source address. It is in no registry.
const Address = "example.invalid/cloudmut/kusto"

// Serve runs the provider for the process that started this one.
func Serve() {
	newProvider := func() provider.Provider { return kustoProvider{} }
	if err := providerserver.Serve(context.Background(), newProvider, providerserver.ServeOpts{Address: Address}); err != nil {
		log.Fatal(err)
	}
}

type kustoProvider struct{}

func (kustoProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "kusto"
}

func (kustoProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"endpoint": schema.StringAttribute{Required: true, Description: "The loopback URL of the fake service."},
		"lock_dir": schema.StringAttribute{Optional: true, Description: "Aliases and runs that name one directory share their locks."},
	}}
}

func (kustoProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config struct {
		Endpoint string       `tfsdk:"endpoint"`
		LockDir  types.String `tfsdk:"lock_dir"`
	}
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	clients, err := fakekusto.Dial(config.Endpoint)
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("endpoint"), "Cannot use the endpoint", err.Error())
		return
	}
	resp.ResourceData = scripts{clients.NewScriptsClient()}

	// Each alias is a process of its own, so only a back end lets them see each
	// other's locks. A lock_dir that is unknown in the plan is known by the apply.
	if !config.LockDir.IsNull() && !config.LockDir.IsUnknown() {
		backend, err := filelock.New(config.LockDir.ValueString(), filelock.Options{})
		if err != nil {
			resp.Diagnostics.AddAttributeError(path.Root("lock_dir"), "Cannot use the lock directory", err.Error())
			return
		}
		keyedmutex.SetDefault(&keyedmutex.Mutex{Backend: backend})
	}
}

func (kustoProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return new(scriptResource) }}
}

func (kustoProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }
