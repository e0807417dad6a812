package nextitem

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math"

	"github.com/covisit/covisit/compute/internal/neural"
)

// A written model is a header, its checksum, the arrays whose lengths the header gives, and a checksum of everything.
// Numbers are little-endian.

const (
	magic = "covisit nextitem"
	// formatVersion rises with any change to the form, or to what a feature means.
	formatVersion = 1

	// chunkLength is how many values are encoded at a time.
	chunkLength = 4096
)

var (
	errDamaged = errors.New("it is damaged")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

type signature struct {
	Magic   [len(magic)]byte
	Version uint32
}

type header struct {
	Profile profile
	Record  record

	Types, TypeBytes, Items, Links, Terms, Parameters, AddedItems, AddedTerms uint32

	Tables [3]struct{ Starts, Entries uint32 }
}

// tables returns the tables in the order in which they are written.
func (m *Model) tables() [3]*table { return [3]*table{&m.content.vectors, &m.warm, &m.cold} }

// encoder writes values until the first error.
type encoder struct {
	out      *bufio.Writer
	checksum hash.Hash32
	written  int64
	buffer   []byte
	err      error
}

func (e *encoder) bytes(data []byte) {
	if e.err == nil {
		e.checksum.Write(data)

		var n int
		n, e.err = e.out.Write(data)
		e.written += int64(n)
	}
}

// put writes values of a fixed size.
func put[T any](e *encoder, values ...T) {
	for ; len(values) > 0 && e.err == nil; values = values[min(len(values), chunkLength):] {
		e.buffer, e.err = binary.Append(e.buffer[:0], binary.LittleEndian, values[:min(len(values), chunkLength)])
		e.bytes(e.buffer)
	}
}

// putLinks is put without reflection, since links are most of a model.
func (e *encoder) putLinks(links []link) {
	e.buffer = e.buffer[:0]
	for _, l := range links {
		e.buffer = binary.LittleEndian.AppendUint32(e.buffer, uint32(l.Item))
		e.buffer = binary.LittleEndian.AppendUint32(e.buffer, math.Float32bits(l.Strength))
		e.buffer = append(e.buffer, l.Signals[:]...)
	}
	e.bytes(e.buffer)
}

// lengths returns the length of each row, and their sum.
func lengths[Row ~string | ~[]link | ~[]Term](rows []Row) (each []uint32, total uint32) {
	each = make([]uint32, len(rows))
	for i, row := range rows {
		each[i] = uint32(len(row))
		total += each[i]
	}

	return each, total
}

// WriteTo writes the model in the form that [Read] reads. The same model gives the same bytes.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	var parameters []float32
	if m.ranker != nil {
		parameters = m.ranker.Parameters()
	}
	typeLengths, typeBytes := lengths(m.types)
	linkLengths, links := lengths(m.links)
	addedLengths, addedTerms := lengths(m.added.terms)

	h := header{
		Profile: m.profile, Record: m.record, Types: uint32(len(m.types)), TypeBytes: typeBytes,
		Items: uint32(len(m.counts)), Links: links, Terms: uint32(len(m.content.ids)),
		Parameters: uint32(len(parameters)), AddedItems: uint32(len(m.added.terms)), AddedTerms: addedTerms,
	}
	for i, t := range m.tables() {
		h.Tables[i].Starts, h.Tables[i].Entries = uint32(len(t.starts)), uint32(len(t.entries))
	}

	e := &encoder{out: bufio.NewWriterSize(w, 1<<16), checksum: crc32.New(castagnoli)}
	put(e, signature{Magic: [len(magic)]byte([]byte(magic)), Version: formatVersion})
	put(e, h)
	put(e, e.checksum.Sum32())

	put(e, typeLengths...)
	for _, name := range m.types {
		e.bytes([]byte(name))
	}
	put(e, m.counts...)
	put(e, m.priors...)
	put(e, m.popular...)
	put(e, linkLengths...)
	for _, row := range m.links {
		e.putLinks(row)
	}

	put(e, m.content.ids...)
	put(e, m.content.rarities...)
	put(e, m.appeals...)
	for _, t := range m.tables() {
		put(e, t.starts...)
		put(e, t.entries...)
	}
	put(e, parameters...)
	put(e, addedLengths...)
	for _, terms := range m.added.terms {
		put(e, terms...)
	}
	put(e, e.checksum.Sum32())

	if e.err == nil {
		e.err = e.out.Flush()
	}
	if e.err != nil {
		return e.written - int64(e.out.Buffered()), fmt.Errorf("writing a model: %w", e.err)
	}

	return e.written, nil
}

// decoder reads values until the first error.
type decoder struct {
	in       io.Reader
	checksum hash.Hash32
	buffer   []byte
	err      error
}

// bytes returns the next n bytes, which are valid until the next call.
func (d *decoder) bytes(n int) []byte {
	if len(d.buffer) < n {
		d.buffer = make([]byte, n)
	}

	_, d.err = io.ReadFull(d.in, d.buffer[:n])
	if errors.Is(d.err, io.EOF) {
		d.err = io.ErrUnexpectedEOF
	}
	d.checksum.Write(d.buffer[:n])

	return d.buffer[:n]
}

// get reads n values of a fixed size. After an error they are zero.
func get[T any](d *decoder, n uint32) []T {
	values := make([]T, n)
	for rest := values; len(rest) > 0 && d.err == nil; rest = rest[min(len(rest), chunkLength):] {
		chunk := rest[:min(len(rest), chunkLength)]
		data := d.bytes(binary.Size(chunk))
		if d.err == nil {
			_, d.err = binary.Decode(data, binary.LittleEndian, chunk)
		}
	}

	return values
}

func (d *decoder) getLinks(n uint32) []link {
	links := make([]link, n)
	for rest := links; len(rest) > 0 && d.err == nil; rest = rest[min(len(rest), chunkLength):] {
		data := d.bytes(min(len(rest), chunkLength) * linkBytes)
		for i := range len(data) / linkBytes {
			one := data[i*linkBytes:]
			rest[i] = link{
				Item:     int32(binary.LittleEndian.Uint32(one)),
				Strength: math.Float32frombits(binary.LittleEndian.Uint32(one[4:])),
				Signals:  [signalCount]uint8(one[8:]),
			}
		}
	}

	return links
}

// require records that the input is damaged, unless ok or there is an earlier error.
func (d *decoder) require(ok bool) {
	if d.err == nil && !ok {
		d.err = errDamaged
	}
}

func (d *decoder) checkSum() {
	sum := d.checksum.Sum32()
	d.require(get[uint32](d, 1)[0] == sum)
}

// cut parts values into rows of the given lengths.
func cut[T any](d *decoder, lengths []uint32, values []T) [][]T {
	rows := make([][]T, len(lengths))
	for i, length := range lengths {
		d.require(int(length) <= len(values))
		if d.err != nil {
			return nil
		}
		rows[i], values = values[:length:length], values[length:]
	}
	d.require(len(values) == 0)

	return rows
}

// Read reads a model that [Model.WriteTo] wrote, and checks it. It calls reserve, which may be nil, as [Options.Reserve]
// is called: what is left reserved is the model's Bytes, or 0 after an error.
func Read(r io.Reader, reserve func(bytes int64) error) (*Model, error) {
	memory := ledger{reserve: reserve}
	d := &decoder{in: r, checksum: crc32.New(castagnoli)}

	m, err := d.model(&memory)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reading a model: %w", err), memory.set(0))
	}

	return m, nil
}

func (d *decoder) header() (header, error) {
	s := get[signature](d, 1)[0]
	d.require(string(s.Magic[:]) == magic)
	if d.err == nil && s.Version != formatVersion {
		return header{}, fmt.Errorf("it has version %d of the format, and this program reads version %d", s.Version, formatVersion)
	}

	h := get[header](d, 1)[0]
	d.checkSum()
	d.require(h.Types <= otherType && int(h.Items)+int(h.AddedItems) <= maxItems)
	d.require(int(h.Links) <= int(h.Items)*maxWidth)
	d.require(h.Parameters == 0 || int(h.Parameters) == neural.ParameterCount(featureCount))

	return h, d.err
}

// bytes returns the most memory that reading the model takes.
func (h *header) bytes() int {
	const addedTermBytes = 256 // with the maps that WithNewItems makes

	total := fixedBytes + 2*chunkLength*linkBytes + 2*int(h.TypeBytes) + int(h.Items)*(itemBytes+5) +
		int(h.Links)*linkBytes + int(h.Terms)*(12+appealBytes) + int(h.AddedItems)*4*sliceBytes + int(h.AddedTerms)*addedTermBytes
	for _, t := range h.Tables {
		total += 4*int(t.Starts) + 8*int(t.Entries)
	}

	return total
}

func (d *decoder) model(memory *ledger) (*Model, error) {
	h, err := d.header()
	if err != nil {
		return nil, err
	}
	if err := memory.set(h.bytes()); err != nil {
		return nil, err
	}

	m := &Model{profile: h.Profile, record: h.Record}
	for _, name := range cut(d, get[uint32](d, h.Types), get[byte](d, h.TypeBytes)) {
		m.types = append(m.types, string(name))
	}
	m.counts = get[int64](d, h.Items)
	m.priors = get[priors](d, h.Items)
	m.popular = get[key](d, h.Items)
	m.links = cut(d, get[uint32](d, h.Items), d.getLinks(h.Links))

	m.content.ids = get[uint64](d, h.Terms)
	m.content.rarities = get[float32](d, h.Terms)
	m.appeals = get[appeal](d, h.Terms)
	for i, t := range m.tables() {
		t.starts = get[int32](d, h.Tables[i].Starts)
		t.entries = get[entry](d, h.Tables[i].Entries)
	}
	if h.Parameters > 0 {
		m.ranker = neural.NewNetwork(featureCount, get[float32](d, h.Parameters))
	}
	added := cut(d, get[uint32](d, h.AddedItems), get[Term](d, h.AddedTerms))

	d.checkSum()
	d.require(d.err != nil || m.sound())
	if d.err != nil {
		return nil, d.err
	}
	m = m.WithNewItems(added)

	return m, memory.set(m.Bytes())
}
