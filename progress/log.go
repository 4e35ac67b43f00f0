package progress

import (
	"context"
	"log/slog"
)

// Log returns an observer that writes each event to l, or to [slog.Default] if
// l is nil. The message is the Kind and the other fields are attributes, left
// out when zero. Lost, Refused and Failed are warnings; the rest is Info.
func Log(l *slog.Logger) func(context.Context, Event) {
	return func(ctx context.Context, e Event) {
		logger := l
		if logger == nil {
			logger = slog.Default()
		}
		level := slog.LevelInfo
		if e.Kind == Lost || e.Kind == Refused || e.Kind == Failed {
			level = slog.LevelWarn
		}
		if logger.Enabled(ctx, level) {
			logger.LogAttrs(ctx, level, string(e.Kind), attributes(e)...)
		}
	}
}

func attributes(e Event) []slog.Attr {
	var attrs []slog.Attr
	add := func(set bool, a slog.Attr) {
		if set {
			attrs = append(attrs, a)
		}
	}
	add(e.Name != "", slog.String("name", e.Name))
	add(e.Key != "", slog.String("key", e.Key))
	add(e.State != "", slog.String("state", e.State))
	add(e.Attempt != 0, slog.Int("attempt", e.Attempt))
	add(e.Elapsed != 0, slog.Duration("elapsed", e.Elapsed))
	add(e.Next != 0, slog.Duration("next", e.Next))
	add(e.Err != nil, slog.Any("error", e.Err))
	return attrs
}
