package purchases

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/covisit/covisit/internal/checksummed"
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

// WriteTo writes the model in the form that [Read] takes. Equal models give equal bytes.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	out := checksummed.NewWriter(w, crc32.IEEETable)

	checksummed.Put(out, magic, version, int32(len(m.habits)), int32(m.orders.len()), int32(len(m.orders.values)))
	out.PutChecksum()

	putHabit(out, m.usual)
	for _, h := range m.habits {
		putHabit(out, h)
	}

	checksummed.Put(out, m.orders.starts[1:]...)
	checksummed.Put(out, m.orders.values...)
	out.PutChecksum()

	written, err := out.Finish()
	if err != nil {
		return written, fmt.Errorf("writing the model of purchases: %w", err)
	}

	return written, nil
}

func putHabit(out *checksummed.Writer, h habit) { checksummed.Put(out, h.repeat, h.seconds) }

func getHabit(in *checksummed.Reader) habit {
	figures := checksummed.Get[float32](in, 2)

	return habit{repeat: figures[0], seconds: figures[1]}
}

// Read reads and checks what [Model.WriteTo] wrote, and may read past its end. It reserves memory before it allocates,
// and leaves the model's Bytes reserved, or nothing after an error.
func Read(r io.Reader, reserve usage.Reserve) (*Model, error) {
	meter := reserve.NewMeter()

	model, err := readModel(checksummed.NewReader(bufio.NewReader(r), crc32.IEEETable), &meter)
	if err != nil {
		meter.Release()
		return nil, fmt.Errorf("reading the model of purchases: %w", err)
	}

	return model, nil
}

func readModel(in *checksummed.Reader, meter *usage.Meter) (*Model, error) {
	items, orders, lines, err := readHeader(in)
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

	m.usual = getHabit(in)
	for item := range m.habits {
		m.habits[item] = getHabit(in)
	}

	checksummed.Fill(in, m.orders.starts[1:])
	checksummed.Fill(in, m.orders.values)
	in.VerifyChecksum()
	if err := in.Err(); err != nil {
		return nil, err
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

func readHeader(in *checksummed.Reader) (items, orders, lines int, err error) {
	format := checksummed.Get[int32](in, 2)
	switch {
	case in.Err() != nil:
		return 0, 0, 0, in.Err()
	case format[0] != magic:
		return 0, 0, 0, errors.New("the data is not such a model")
	case format[1] != version:
		return 0, 0, 0, fmt.Errorf("its format has version %d, and this program reads version %d", format[1], version)
	}

	sizes := checksummed.Get[int32](in, 3)
	in.VerifyChecksum()
	if err := in.Err(); err != nil {
		return 0, 0, 0, err
	}

	items, orders, lines = int(sizes[0]), int(sizes[1]), int(sizes[2])
	if items < 0 || orders < 0 || lines < orders {
		return 0, 0, 0, fmt.Errorf("it cannot have %d items, %d orders and %d lines", items, orders, lines)
	}

	return items, orders, lines, nil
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
