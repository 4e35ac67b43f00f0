package kusto

import (
	"context"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/cloudmut/cloudmut/progress"
)

// logged names the work below ctx, and sends its progress to the provider's log.
// The framework makes a new context for each call, so each method starts with this.
func logged(ctx context.Context, name string) context.Context {
	return progress.WithObserver(progress.WithName(ctx, name), func(ctx context.Context, e progress.Event) {
		fields := map[string]any{
			"key": e.Key, "state": e.State, "attempt": e.Attempt,
			"elapsed": e.Elapsed.String(), "next": e.Next.String(),
		}
		if e.Err != nil {
			fields["error"] = e.Err.Error()
		}
		tflog.Info(ctx, e.Name+": "+string(e.Kind), fields)
	})
}
