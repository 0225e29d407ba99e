package manifest

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		a     = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
		b     = "apiVersion: v1\nkind: Pod\nmetadata: {name: b}\n"
		aJSON = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`
		bJSON = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"b"}}`
	)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "---\n" + b)
	for name, text := range map[string]string{
		"documents":   "# two pods\n---\n" + a + "--- # next\n\n---\n" + b + "---\n",
		"Windows":     "\ufeff" + strings.ReplaceAll(a+"---\n"+b, "\n", "\r\n"),
		"CR alone":    strings.ReplaceAll(a+"---\n"+b, "\n", "\r"),
		"end markers": a + "...\n---\n" + b + "...\n",
		"a merge":     "{apiVersion: v1, kind: List, items: [&a " + aJSON + ", {<<: *a, metadata: {name: b}}]}",
		"UTF-16":      wide,
		"JSON values": "\ufeff" + aJSON + "\n" + bJSON,
		"a List":      `{"apiVersion":"v1","kind":"List","items":[` + aJSON + "," + bJSON + "]}",
		"a PodList":   "{apiVersion: v1, kind: PodList, items: [{metadata: {name: a}}, {metadata: {name: b}}]}",
	} {
		objects, err := Read([]string{"-"}, strings.NewReader(text))
		if err != nil || len(objects) != 2 || objects[0].Kind != "Pod" || !strings.Contains(string(objects[1].JSON), `"name":"b"`) {
			t.Errorf("%s: %s, %v", name, objects, err)
		}
	}
	for text, want := range map[string]string{
		a + b:                 "already defined",
		"# nothing":           "holds no object",
		a + "---\na: [":       "line 5",
		"just words":          "not a Kubernetes object",
		`{"a": 1, "a": 2}`:    "already defined",
		"metadata: {name: a}": "a kind",
	} {
		if _, err := Read([]string{"-"}, strings.NewReader(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}
