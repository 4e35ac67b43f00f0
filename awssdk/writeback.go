package awssdk

import (
	"fmt"
	"hash/maphash"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
)

// A caller who reads a resource and writes it back is protected by the service's refusal: it reads
// again. If we sent that write later, it could undo the change that was in its way. This file recognises such a write.

// maxReads bounds the reads that are remembered.
const maxReads = 1 << 15

// recentReads is the latest reads, oldest first.
type recentReads struct {
	mu    sync.Mutex // guards reads, whose elements never change
	reads []read
}

type read struct {
	host, noun  string
	identifiers []identifier
	at          time.Time
}

// An identifier is a text field of an input, as hashes.
type identifier struct {
	name, value uint64
	isARN       bool // so it may be what another calls by its name
}

var seed = maphash.MakeSeed()

// noteRead remembers the call, which ended with err, if it read what a later call may write back.
func (c *call) noteRead(err error) {
	verb, noun := split(c.operation)
	if verb != "Get" && verb != "Describe" || err != nil && !classify.Is(err, classify.NotFound) {
		return
	}
	if c.operation == "TransactGetItems" {
		noun = "Item"
	}
	r := read{c.host, noun, identifiersOf(c.input), time.Now()}
	all := &c.reads
	all.mu.Lock()
	defer all.mu.Unlock()
	// A write that began a while ago still looks for the reads that came before it.
	for len(all.reads) >= maxReads || len(all.reads) > 0 && r.at.Sub(all.reads[0].at) > 2*intercept.RecentRead {
		all.reads = all.reads[1:]
	}
	all.reads = append(all.reads, r)
}

// preconditions are the fields with which AWS itself refuses a write over a newer state.
var preconditions = []string{"Expected", "IfMatch", "IfNoneMatch", "LockToken", "RevisionId"}

// writesBack reports whether the call may write back what was read just before it began.
func (c *call) writesBack() bool {
	verb, noun := split(c.operation)
	if verb != "Put" && verb != "Set" && verb != "Update" {
		return false
	}
	for name, field := range fieldsOf(c.input) {
		// A condition that compares no value, such as attribute_exists(id), holds for a newer item too.
		text, _ := textOf(field)
		if slices.Contains(preconditions, name) || name == "ConditionExpression" && (strings.Contains(text, ":") || strings.Contains(text, "not_exists")) {
			return false
		}
	}
	c.reads.mu.Lock()
	reads := c.reads.reads
	c.reads.mu.Unlock()

	written := identifiersOf(c.input)
	differs := func(id identifier) bool {
		return slices.ContainsFunc(written, func(w identifier) bool { return w.name == id.name && w.isARN == id.isARN && w.value != id.value })
	}
	return slices.ContainsFunc(reads, func(r read) bool {
		age := c.began.Sub(r.at)
		return 0 <= age && age <= intercept.RecentRead && r.host == c.host && strings.HasPrefix(noun, r.noun) && !slices.ContainsFunc(r.identifiers, differs)
	})
}

// identifiersOf returns the text fields of an input, and the attributes of a DynamoDB key or item.
func identifiersOf(input any) (ids []identifier) {
	for name, field := range fieldsOf(input) {
		if text, ok := textOf(field); ok {
			ids = append(ids, identifier{maphash.String(seed, name), maphash.String(seed, text), strings.HasPrefix(text, "arn:")})
		} else if field.Kind() == reflect.Map && (name == "Key" || name == "Item") {
			for attribute, value := range field.Seq2() {
				ids = append(ids, identifier{maphash.String(seed, "."+attribute.String()), maphash.String(seed, fmt.Sprint(value.Interface())), false})
			}
		}
	}
	return ids
}

// identity is the same for a call and for the caller's own repeat of it.
func (c *call) identity() uint64 {
	sum := maphash.String(seed, c.host+"/"+c.operation)
	for _, id := range identifiersOf(c.input) {
		sum += maphash.Comparable(seed, id) // in any order
	}
	return sum
}

// firstIdentifier is a guess at the parent of what a call is about. It takes no lock, so a wrong one costs only time.
func firstIdentifier(input any) (first string) {
	for name, field := range fieldsOf(input) {
		text, ok := textOf(field)
		if ok && (name == "Bucket" || name == "RestApiId") {
			return text
		}
		if name == "RequestItems" && field.Kind() == reflect.Map { // DynamoDB's batches, by table
			for table := range field.Seq() {
				first = max(first, table.String())
			}
		}
		if name == "TransactItems" && field.Kind() == reflect.Slice && field.Len() > 0 { // and its transactions, by their first
			for _, action := range fieldsOf(field.Index(0).Interface()) {
				first = firstIdentifier(action.Interface())
			}
		}
		if ok && first == "" && (strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "Name") || strings.HasSuffix(name, "Identifier")) {
			first = text
		}
	}
	return first
}

func textOf(field reflect.Value) (string, bool) {
	if field.Type() != reflect.TypeFor[*string]() || field.IsNil() {
		return "", false
	}
	return field.Elem().String(), true
}

// fieldsOf yields the exported fields of a call's input that are set.
func fieldsOf(input any) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		v := reflect.Indirect(reflect.ValueOf(input))
		for i := 0; v.Kind() == reflect.Struct && i < v.NumField(); i++ {
			if field := v.Field(i); field.CanInterface() && !field.IsZero() && !yield(v.Type().Field(i).Name, field) {
				return
			}
		}
	}
}
