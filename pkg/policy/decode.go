package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
)

var (
	null        = json.RawMessage("null")
	unmarshaler = reflect.TypeFor[json.Unmarshaler]()
)

// decode reads what is well-formed in a policy, and reports the rest. A decoder stops at the
// first wrong type, and an author wants all of them at once.
func decode(kind string, document []byte) (object *v1alpha1.ClusterSparkPolicy, specBytes int, problems field.ErrorList) {
	object = &v1alpha1.ClusterSparkPolicy{}
	var top map[string]json.RawMessage
	if err := json.Unmarshal(document, &top); err != nil || top == nil {
		return object, 0, field.ErrorList{field.TypeInvalid(field.NewPath("spec"), field.OmitValueType{}, "the policy must be an object")}
	}
	specBytes = len(top["spec"])
	if specBytes == 0 || string(top["spec"]) == "null" {
		problems = append(problems, field.Required(field.NewPath("spec"), ""))
	} else if specBytes > MaxBytes {
		delete(top, "spec")
	}
	// The API server writes these, and a later release of either may add fields to them.
	if err := kjson.UnmarshalCaseSensitivePreserveInts(top["metadata"], &object.ObjectMeta); err != nil && top["metadata"] != nil {
		problems = append(problems, field.TypeInvalid(field.NewPath("metadata"), field.OmitValueType{}, err.Error()))
	}
	delete(top, "metadata")
	delete(top, "status")

	prune := Prune[v1alpha1.ClusterSparkPolicy]
	if kind == v1alpha1.KindSparkPolicy {
		prune = Prune[v1alpha1.SparkPolicy]
	}
	fitting, misfits := prune(marshal(top))
	problems = append(problems, misfits...)
	if err := json.Unmarshal(fitting, object); err != nil {
		problems = append(problems, field.InternalError(field.NewPath("spec"), err))
	}
	return object, specBytes, problems
}

// Prune returns a document without what does not fit T, and the path and cause of each such part.
func Prune[T any](document []byte) (fitting json.RawMessage, problems field.ErrorList) {
	fitting = prune(document, reflect.TypeFor[T](), nil, &problems)
	return fitting, problems
}

// prune returns the JSON without what does not fit the Go type.
func prune(value json.RawMessage, shape reflect.Type, path *field.Path, problems *field.ErrorList) json.RawMessage {
	if unknown, err := kjson.UnmarshalStrict(value, reflect.New(shape).Interface()); err == nil && unknown == nil {
		return value
	} else if reflect.PointerTo(shape).Implements(unmarshaler) {
		*problems = append(*problems, field.Invalid(path, value, fmt.Sprint(err)))
		return null
	}
	var items []json.RawMessage
	var members map[string]json.RawMessage
	switch kind := shape.Kind(); {
	case kind == reflect.Pointer:
		return prune(value, shape.Elem(), path, problems)
	case kind == reflect.Slice && json.Unmarshal(value, &items) == nil:
		for i := range items {
			items[i] = prune(items[i], shape.Elem(), path.Index(i), problems)
		}
		return marshal(items)
	case (kind == reflect.Map || kind == reflect.Struct) && json.Unmarshal(value, &members) == nil:
		pruneMembers(members, shape, path, problems)
		return marshal(members)
	}
	*problems = append(*problems, field.TypeInvalid(path, value, "must be "+describe(shape)))
	return null
}

func pruneMembers(members map[string]json.RawMessage, shape reflect.Type, path *field.Path, problems *field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if shape.Kind() == reflect.Map {
			members[name] = prune(members[name], shape.Elem(), path.Key(name), problems)
		} else if known := jsonFields(shape); known[name] != nil {
			members[name] = prune(members[name], known[name], path.Child(name), problems)
		} else {
			names := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
			*problems = append(*problems, field.Forbidden(path.Child(name), "unknown field; the fields here are "+names))
			delete(members, name)
		}
	}
}

func jsonFields(shape reflect.Type) map[string]reflect.Type {
	known := map[string]reflect.Type{}
	for f := range shape.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			known[name] = f.Type
		} else if f.Anonymous {
			maps.Copy(known, jsonFields(f.Type))
		}
	}
	return known
}

func describe(shape reflect.Type) string {
	switch shape.Kind() {
	case reflect.String:
		return "a string; put numbers, true and false in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	}
	return "a whole number that fits " + shape.Kind().String()
}

func marshal[T []json.RawMessage | map[string]json.RawMessage](parts T) json.RawMessage {
	whole, _ := json.Marshal(parts) // the parts were read from valid JSON
	return whole
}
