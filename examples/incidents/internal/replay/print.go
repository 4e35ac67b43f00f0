package replay

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/progress"
)

type section struct {
	title string
	rows  []row
}

type row struct {
	side, way, outcome string
	calls              int
	took               time.Duration
}

func writeTable(w io.Writer, sections []section) {
	wayWidth := 0
	for _, s := range sections {
		for _, r := range s.rows {
			wayWidth = max(wayWidth, len(r.way))
		}
	}
	const format = "  %-7s  %-*s  %9v  %10v  %s\n"
	fmt.Fprintf(w, format, "", wayWidth, "", "API calls", "cloud time", "outcome")
	for i, s := range sections {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintln(w, s.title)
		for _, r := range s.rows {
			fmt.Fprintf(w, format, r.side, wayWidth, r.way, r.calls, r.took.Round(time.Second), r.outcome)
		}
	}
}

// narrate returns an observer that logs each event with the cloud time since
// now. The heading comes with the first event: a way with none is not mentioned.
func narrate(w io.Writer, heading string) func(context.Context, progress.Event) {
	start := time.Now()
	log := progress.Log(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			switch {
			case a.Key == slog.LevelKey:
				return slog.Attr{}
			case a.Value.Kind() == slog.KindTime:
				a.Value = slog.DurationValue(a.Value.Time().Sub(start))
			}
			if a.Value.Kind() == slog.KindDuration {
				a.Value = slog.DurationValue(a.Value.Duration().Round(100 * time.Millisecond))
			}
			return a
		},
	})))
	introduce := sync.OnceFunc(func() { fmt.Fprintf(w, "\n== %s\n", heading) })
	return func(ctx context.Context, e progress.Event) {
		introduce()
		log(ctx, e)
	}
}
