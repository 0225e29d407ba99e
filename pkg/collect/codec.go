package collect

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Version is that of the checkpoint's format. Version 1 is the same, with fewer fields and reasons.
const Version = 2

const (
	// maxEncodedBytes leaves a ConfigMap some room for its metadata.
	maxEncodedBytes = 1<<20 - 8<<10
	// maxDecodedBytes is several times the largest checkpoint that the limits allow.
	maxDecodedBytes = 32 << 20
	// MaxDetailed is the most entries of each list of details that a checkpoint stores.
	MaxDetailed = 4096
)

// Encoder writes checkpoints as gzipped JSON. It keeps its compressor, which is larger than most checkpoints.
type Encoder struct {
	zipper *gzip.Writer
	// halvings is how often MaxDetailed had to be halved for the last checkpoint to fit.
	halvings int
}

// Encode returns the bytes to store. The counts always fit. Details of apps are left out as far as is needed.
func (e *Encoder) Encode(c *Checkpoint) ([]byte, error) {
	for ; ; e.halvings++ {
		detailed := MaxDetailed >> e.halvings
		data, err := e.compress(c.withDetails(detailed))
		if len(data) < maxEncodedBytes/2 {
			e.halvings = max(e.halvings-1, 0)
		}
		if err != nil || len(data) <= maxEncodedBytes || detailed == 0 {
			return data, err
		}
	}
}

func (e *Encoder) compress(c *Checkpoint) ([]byte, error) {
	var out bytes.Buffer
	if e.zipper == nil {
		e.zipper, _ = gzip.NewWriterLevel(nil, 2) // fails only for an unknown level
	}
	e.zipper.Reset(&out)
	err := errors.Join(json.NewEncoder(e.zipper).Encode(c), e.zipper.Close())
	return out.Bytes(), err
}

// withDetails returns the checkpoint with at most n entries in each list that the counts can do without.
func (c Checkpoint) withDetails(n int) *Checkpoint {
	c.Unlogged, c.Failures, c.Runs = first(c.Unlogged, n), first(c.Failures, n), first(c.Runs, n)
	c.Names = first(c.Names, n*MaxNames) // scrapes show these, so they go last
	if len(c.Open) > n {
		c.Open = slices.Clone(c.Open)
		for i := n; i < len(c.Open); i++ {
			c.Open[i].AppDetails = nil
		}
	}
	return &c
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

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
		if !a.Counted {
			open[a.Set]++
		}
	}
	for i := range c.Names {
		if series := &c.Names[i]; strings.Count(series.Values+series.Name, separator) != len(c.LabelKeys) {
			return fmt.Errorf("the labels %q of app %q do not fit the keys %q", series.Values, series.Name, c.LabelKeys)
		}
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
