package mutate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/patch"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

// The four ways in which a policy's field meets the pod's. The functions of each rule type are optional, a list's key aside.

type valueRule[T any] struct {
	inMain bool
	// same defaults to equality. It is given no zero value.
	same func(have, want T) bool
	// isDefault recognises a value that Kubernetes filled in.
	isDefault func(have T) bool
	check     func() *conflict.Conflict
	// after makes the changes that follow from the new value.
	after func(old T)
}

// mergeValue has one key for the whole field.
func mergeValue[T comparable](s section, field string, have *T, want T, rule valueRule[T]) []*setting {
	var zero T
	if want == zero {
		return nil
	}
	shown := ""
	if value := reflect.Indirect(reflect.ValueOf(want)); value.Kind() != reflect.Struct {
		shown = fmt.Sprint(value)
	}
	return []*setting{{
		key: key{field: field}, from: s, shown: shown, inMain: rule.inMain, check: rule.check,
		compare: func() comparison {
			if *have == want || *have != zero && (equal(*have, want) || rule.same != nil && rule.same(*have, want)) {
				return same
			}
			return comparisonOf(false, *have == zero || rule.isDefault != nil && rule.isDefault(*have))
		},
		write: func() {
			old := *have
			if *have = want; rule.after != nil {
				rule.after(old)
			}
		},
	}}
}

// mergeMap has a key for each entry.
func mergeMap(s section, field string, have *map[string]string, want map[string]string, check func(name, value string) *conflict.Conflict) (settings []*setting) {
	const longestShown = 63
	for _, name := range sortedKeys(want) {
		value := want[name]
		one := &setting{key: key{field: field, name: name}, from: s, write: func() { setKey(have, name, value) }}
		one.compare = func() comparison {
			current, present := (*have)[name]
			return comparisonOf(present && current == value, !present)
		}
		if len(value) <= longestShown {
			one.shown = value
		}
		if check != nil {
			one.check = func() *conflict.Conflict { return check(name, value) }
		}
		settings = append(settings, one)
	}
	return settings
}

type listRule[T any] struct {
	inMain bool
	key    func(*T) string
	// same defaults to equality.
	same      func(have, want *T) bool
	isDefault func(have *T) bool
	check     func(want *T) *conflict.Conflict
	// prepare gives the item as it goes into the pod, after adding what it depends on.
	prepare func(want *T) T
	// position is where a new item goes; the end by default.
	position func() int
}

// mergeList has a key for each item.
func mergeList[T any](s section, field string, have *[]T, want []T, rule listRule[T]) (settings []*setting) {
	for i := range want {
		item, name := &want[i], rule.key(&want[i])
		one := &setting{key: key{field: field, name: name}, from: s, inMain: rule.inMain}
		one.compare = func() comparison {
			current := policy.Find(*have, rule.key, name)
			if current == nil {
				return unset
			}
			isSame := rule.same == nil && equal(current, item) || rule.same != nil && rule.same(current, item)
			return comparisonOf(isSame, rule.isDefault != nil && rule.isDefault(current))
		}
		if rule.check != nil {
			one.check = func() *conflict.Conflict { return rule.check(item) }
		}
		one.write = func() {
			value := *item
			if rule.prepare != nil {
				value = rule.prepare(item)
			}
			if current := policy.Find(*have, rule.key, name); current != nil {
				*current = value
			} else if rule.position != nil {
				*have = slices.Insert(*have, rule.position(), value)
			} else {
				*have = append(*have, value)
			}
		}
		settings = append(settings, one)
	}
	return settings
}

type fieldsRule[T any] struct {
	inMain bool
	// check is given the struct as it would be.
	check func(name string, after *T) *conflict.Conflict
	// inherited returns a value that the pod has for a field in another place, which a default must not hide.
	inherited func(name string) reflect.Value
}

// mergeFields has a key for each field of an optional struct.
func mergeFields[T any](s section, field string, have **T, want *T, rule fieldsRule[T]) (settings []*setting) {
	for name, value := range patch.Fields(want) {
		one := &setting{key: key{field: field, name: name}, from: s, inMain: rule.inMain}
		one.write = func() {
			if *have == nil {
				*have = new(T)
			}
			patch.Field(*have, name).Set(value)
		}
		one.compare = func() comparison {
			current := patch.Field(*have, name)
			if patch.IsBlank(current) && rule.inherited != nil && !s.policy.Enforces() {
				current = rule.inherited(name)
			}
			return comparisonOf(!patch.IsBlank(current) && equal(current.Interface(), value.Interface()), patch.IsBlank(current))
		}
		if rule.check != nil {
			one.check = func() *conflict.Conflict {
				var after T
				after = ptr.Deref(*have, after)
				patch.Field(&after, name).Set(value)
				return rule.check(name, &after)
			}
		}
		settings = append(settings, one)
	}
	return settings
}

func sortedKeys[K ~string, V any](entries map[K]V) []K {
	if len(entries) == 0 {
		return nil // most are, and an iterator is not free
	}
	return slices.Sorted(maps.Keys(entries))
}

func setKey[M ~map[K]V, K comparable, V any](entries *M, name K, value V) {
	if *entries == nil {
		*entries = M{}
	}
	(*entries)[name] = value
}

func equal[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }
