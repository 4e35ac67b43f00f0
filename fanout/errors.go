package fanout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloudmut/cloudmut/internal/tag"
)

// An Error names the regions that could not be read. It does not wrap their
// errors: one region's NotFound must not read as "it is all gone". To package
// classify it is Unknown.
type Error struct {
	Failed map[string]error // by region

	ended error
}

func (e *Error) Error() string {
	const withCause = 5 // the rest are only named: a context that ends fails them all alike
	var b strings.Builder
	b.WriteString("could not read")
	for i, region := range slices.Sorted(maps.Keys(e.Failed)) {
		if i > 0 {
			b.WriteString("; nor")
		}
		fmt.Fprintf(&b, " region %s", tag.Quote(region))
		if i < withCause {
			fmt.Fprintf(&b, ": %v", e.Failed[region])
		}
	}
	return tag.Attach(b.String(), tag.Tag{Kind: tag.Unknown})
}

// Unwrap returns the error of the caller's context, if that had ended.
func (e *Error) Unwrap() error { return e.ended }
