package tag

import (
	"fmt"
	"reflect"
	"slices"
)

// taggedPackages have error types with no Verdict method, whose text comes from
// Attach. keyedmutex cannot have one, since it does not import classify.
var taggedPackages = []string{
	"github.com/cloudmut/cloudmut/internal/tag",
	"github.com/cloudmut/cloudmut/keyedmutex",
	"github.com/cloudmut/cloudmut/fanout",
}

// Of returns the tag of err if err itself is of such a type. Its verdict is then
// its tag, and nothing else in its text, or in what it wraps, is evidence.
func Of(err error) (Tag, bool) {
	if t := reflect.TypeOf(err); t == nil || t.Kind() != reflect.Pointer || !slices.Contains(taggedPackages, t.Elem().PkgPath()) {
		return Tag{}, false
	}
	t, _, _, ok := Next(err.Error())
	return t, ok
}

// Errorf is fmt.Errorf with t as the verdict.
func Errorf(t Tag, format string, args ...any) error {
	return &taggedError{tag: t, err: fmt.Errorf(format, args...)}
}

// Misuse is the error for an invalid option or argument. Its text names the field.
func Misuse(format string, args ...any) error {
	return Errorf(Tag{Kind: Invalid}, format, args...)
}

type taggedError struct {
	tag Tag
	err error
}

func (e *taggedError) Error() string { return Attach(e.err.Error(), e.tag) }
func (e *taggedError) Unwrap() error { return e.err }
