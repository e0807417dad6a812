package nextitem

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/checksummed"
	"github.com/covisit/covisit/internal/nextitem/internal/neural"
	"github.com/covisit/covisit/internal/usage"
)

// A written model is a header, its checksum, the arrays whose lengths the header gives, and a checksum of everything.
// Numbers are little-endian.

const (
	magic = "covisit nextitem"
	// formatVersion rises with any change to the form, or to what a feature means.
	formatVersion = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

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

	out := checksummed.NewWriter(w, castagnoli)
	checksummed.Put(out, signature{Magic: [len(magic)]byte([]byte(magic)), Version: formatVersion})
	checksummed.Put(out, h)
	out.PutChecksum()

	checksummed.Put(out, typeLengths...)
	for _, name := range m.types {
		out.Bytes([]byte(name))
	}
	checksummed.Put(out, m.counts...)
	checksummed.Put(out, m.priors...)
	checksummed.Put(out, m.popular...)
	checksummed.Put(out, linkLengths...)
	putLinks(out, m.links)

	checksummed.Put(out, m.content.ids...)
	checksummed.Put(out, m.content.rarities...)
	checksummed.Put(out, m.appeals...)
	for _, t := range m.tables() {
		checksummed.Put(out, t.starts...)
		checksummed.Put(out, t.entries...)
	}
	checksummed.Put(out, parameters...)
	checksummed.Put(out, addedLengths...)
	for _, terms := range m.added.terms {
		checksummed.Put(out, terms...)
	}
	out.PutChecksum()

	written, err := out.Finish()
	if err != nil {
		return written, fmt.Errorf("writing a model: %w", err)
	}

	return written, nil
}

// putLinks writes links without reflection, since they are most of a model.
func putLinks(out *checksummed.Writer, rows [][]link) {
	var buffer []byte

	for _, row := range rows {
		buffer = buffer[:0]
		for _, l := range row {
			buffer = binary.LittleEndian.AppendUint32(buffer, uint32(l.Item))
			buffer = binary.LittleEndian.AppendUint32(buffer, math.Float32bits(l.Strength))
			buffer = append(buffer, l.Signals[:]...)
		}

		out.Bytes(buffer)
	}
}

// getLinks reads what putLinks wrote, as one row. After an error the links are zero.
func getLinks(in *checksummed.Reader, n uint32) []link {
	links := make([]link, n)

	for chunk := range slices.Chunk(links, checksummed.ChunkLength) {
		data := in.Bytes(len(chunk) * linkBytes)
		for i := range len(data) / linkBytes {
			one := data[i*linkBytes:]
			chunk[i] = link{
				Item:     int32(binary.LittleEndian.Uint32(one)),
				Strength: math.Float32frombits(binary.LittleEndian.Uint32(one[4:])),
				Signals:  [signalCount]uint8(one[8:]),
			}
		}
	}

	return links
}

// cut parts values into rows of the given lengths.
func cut[T any](in *checksummed.Reader, lengths []uint32, values []T) [][]T {
	rows := make([][]T, len(lengths))
	for i, length := range lengths {
		in.Require(int(length) <= len(values))
		if in.Err() != nil {
			return nil
		}
		rows[i], values = values[:length:length], values[length:]
	}
	in.Require(len(values) == 0)

	return rows
}

// Read reads a model that [Model.WriteTo] wrote, and checks it. It calls reserve, which may be nil, as [Options.Reserve]
// is called: what is left reserved is the model's Bytes, or 0 after an error.
func Read(r io.Reader, reserve usage.Reserve) (*Model, error) {
	memory := reserve.NewMeter()

	m, err := readModel(checksummed.NewReader(r, castagnoli), &memory)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reading a model: %w", err), memory.Set(0))
	}

	return m, nil
}

func readHeader(in *checksummed.Reader) (header, error) {
	s := checksummed.Get[signature](in, 1)[0]
	in.Require(string(s.Magic[:]) == magic)
	if in.Err() == nil && s.Version != formatVersion {
		return header{}, fmt.Errorf("it has version %d of the format, and this program reads version %d", s.Version, formatVersion)
	}

	h := checksummed.Get[header](in, 1)[0]
	in.VerifyChecksum()
	in.Require(h.Types <= otherType && int(h.Items)+int(h.AddedItems) <= maxItems)
	in.Require(int(h.Links) <= int(h.Items)*maxWidth)
	in.Require(h.Parameters == 0 || int(h.Parameters) == neural.ParameterCount(featureCount))

	return h, in.Err()
}

// bytes returns the most memory that reading the model takes.
func (h *header) bytes() int {
	const addedTermBytes = 256 // with the maps that WithNewItems makes

	total := fixedBytes + 2*checksummed.ChunkLength*linkBytes + 2*int(h.TypeBytes) + int(h.Items)*(itemBytes+5) +
		int(h.Links)*linkBytes + int(h.Terms)*(12+appealBytes) + int(h.AddedItems)*4*sliceBytes + int(h.AddedTerms)*addedTermBytes
	for _, t := range h.Tables {
		total += 4*int(t.Starts) + 8*int(t.Entries)
	}

	return total
}

func readModel(in *checksummed.Reader, memory *usage.Meter) (*Model, error) {
	h, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	if err := memory.Set(int64(h.bytes())); err != nil {
		return nil, err
	}

	m := &Model{profile: h.Profile, record: h.Record}
	for _, name := range cut(in, checksummed.Get[uint32](in, h.Types), checksummed.Get[byte](in, h.TypeBytes)) {
		m.types = append(m.types, string(name))
	}
	m.counts = checksummed.Get[int64](in, h.Items)
	m.priors = checksummed.Get[priors](in, h.Items)
	m.popular = checksummed.Get[key](in, h.Items)
	m.links = cut(in, checksummed.Get[uint32](in, h.Items), getLinks(in, h.Links))

	m.content.ids = checksummed.Get[uint64](in, h.Terms)
	m.content.rarities = checksummed.Get[float32](in, h.Terms)
	m.appeals = checksummed.Get[appeal](in, h.Terms)
	for i, t := range m.tables() {
		t.starts = checksummed.Get[int32](in, h.Tables[i].Starts)
		t.entries = checksummed.Get[entry](in, h.Tables[i].Entries)
	}
	if h.Parameters > 0 {
		m.ranker = neural.NewNetwork(featureCount, checksummed.Get[float32](in, h.Parameters))
	}
	added := cut(in, checksummed.Get[uint32](in, h.AddedItems), checksummed.Get[Term](in, h.AddedTerms))

	in.VerifyChecksum()
	in.Require(in.Err() != nil || m.sound())
	if in.Err() != nil {
		return nil, in.Err()
	}
	m = m.WithNewItems(added)

	return m, memory.Set(int64(m.Bytes()))
}
