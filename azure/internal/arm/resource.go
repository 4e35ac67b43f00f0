package arm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/cloudmut/cloudmut/internal/intercepthttp"
)

// This file reads a resource without parsing it. Every GET passes here, and parsing would double its cost.

const (
	etagField  = `"etag"`
	stateField = `"provisioningState"`
)

// A field is one whose value is a string. body[start:end] is that value, with its quotes.
type field struct {
	name       string
	start, end int
}

// fieldsOf yields the etags and provisioning states in body, at any depth, in order.
func fieldsOf(body []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		etag, state := nextField(body, 0, etagField), nextField(body, 0, stateField)
		for etag.end > 0 || state.end > 0 {
			first := &etag
			if etag.end == 0 || state.end > 0 && state.start < etag.start {
				first = &state
			}
			if !yield(*first) {
				return
			}
			*first = nextField(body, first.end, first.name)
		}
	}
}

// nextField returns the zero field if there is no such name after from.
func nextField(body []byte, from int, name string) field {
	const space = " \t\r\n"
	for {
		// The search is fastest from a rare byte, and the opening quote is the commonest.
		rare := strings.IndexAny(name, "gS")
		i := bytes.Index(body[from:], []byte(name[rare:]))
		if i < 0 {
			return field{}
		}
		from += i + len(name) - rare
		rest, isName := bytes.CutPrefix(bytes.TrimLeft(body[from:], space), []byte(":"))
		rest = bytes.TrimLeft(rest, space)
		if !isName || !bytes.HasSuffix(body[:from], []byte(name)) || !bytes.HasPrefix(rest, []byte(`"`)) {
			continue
		}
		for n := 1; n < len(rest); n++ {
			if rest[n] == '\\' {
				n++
			} else if start := len(body) - len(rest); rest[n] == '"' {
				return field{name, start, start + n + 1}
			}
		}
		return field{}
	}
}

func (f field) text(body []byte) string { return string(body[f.start+1 : f.end-1]) }

// Content implements intercepthttp.Documents. It leaves out the etags and the states, since
// ARM changes those of a resource whenever a sibling changes: a network's subnets share its etag.
func (dialect) Content(w io.Writer, resource []byte) (v intercepthttp.Version) {
	var (
		from        int
		first, last field // of the etags. The resource's own comes before its children's, or after them
	)
	for f := range fieldsOf(resource) {
		_, _ = w.Write(resource[from:max(f.start, from)]) // a checksum's never fails
		from = max(f.end, from)
		if f.name == etagField {
			first, last = cmp.Or(first, f), f
		} else if !isSucceeded(resource, f) {
			v.Moving = v.Moving || isMoving(f.text(resource))
			v.Failed = v.Failed || progressOf(f.text(resource)) == Failed
		}
	}
	_, _ = w.Write(resource[from:])
	for i, f := range [...]field{first, last} {
		if f.end > 0 {
			_ = json.Unmarshal(resource[f.start:f.end], &v.Tags[i]) // one that is not valid is no tag
		}
	}
	return v
}

// TagOf implements intercepthttp.Documents.
func (dialect) TagOf(resource []byte) string {
	var r struct{ Etag string }
	if nextField(resource, 0, etagField).end > 0 {
		_ = json.Unmarshal(resource, &r) // what is not a resource has none
	}
	return r.Etag
}

// IsPolledByState implements intercepthttp.Documents.
func (dialect) IsPolledByState(a *intercepthttp.Answer) bool {
	style, _ := Answer{header: a.Header}.Operation()
	return style == Resource && !showsOnlySucceeded(a.Data) && isMoving(Parse(a.Response, a.Data).body.Properties.ProvisioningState)
}

func isSucceeded(body []byte, state field) bool {
	return string(body[state.start:state.end]) == `"Succeeded"`
}

// showsOnlySucceeded reports whether body has no other provisioning state, at any depth.
func showsOnlySucceeded(body []byte) bool {
	for f := nextField(body, 0, stateField); f.end > 0; f = nextField(body, f.end, stateField) {
		if !isSucceeded(body, f) {
			return false
		}
	}
	return true
}

// isMoving reports whether a provisioning state says that work is going on.
func isMoving(state string) bool {
	state = strings.ToLower(state)
	return strings.HasSuffix(state, "ing") && state != "running" && state != "pending" || state == "accepted" || strings.HasSuffix(state, "inprogress")
}

// mayRestIn reports whether some resource is known to stay in a provisioning state, though that is not a terminal one.
func mayRestIn(state string) bool {
	return slices.Contains([]string{"active", "created", "disabled", "enabled", "pending", "provisioned", "ready"}, strings.ToLower(state))
}
