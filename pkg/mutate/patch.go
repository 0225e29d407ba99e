package mutate

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// patch is a JSON patch, encoded as it grows. Paths are built from field names and from keys that
// validation holds to label syntax, so they need no JSON escaping.
type patch struct {
	text    bytes.Buffer
	encoder *json.Encoder
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func (p *patch) size() int { return p.text.Len() }

func (p *patch) begin(op, path string) {
	opening := `,{"op":"`
	if p.encoder == nil {
		p.encoder = json.NewEncoder(&p.text)
	}
	if p.size() == 0 {
		opening = `[{"op":"`
	}
	for _, part := range [...]string{opening, op, `","path":"`, path, `"`} {
		p.text.WriteString(part)
	}
}

func (p *patch) remove(path string) {
	p.begin("remove", path)
	p.text.WriteByte('}')
}

func (p *patch) finish() []byte {
	if p.size() == 0 {
		return nil
	}
	p.text.WriteByte(']')
	return bytes.Clone(p.text.Bytes())
}

func write[T any](p *patch, op, path string, value *T) {
	p.begin(op, path)
	p.text.WriteString(`,"value":`)
	if err := p.encoder.Encode(value); err != nil {
		panic(err) // every value is an API type
	}
	p.text.Truncate(p.size() - 1) // the encoder's newline
	p.text.WriteByte('}')
}

// put sets a field of an object that exists.
func put[T any](p *patch, path string, field *T, value T) {
	*field = value
	write(p, "add", path, field)
}

// ensure makes an optional object exist.
func ensure[T any](p *patch, path string, field **T) *T {
	if *field == nil {
		put(p, path, field, new(T))
	}
	return *field
}

// putKey sets a key of a map that may be missing.
func putKey[M ~map[K]V, K ~string, V any](p *patch, path string, entries *M, key K, value V) {
	if len(*entries) == 0 {
		put(p, path, entries, M{key: value})
		return
	}
	(*entries)[key] = value
	write(p, "add", path+"/"+pointerEscaper.Replace(string(key)), &value)
}

// insert puts an item into a list that may be missing.
func insert[T any](p *patch, path string, list *[]T, i int, item T) {
	if len(*list) == 0 {
		put(p, path, list, []T{item})
		return
	}
	position := "/-"
	if i < len(*list) {
		position = "/" + strconv.Itoa(i)
	}
	*list = slices.Insert(*list, i, item)
	write(p, "add", path+position, &(*list)[i])
}

func push[T any](p *patch, path string, list *[]T, item T) { insert(p, path, list, len(*list), item) }

// place replaces the item at i, or appends one if i is negative.
func place[T any](p *patch, path string, list *[]T, i int, item T) {
	if i < 0 {
		push(p, path, list, item)
		return
	}
	(*list)[i] = item
	write(p, "replace", path+"/"+strconv.Itoa(i), &(*list)[i])
}

// drop removes the items that match.
func drop[T any](p *patch, path string, list *[]T, matches func(*T) bool) {
	for i := len(*list) - 1; i >= 0; i-- {
		if matches(&(*list)[i]) {
			*list = slices.Delete(*list, i, i+1)
			p.remove(path + "/" + strconv.Itoa(i))
		}
	}
}
