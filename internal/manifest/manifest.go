// Package manifest reads Kubernetes objects from files as people save them.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	goyaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// MaxFileBytes is the largest file that is read.
const MaxFileBytes = 256 << 20

// Object is one object of a file.
type Object struct {
	metav1.TypeMeta
	// File is where it came from, for messages.
	File string
	JSON []byte
}

// Read returns the objects in files of YAML or JSON, with Lists opened. A name is a file, a folder
// of such files, or "-" for stdin. The error covers every file; the objects are those that could be read.
func Read(names []string, stdin io.Reader) ([]Object, error) {
	var objects []Object
	var problems []error
	for _, name := range names {
		for _, file := range expand(name) {
			found, err := readFile(file, stdin)
			objects = append(objects, found...)
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", file, err))
			}
		}
	}
	return objects, errors.Join(problems...)
}

func expand(name string) []string {
	entries, _ := os.ReadDir(name) // opening the name reports why it is unreadable
	var files []string
	for _, entry := range entries {
		if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(name, entry.Name()))
		}
	}
	if files == nil {
		return []string{name}
	}
	return files
}

func readFile(name string, in io.Reader) ([]Object, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer file.Close()
		in = file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("larger than %d MiB; split it", MaxFileBytes>>20)
	}
	documents, err := split(text)
	var objects []Object
	for _, document := range documents {
		found, openErr := open(Object{File: name, JSON: document})
		objects, err = append(objects, found...), errors.Join(err, openErr)
	}
	if err == nil && len(documents) == 0 {
		err = errors.New("holds no object")
	}
	return objects, err
}

// split returns each document as JSON. A key that is given twice is an error, since either value may be meant.
func split(text []byte) ([][]byte, error) {
	if values, ok := jsonValues(text); ok {
		return values, nil
	}
	var documents [][]byte
	for decoder := goyaml.NewDecoder(bytes.NewReader(text)); ; {
		var node goyaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		document, err := toJSON(&node)
		if err != nil {
			return documents, err
		} else if string(document) != "null" {
			documents = append(documents, document)
		}
	}
}

// toJSON goes through kubectl's own conversion, so that a plain `yes` or `010` means what it would mean there.
func toJSON(node *goyaml.Node) ([]byte, error) {
	if err := node.Decode(new(any)); err != nil { // finds repeated keys, and allows those that override a merge
		return nil, err
	}
	text, err := goyaml.Marshal(node)
	if err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(text)
}

// jsonValues reads JSON values that follow one another, as jq prints them, which is not YAML.
func jsonValues(text []byte) (values [][]byte, ok bool) {
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(text)); ; {
		value, err := decoder.ReadValue()
		if err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value.Clone())
	}
}

// open returns the object itself, or a List's items. Items of a typed list, such as a PodList, may lack their kind.
func open(object Object) ([]Object, error) {
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
	}
	head.TypeMeta = object.TypeMeta
	if err := json.Unmarshal(object.JSON, &head); err != nil || head.Kind == "" || head.APIVersion == "" {
		return nil, fmt.Errorf("not a Kubernetes object with an apiVersion and a kind: %.60s", object.JSON)
	}
	object.TypeMeta = head.TypeMeta
	itemKind, isList := strings.CutSuffix(head.Kind, "List")
	if !isList {
		return []Object{object}, nil
	}
	var objects []Object
	var problems []error
	for _, item := range head.Items {
		found, err := open(Object{metav1.TypeMeta{APIVersion: head.APIVersion, Kind: itemKind}, object.File, item})
		objects, problems = append(objects, found...), append(problems, err)
	}
	return objects, errors.Join(problems...)
}
