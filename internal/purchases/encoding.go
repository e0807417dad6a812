package purchases

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math"

	"github.com/covisit/covisit/internal/usage"
)

// A stored model is a sequence of little-endian 32-bit words:
//
//	the magic number and the version
//	the numbers of items, orders and lines, and a checksum
//	the usual habit and each item's, two words each
//	the end of each order among the lines
//	each line's item, and a checksum
//
// A checksum is the CRC-32 of all the bytes before it. The first lets Read trust the sizes before it allocates.
const (
	magic   = 0x79756263 // "cbuy"
	version = 1
)

// wordsPerChunk is how many words are converted to or from bytes at a time.
const wordsPerChunk = 4096

var errChecksum = errors.New("its checksum is wrong")

// WriteTo writes the model in the form that [Read] takes. Equal models give equal bytes.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	e := encoder{writer: w}
	e.words(magic, version, int32(len(m.habits)), int32(m.orders.len()), int32(len(m.orders.values)))
	e.checksum()

	e.habit(m.usual)
	for _, h := range m.habits {
		e.habit(h)
	}

	e.words(m.orders.starts[1:]...)
	e.words(m.orders.values...)
	e.checksum()
	e.flush()

	if e.err != nil {
		return e.written, fmt.Errorf("writing the model of purchases: %w", e.err)
	}

	return e.written, nil
}

// encoder writes words in chunks, and nothing after its first error.
type encoder struct {
	writer  io.Writer
	pending []byte
	crc     uint32 // of what has been flushed
	written int64
	err     error
}

func (e *encoder) words(words ...int32) {
	for _, word := range words {
		e.pending = binary.LittleEndian.AppendUint32(e.pending, uint32(word))
		if len(e.pending) == wordsPerChunk*numberBytes {
			e.flush()
		}
	}
}

func (e *encoder) habit(h habit) {
	e.words(int32(math.Float32bits(h.repeat)), int32(math.Float32bits(h.seconds)))
}

func (e *encoder) checksum() { e.words(int32(crc32.Update(e.crc, crc32.IEEETable, e.pending))) }

func (e *encoder) flush() {
	if e.err == nil && len(e.pending) > 0 {
		n, err := e.writer.Write(e.pending)
		e.written += int64(n)
		e.err = err
	}

	e.crc = crc32.Update(e.crc, crc32.IEEETable, e.pending)
	e.pending = e.pending[:0]
}

// Read reads and checks what [Model.WriteTo] wrote, and may read past its end. It reserves memory before it allocates,
// and leaves the model's Bytes reserved, or nothing after an error.
func Read(r io.Reader, reserve usage.Reserve) (*Model, error) {
	d := decoder{reader: bufio.NewReader(r), crc: crc32.NewIEEE(), chunk: make([]byte, wordsPerChunk*numberBytes)}
	meter := reserve.NewMeter()

	model, err := d.model(&meter)
	if err != nil {
		meter.Release()
		return nil, fmt.Errorf("reading the model of purchases: %w", err)
	}

	return model, nil
}

// decoder reads words, and none after its first error.
type decoder struct {
	reader io.Reader
	crc    hash.Hash32
	chunk  []byte
	err    error
}

func (d *decoder) model(meter *usage.Meter) (*Model, error) {
	items, orders, lines, err := d.header()
	if err != nil {
		return nil, err
	}
	if err := meter.Set(modelBytes(items, orders, lines)); err != nil {
		return nil, err
	}

	m := &Model{
		orders: lists{starts: make([]int32, orders+1), values: make([]int32, lines)},
		habits: make([]habit, items),
	}

	m.usual = d.habit()
	for item := range m.habits {
		m.habits[item] = d.habit()
	}

	d.words(m.orders.starts[1:])
	d.words(m.orders.values)
	d.checksum()
	if d.err != nil {
		return nil, d.err
	}

	if err := m.checkHabits(); err != nil {
		return nil, err
	}
	if err := m.checkOrders(); err != nil {
		return nil, err
	}
	m.holders = m.orders.transposed(items)

	return m, nil
}

func (d *decoder) header() (items, orders, lines int, err error) {
	var format [2]int32
	d.words(format[:])

	switch {
	case d.err != nil:
		return 0, 0, 0, d.err
	case format[0] != magic:
		return 0, 0, 0, errors.New("the data is not such a model")
	case format[1] != version:
		return 0, 0, 0, fmt.Errorf("its format has version %d, and this program reads version %d", format[1], version)
	}

	var sizes [3]int32
	d.words(sizes[:])
	d.checksum()
	if d.err != nil {
		return 0, 0, 0, d.err
	}

	items, orders, lines = int(sizes[0]), int(sizes[1]), int(sizes[2])
	if items < 0 || orders < 0 || lines < orders {
		return 0, 0, 0, fmt.Errorf("it cannot have %d items, %d orders and %d lines", items, orders, lines)
	}

	return items, orders, lines, nil
}

// words fills a slice.
func (d *decoder) words(words []int32) {
	for len(words) > 0 && d.err == nil {
		count := min(len(words), wordsPerChunk)
		chunk := d.chunk[:count*numberBytes]

		_, d.err = io.ReadFull(d.reader, chunk)
		if errors.Is(d.err, io.EOF) {
			d.err = io.ErrUnexpectedEOF
		}
		d.crc.Write(chunk)

		for i := range count {
			words[i] = int32(binary.LittleEndian.Uint32(chunk[i*numberBytes:]))
		}
		words = words[count:]
	}
}

func (d *decoder) habit() habit {
	var words [2]int32
	d.words(words[:])

	return habit{repeat: math.Float32frombits(uint32(words[0])), seconds: math.Float32frombits(uint32(words[1]))}
}

func (d *decoder) checksum() {
	want := d.crc.Sum32()

	var got [1]int32
	d.words(got[:])
	if d.err == nil && uint32(got[0]) != want {
		d.err = errChecksum
	}
}

func (m *Model) checkHabits() error {
	// NaN fails each of these comparisons.
	valid := func(h habit) bool {
		return h.repeat > 0 && h.repeat <= 1 && h.seconds >= 0 && h.seconds <= math.MaxFloat32
	}

	if !valid(m.usual) {
		return errors.New("the figures of all items are out of range")
	}
	for item, h := range m.habits {
		if !valid(h) {
			return fmt.Errorf("the figures of item %d are out of range", item)
		}
	}

	return nil
}

func (m *Model) checkOrders() error {
	starts, lines := m.orders.starts, len(m.orders.values)
	if int(starts[len(starts)-1]) != lines {
		return errors.New("its orders do not end with its lines")
	}

	for order := range int32(m.orders.len()) {
		if starts[order+1] <= starts[order] || int(starts[order+1]) > lines {
			return fmt.Errorf("order %d has an impossible size", order)
		}
		if order > 0 && compareOrders(m.orders.at(order-1), m.orders.at(order)) > 0 {
			return fmt.Errorf("order %d is out of sequence", order)
		}

		previous := int32(-1)
		for _, item := range m.orders.at(order) {
			if item <= previous || int(item) >= len(m.habits) {
				return fmt.Errorf("order %d has an item that is unknown or out of sequence", order)
			}
			previous = item
		}
	}

	return nil
}
