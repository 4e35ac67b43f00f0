package progress_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/progress"
)

func TestEventsReachEveryObserverAboveWithTheInnermostName(t *testing.T) {
	progress.Report(t.Context(), progress.Event{}) // nobody listens
	outerCtx, outer := kit.Observe(progress.WithName(t.Context(), "outer"))
	innerCtx, inner := kit.Observe(progress.WithObserver(progress.WithName(outerCtx, "inner"), nil))
	progress.Report(outerCtx, progress.Event{})
	progress.Report(innerCtx, progress.Event{})
	progress.Report(innerCtx, progress.Event{Name: "own"})
	assert.Equal(t, []progress.Event{{Name: "outer"}, {Name: "inner"}, {Name: "own"}}, outer())
	assert.Equal(t, outer()[1:], inner())
	assert.Empty(t, progress.Name(t.Context()))
}

func TestLogKeepsTextAsText(t *testing.T) {
	var out strings.Builder
	log := progress.Log(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: dropTime})))
	log(t.Context(), progress.Event{Kind: progress.Polled})
	log(t.Context(), progress.Event{
		Kind: progress.Failed, Name: "a\nlevel=ERROR", Key: "k", State: "s", Attempt: 2, Next: time.Minute, Err: errors.New("\x1b[2J"),
	})
	assert.Equal(t, `level=WARN msg=failed name="a\nlevel=ERROR" key=k state=s attempt=2 next=1m0s error="\x1b[2J"`+"\n", out.String())
}

func TestNilLoggerIsTheDefault(t *testing.T) {
	var out strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: dropTime})))
	progress.Log(nil)(context.Background(), progress.Event{Kind: progress.Polled})
	assert.Equal(t, "level=INFO msg=polled\n", out.String())
}
