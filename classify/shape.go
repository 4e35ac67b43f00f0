package classify

import (
	"reflect"
	"strings"
	"sync"
)

// A shape describes an SDK's error by its fields, so that it can be read without
// importing the SDK. No method is looked up by reflection: that would stop the
// linker from removing unused methods in every program that imports this package.
type shape struct {
	typeName string  // "" if any will do
	fields   []field // all of which it has
	read     func(c *chain, f fields) (whole bool)
}

type field struct {
	path string // names with dots between, through structs and pointers to them
	kind reflect.Kind
}

// A fit is a shape, and where its fields are in one type.
type fit struct {
	*shape
	paths [][]int
}

var fits sync.Map // reflect.Type to *fit, which is nil for a type of no known shape

func shapeOf(err error) (*fit, reflect.Value) {
	v := reflect.Indirect(reflect.ValueOf(err))
	if v.Kind() != reflect.Struct {
		return nil, v
	}
	found, ok := fits.Load(v.Type())
	if !ok {
		found, _ = fits.LoadOrStore(v.Type(), findFit(v.Type()))
	}
	return found.(*fit), v
}

func findFit(t reflect.Type) *fit {
	for i := range shapes {
		f := &fit{shape: &shapes[i]}
		if f.typeName != "" && f.typeName != t.Name() {
			continue
		}
		for _, want := range f.fields {
			if path := pathOf(t, want); path != nil {
				f.paths = append(f.paths, path)
			}
		}
		if len(f.paths) == len(f.fields) {
			return f
		}
	}
	return nil
}

func pathOf(t reflect.Type, want field) (path []int) {
	for name := range strings.SplitSeq(want.path, ".") {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			return nil
		}
		f, ok := t.FieldByName(name)
		if !ok {
			return nil
		}
		path, t = append(path, f.Index...), f.Type
	}
	if t.Kind() != want.kind {
		return nil
	}
	return path
}

// fields are those of one error, in its shape's order. One behind a nil pointer reads as zero.
type fields struct {
	value reflect.Value
	paths [][]int
}

func (f fields) at(i int) reflect.Value {
	v, _ := f.value.FieldByIndexErr(f.paths[i])
	return v
}

func (f fields) text(i int) string { return textIn(f.at(i)) }

func (f fields) number(i int) int {
	if v := f.at(i); v.CanInt() {
		return int(v.Int())
	}
	return 0
}

func (f fields) list(i int) (elements []reflect.Value) {
	if v := f.at(i); v.IsValid() {
		for n := range v.Len() {
			elements = append(elements, reflect.Indirect(v.Index(n)))
		}
	}
	return elements
}

func textIn(v reflect.Value) string {
	if v.Kind() != reflect.String {
		return ""
	}
	return v.String()
}

// member returns the field of a struct, or the zero Value.
func member(v reflect.Value, name string) reflect.Value {
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v.FieldByName(name)
}

// valueAs returns an exported field's value, or the zero T.
func valueAs[T any](v reflect.Value) (value T) {
	if v.IsValid() && v.CanInterface() {
		value, _ = v.Interface().(T)
	}
	return value
}
