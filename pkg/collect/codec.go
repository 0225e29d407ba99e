package collect

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Version is that of the checkpoint's format.
const Version = 1

// maxDecodedBytes is several times the largest checkpoint that the limits allow.
const maxDecodedBytes = 16 << 20

// Encoder writes checkpoints as gzipped JSON. It keeps its compressor, which is larger than most checkpoints.
type Encoder struct{ zipper *gzip.Writer }

// Encode returns the bytes to store.
func (e *Encoder) Encode(c *Checkpoint) ([]byte, error) {
	var out bytes.Buffer
	if e.zipper == nil {
		e.zipper, _ = gzip.NewWriterLevel(nil, 2) // fails only for an unknown level
	}
	e.zipper.Reset(&out)
	err := errors.Join(json.NewEncoder(e.zipper).Encode(c), e.zipper.Close())
	return out.Bytes(), err
}

// Decode reads a checkpoint, and makes sure that it can be shown and continued.
func Decode(data []byte) (*Checkpoint, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("not gzip: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(unzipped, maxDecodedBytes+1))
	if err != nil {
		return nil, fmt.Errorf("broken gzip: %w", err)
	}
	if len(text) > maxDecodedBytes {
		return nil, fmt.Errorf("it unpacks to more than %d MiB", maxDecodedBytes>>20)
	}
	c := &Checkpoint{}
	if err := json.Unmarshal(text, c); err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Checkpoint) validate() error {
	if c.Position == "" || strings.Trim(c.Position, "0123456789") != "" {
		return fmt.Errorf("its position %q is not a resourceVersion", c.Position)
	}
	if err := validateLabelKeys(c.LabelKeys); err != nil {
		return err
	}
	open := make([]float64, len(c.Sets))
	for _, a := range c.Open {
		if a.Set < 0 || a.Set >= len(c.Sets) {
			return fmt.Errorf("an open app has label set %d of %d", a.Set, len(c.Sets))
		}
		open[a.Set]++
	}
	for i := range c.Sets {
		set := &c.Sets[i]
		if strings.Count(set.Values, separator) != len(c.LabelKeys) {
			return fmt.Errorf("the label set %q does not fit the keys %q", set.Values, c.LabelKeys)
		}
		if set.Totals.Submitted != open[i]+set.Totals.ended() {
			return fmt.Errorf("the counts of %q do not add up", set.Values)
		}
	}
	return nil
}
