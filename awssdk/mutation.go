package awssdk

import (
	"cmp"
	"context"

	"github.com/aws/smithy-go/middleware"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// initialize takes the call's input, and makes the call a Run's Apply if Options.Mutation says so.
func (c *call) initialize(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (out middleware.InitializeOutput, metadata middleware.Metadata, err error) {
	c.input = in.Parameters
	var (
		m  cloudmut.Mutation
		ok bool
	)
	if c.mutation != nil && outcome.EnclosingOf(ctx) == (outcome.Enclosing{}) {
		m, ok = c.mutation(ctx, in.Parameters)
	}
	switch {
	case !ok:
		return next.HandleInitialize(ctx, in)
	case m.Apply != nil:
		err = tag.Misuse("awssdk: the Apply of Options.Mutation must be nil, as the call takes its place")
	case m.Verify != nil:
		err = tag.Misuse("awssdk: the Verify of Options.Mutation must be nil, as a call that was only verified would have no output")
	}
	if err != nil {
		return out, metadata, outcome.WithEffect(err, outcome.NotSent)
	}
	m.Name = cmp.Or(m.Name, progress.Name(ctx), c.operation)
	m.Apply = func(step context.Context) error {
		return clock.Outlast(ctx, step, func(ctx context.Context) (err error) { // the output may be a stream
			out, metadata, err = next.HandleInitialize(ctx, in)
			return err
		})
	}
	err = cloudmut.Run(ctx, m)
	return out, metadata, err
}
