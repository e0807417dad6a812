package nextitem

import (
	"encoding/gob"
	"fmt"
	"io"
)

type stored struct {
	Profile profile
	Types   []string
	Counts  []int64
	Priors  []priors
	Links   [][]link
	Popular []key
}

type countingWriter struct {
	w io.Writer
	n int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n += int64(n)

	return n, err
}

// WriteTo writes the model in the form that [Read] reads.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	out := &countingWriter{w: w}
	err := gob.NewEncoder(out).Encode(stored{m.profile, m.types, m.counts, m.priors, m.links, m.popular})

	return out.n, err
}

// Read reads a model. It calls reserve, which may be nil, with amounts that add up to the model's Bytes.
func Read(r io.Reader, reserve func(bytes int64) error) (*Model, error) {
	var s stored
	if err := gob.NewDecoder(r).Decode(&s); err != nil {
		return nil, fmt.Errorf("reading a model: %w", err)
	}

	m := &Model{s.Profile, s.Types, s.Counts, s.Priors, s.Links, s.Popular}
	if reserve != nil {
		if err := reserve(int64(m.Bytes())); err != nil {
			return nil, err
		}
	}

	return m, nil
}
