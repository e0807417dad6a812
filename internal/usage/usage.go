// Package usage lets code that knows nothing of the server's memory budget say how much memory it takes.
//
// Such code is given a Reserve function, which the server backs with one reservation. It keeps a Meter for each of
// its buffers or tables, and sets that before it allocates.
package usage

// Reserve takes that many more bytes, or gives some back if they are negative, which never fails. It is safe for
// concurrent use. Nil means that nobody counts.
type Reserve func(bytes int64) error

// NewMeter returns a Meter of no bytes yet.
func (r Reserve) NewMeter() Meter { return Meter{reserve: r} }

// A Meter is the size of one thing. Its zero value counts for nobody. It is not safe for concurrent use.
type Meter struct {
	reserve Reserve
	bytes   int64
}

// Bytes returns the size.
func (m *Meter) Bytes() int64 { return m.bytes }

// Set changes the size. After an error, the size is as before.
func (m *Meter) Set(bytes int64) error {
	if m.reserve != nil && bytes != m.bytes {
		if err := m.reserve(bytes - m.bytes); err != nil {
			return err
		}
	}
	m.bytes = bytes

	return nil
}

// Add is Set to that many bytes more.
func (m *Meter) Add(bytes int64) error { return m.Set(m.bytes + bytes) }

// Raise is Set, unless that would lower the size. It suits a buffer that is reused.
func (m *Meter) Raise(bytes int64) error { return m.Set(max(bytes, m.bytes)) }

// Lower is Set, unless that would raise the size.
func (m *Meter) Lower(bytes int64) {
	_ = m.Set(min(bytes, m.bytes)) // Giving back never fails.
}

// Release sets the size to 0.
func (m *Meter) Release() { m.Lower(0) }
