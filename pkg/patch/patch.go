// Package patch gives the difference between two API objects as a JSON patch.
package patch

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-json"
	"gomodules.xyz/jsonpatch/v2"
)

// Patch is a JSON patch.
type Patch []Operation

// Operation sheds the library's own encoding, which encodes each value twice for the sake of nulls. No patch of ours has one.
type Operation jsonpatch.Operation

// JSON encodes the patch.
func (p Patch) JSON() []byte {
	if p == nil {
		p = Patch{}
	}
	text, _ := json.Marshal(p) // every value is an API type
	return text
}

// Diff returns the operations that turn one object into another, or nil. They refer to parts of the second.
//
// It compares Go values, which takes a small part of the time that jsonpatch.CreatePatch needs to encode and
// compare both. It touches only what differs, so fields that our types lack stay where they are.
func Diff[T any](before, after *T) (p Patch) {
	p = make(Patch, 0, 24)
	if p.value("", reflect.ValueOf(before), reflect.ValueOf(after)); len(p) == 0 {
		return nil
	}
	return p
}

// Equal reports whether Diff would find nothing. It stops at the first difference.
func Equal[T any](before, after *T) bool {
	return equal(reflect.ValueOf(before), reflect.ValueOf(after))
}

func (p *Patch) add(op, path string, value reflect.Value) {
	if value.CanAddr() && value.Kind() == reflect.Struct { // a container is large, and would be copied
		value = value.Addr()
	}
	*p = append(*p, Operation{Operation: op, Path: path, Value: value.Interface()})
}

func (p *Patch) remove(path string) { *p = append(*p, Operation{Operation: "remove", Path: path}) }

// member takes an object's member that has changed. JSON leaves it out if it is blank.
func (p *Patch) member(path string, before, after reflect.Value) {
	switch {
	case IsBlank(before):
		p.add("add", path, after)
	case IsBlank(after) && after.Kind() != reflect.Struct:
		p.remove(path)
	default:
		p.value(path, before, after)
	}
}

// value takes what is there on both sides, and has changed.
func (p *Patch) value(path string, before, after reflect.Value) {
	switch kind := before.Kind(); {
	case kind == reflect.Pointer:
		p.value(path, before.Elem(), after.Elem())
	case kind == reflect.Slice:
		p.list(path, before, after)
	case kind == reflect.Map:
		p.entries(path, before, after)
	case kind == reflect.Struct && membersOf(before.Type()) != nil:
		for _, member := range membersOf(before.Type()) {
			if was, now := before.FieldByIndex(member.index), after.FieldByIndex(member.index); !equal(was, now) {
				p.member(path+"/"+member.name, was, now)
			}
		}
	default:
		p.add("add", path, after) // on an object's member, this also replaces
	}
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func (p *Patch) entries(path string, before, after reflect.Value) {
	start, kept := len(*p), 0
	at := func(key reflect.Value) string { return path + "/" + pointerEscaper.Replace(key.String()) }
	key := reflect.New(after.Type().Key()).Elem()
	for entries := after.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		now := entries.Value()
		was := before.MapIndex(key)
		if was.IsValid() {
			kept++
		}
		if !was.IsValid() || !equal(was, now) {
			p.add("add", at(key), now)
		}
	}
	if kept < before.Len() {
		for key := range before.Seq() {
			if !after.MapIndex(key).IsValid() {
				p.remove(at(key))
			}
		}
	}
	slices.SortFunc((*p)[start:], func(a, b Operation) int { return strings.Compare(a.Path, b.Path) })
}

// list pairs the items up, so that one that only moves is left alone.
func (p *Patch) list(path string, before, after reflect.Value) {
	isPair := pairing(before.Type().Elem()).holds
	staysFrom := func(item reflect.Value, j int) bool {
		for j < after.Len() && !isPair(item, after.Index(j)) {
			j++
		}
		return j < after.Len()
	}
	at := func(j int) string { return path + "/" + strconv.Itoa(j) }
	for i, j := 0, 0; i < before.Len() || j < after.Len(); {
		switch both := i < before.Len() && j < after.Len(); {
		case both && equal(before.Index(i), after.Index(j)):
			i, j = i+1, j+1
		case both && isPair(before.Index(i), after.Index(j)):
			p.value(at(j), before.Index(i), after.Index(j))
			i, j = i+1, j+1
		case i == before.Len() || staysFrom(before.Index(i), j):
			p.add("add", at(j), after.Index(j))
			j++
		default:
			p.remove(at(j))
			i++
		}
	}
}

// pairs is the index of the field by which a list's items are known. Items that have no name are known by their content.
type pairs []int

func pairing(item reflect.Type) pairs {
	if item.Kind() == reflect.Struct {
		for _, member := range membersOf(item) {
			if member.name == "name" {
				return member.index
			}
		}
	}
	return nil
}

func (name pairs) holds(a, b reflect.Value) bool {
	if name == nil {
		return equal(a, b)
	}
	return equal(a.FieldByIndex(name), b.FieldByIndex(name))
}
