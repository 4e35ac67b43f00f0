package kusto

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/waiter"
)

// scriptResource is kusto_script.
type scriptResource struct{ scripts scripts }

type scriptModel struct {
	DatabaseID string `tfsdk:"database_id"`
	Name       string `tfsdk:"name"`
	Content    string `tfsdk:"content"`
}

func (*scriptResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_script"
}

func (*scriptResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	replace := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"database_id": schema.StringAttribute{Required: true, PlanModifiers: replace, Description: "The database's ARM ID."},
		"name":        schema.StringAttribute{Required: true, PlanModifiers: replace},
		"content":     schema.StringAttribute{Required: true, Description: "The commands. They run again when this changes."},
	}}
}

func (r *scriptResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.scripts, _ = req.ProviderData.(scripts) // there is none during validation
}

func (r *scriptResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	script, id, ok := load(ctx, req.Plan.Get, &resp.Diagnostics)
	if !ok {
		return
	}
	err := r.scripts.put(logged(ctx, "create "+id.String()), id, script.Content)
	// State beside an error marks the resource as tainted, so one that may exist is not forgotten.
	if err == nil || classify.Of(err).Ambiguous || errors.Is(err, waiter.ErrFailed) {
		resp.Diagnostics.Append(resp.State.Set(ctx, script)...)
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot create the script", err.Error())
	}
}

func (r *scriptResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	_, id, ok := load(ctx, req.State.Get, &resp.Diagnostics)
	if !ok {
		return
	}
	switch exists, err := r.scripts.exists(logged(ctx, "read "+id.String()), id); {
	case err != nil:
		resp.Diagnostics.AddError("Cannot read the script", err.Error())
	case !exists:
		resp.State.RemoveResource(ctx)
	}
}

func (r *scriptResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	script, id, ok := load(ctx, req.Plan.Get, &resp.Diagnostics)
	if !ok {
		return
	}
	if err := r.scripts.put(logged(ctx, "update "+id.String()), id, script.Content); err != nil {
		resp.Diagnostics.AddError("Cannot update the script", err.Error())
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, script)...)
}

func (r *scriptResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	_, id, ok := load(ctx, req.State.Get, &resp.Diagnostics)
	if !ok {
		return
	}
	if err := r.scripts.delete(logged(ctx, "delete "+id.String()), id); err != nil {
		resp.Diagnostics.AddError("Cannot delete the script", err.Error())
	}
}

// load reads a script with the Get of a plan or a state.
func load(ctx context.Context, get func(context.Context, any) diag.Diagnostics, diags *diag.Diagnostics) (scriptModel, scriptID, bool) {
	var script scriptModel
	if diags.Append(get(ctx, &script)...); diags.HasError() {
		return script, scriptID{}, false
	}
	id, err := newScriptID(script.DatabaseID, script.Name)
	if err != nil {
		diags.AddError("Invalid script", err.Error())
	}
	return script, id, err == nil
}
