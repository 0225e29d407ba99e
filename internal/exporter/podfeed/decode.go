package podfeed

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A protobuf response is a prefix and a runtime.Unknown, whose field raw is the PodList.
const (
	protobufPrefix = "k8s\x00"
	unknownRaw     = 2
	listMetadata   = 1
	listItems      = 2
	// maxFieldBytes is far above the largest object that etcd stores.
	maxFieldBytes = 64 << 20
)

// readList decodes a PodList item by item. client-go would hold the page three times over.
func readList(body io.Reader, visit func(*corev1.Pod)) (metadata metav1.ListMeta, err error) {
	in := &fieldReader{Reader: bufio.NewReaderSize(body, 64<<10)}
	list, err := in.enterList()
	if err != nil {
		return metadata, fmt.Errorf("reading the list of pods: %w", err)
	}
	for end := in.offset + list; in.offset < end && err == nil; {
		var number protowire.Number
		var value []byte
		switch number, value, err = in.field(); {
		case err != nil:
		case number == listMetadata:
			err = metadata.Unmarshal(value)
		case number == listItems:
			pod := &corev1.Pod{}
			if err = pod.Unmarshal(value); err == nil {
				visit(pod)
			}
		}
	}
	if err != nil {
		return metadata, fmt.Errorf("reading the list of pods: %w", err)
	}
	_, _ = io.Copy(io.Discard, in) // the envelope's last fields
	return metadata, nil
}

// fieldReader reads length-delimited protobuf fields, which is all that the envelope and a list have.
type fieldReader struct {
	*bufio.Reader
	offset uint64
	buffer []byte
}

// enterList reads up to the start of the list, and returns its length.
func (r *fieldReader) enterList() (uint64, error) {
	prefix, err := r.value(uint64(len(protobufPrefix)))
	if err == nil && string(prefix) != protobufPrefix {
		err = errors.New("the server did not answer in protobuf")
	}
	for err == nil {
		var number protowire.Number
		var length uint64
		if number, length, err = r.header(); err == nil && number == unknownRaw {
			return length, nil
		} else if err == nil {
			_, err = r.value(length)
		}
	}
	return 0, err
}

// field returns the next field. Its value is good until the next read.
func (r *fieldReader) field() (protowire.Number, []byte, error) {
	number, length, err := r.header()
	if err != nil {
		return 0, nil, err
	}
	value, err := r.value(length)
	return number, value, err
}

func (r *fieldReader) header() (protowire.Number, uint64, error) {
	tag, err := binary.ReadUvarint(r)
	if err != nil {
		return 0, 0, err
	}
	number, kind := protowire.DecodeTag(tag)
	if kind != protowire.BytesType {
		return 0, 0, fmt.Errorf("field %d has wire type %d", number, kind)
	}
	length, err := binary.ReadUvarint(r)
	r.offset += uint64(protowire.SizeVarint(tag) + protowire.SizeVarint(length))
	return number, length, err
}

func (r *fieldReader) value(length uint64) ([]byte, error) {
	if length > maxFieldBytes {
		return nil, fmt.Errorf("a field of %d bytes", length)
	}
	r.buffer = slices.Grow(r.buffer[:0], int(length))[:length]
	r.offset += length
	_, err := io.ReadFull(r, r.buffer)
	return r.buffer, err
}
