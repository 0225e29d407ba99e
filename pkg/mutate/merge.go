package mutate

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
)

// The four kinds of merge. fields.go lists which field uses which.

// target is where a merge writes.
type target struct {
	// field is its name in a policy.
	field string
	// path is its JSON pointer in the pod, or in Spark's container.
	path   string
	onMain bool
}

func (r *run) pointer(t target) string {
	if t.onMain {
		return r.mainPath + t.path
	}
	return t.path
}

func (t target) setting(l layer, key, value string) setting {
	return setting{slot{t.field, key}, l.policy, value, t.onMain}
}

func equal[T any](a, b *T) bool { return equality.Semantic.DeepEqual(a, b) }

// mergeName merges a name. isUnset says whether the pod's is one that Kubernetes filled in.
func mergeName(r *run, l layer, t target, have *string, want string, isUnset func() bool, find check) bool {
	if want == "" {
		return false
	}
	won := r.decide(t.setting(l, "", want), stand(*have == want, *have == "" || *have != want && isUnset()), find)
	if won {
		put(&r.patch, t.path, have, want)
	}
	return won
}

// mergeMap merges a map of strings by key.
func mergeMap(r *run, l layer, t target, have *map[string]string, want map[string]string, find func(key, value string) *obstacle) {
	const longestShown = 63
	if len(want) == 0 {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		value := want[key]
		s := t.setting(l, key, value)
		if len(value) > longestShown {
			s.value = ""
		}
		current, present := (*have)[key]
		if r.decide(s, stand(present && current == value, !present), func() *obstacle { return find(key, value) }) {
			putKey(&r.patch, t.path, have, key, value)
		}
	}
}

// list describes a list that is merged by key. The functions after key are optional.
type list[T any] struct {
	target
	key func(*T) string
	// same defaults to equality.
	same func(have, want *T) bool
	// filledIn recognises an item that Kubernetes put there.
	filledIn func(have *T) bool
	check    func(want *T) *obstacle
	// prepare gives the item as it goes into the pod, after adding what it depends on.
	prepare func(want *T) T
	// start is where the first new item goes; the end by default.
	start func() int
}

func (m list[T]) merge(r *run, l layer, have *[]T, want []T) {
	if len(want) == 0 {
		return
	}
	if m.same == nil {
		m.same = equal
	}
	next := len(*have)
	if m.start != nil {
		next = m.start()
	}
	for w := range want {
		item, key := &want[w], m.key(&want[w])
		i := lastIndex(*have, m.key, key)
		pod := unset
		if i >= 0 {
			pod = stand(m.same(&(*have)[i], item), m.filledIn != nil && m.filledIn(&(*have)[i]))
		}
		var find check
		if m.check != nil {
			find = func() *obstacle { return m.check(item) }
		}
		if !r.decide(m.setting(l, key, ""), pod, find) {
			continue
		}
		value := *item
		if m.prepare != nil {
			value = m.prepare(item)
		}
		if i >= 0 {
			place(&r.patch, r.pointer(m.target), have, i, value)
		} else {
			insert(&r.patch, r.pointer(m.target), have, next, value)
			next++
		}
	}
}

// lastIndex finds an item by key. Of two variables with one name, the last is the one in force.
func lastIndex[T any](items []T, keyOf func(*T) string, key string) int {
	for i := len(items) - 1; i >= 0; i-- {
		if keyOf(&items[i]) == key {
			return i
		}
	}
	return -1
}

// object describes an optional struct that is merged field by field. Its functions are optional.
type object[T any] struct {
	target
	// check is given the struct as it would be.
	check func(name string, after *T) *obstacle
	// inherited returns a value that the pod has for a field in another place, which a default must not hide.
	inherited func(field reflect.StructField) reflect.Value
}

func (m object[T]) merge(r *run, l layer, have **T, want *T) {
	if want == nil {
		return
	}
	wanted := reflect.ValueOf(want).Elem()
	for i := range wanted.NumField() {
		value := wanted.Field(i)
		if isBlank(value) {
			continue
		}
		var after T
		if *have != nil {
			after = **have
		}
		field, current := wanted.Type().Field(i), reflect.ValueOf(&after).Elem().Field(i)
		name := jsonName(field)
		inForce := current
		if isBlank(current) && m.inherited != nil && !l.policy.Enforces() {
			inForce = m.inherited(field)
		}
		pod := unset
		if !isBlank(inForce) {
			pod = stand(equality.Semantic.DeepEqual(inForce.Interface(), value.Interface()), false)
		}
		current.Set(value)
		var find check
		if m.check != nil {
			find = func() *obstacle { return m.check(name, &after) }
		}
		if r.decide(m.setting(l, name, ""), pod, find) {
			*ensure(&r.patch, r.pointer(m.target), have) = after
			write(&r.patch, "add", r.pointer(m.target)+"/"+name, new(value.Interface()))
		}
	}
}

func isBlank(v reflect.Value) bool {
	return !v.IsValid() || v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// covers reports whether have holds all that want states. After a patch, Kubernetes fills in
// defaults and other webhooks add their parts, so a later pass never finds an equal object.
func covers[T any](have, want *T) bool {
	haveFields, haveErr := runtime.DefaultUnstructuredConverter.ToUnstructured(have)
	wantFields, wantErr := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	return haveErr == nil && wantErr == nil && equality.Semantic.DeepDerivative(wantFields, haveFields)
}
