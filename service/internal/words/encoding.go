package words

import (
	"encoding/gob"
	"hash"
	"hash/crc32"
	"io"
	"slices"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
)

// Tokenized texts are stored as a stream of gobs: a header, and then each array in chunks, since gob holds a whole value in
// memory as it reads or writes it. The header and the last array are each followed by a checksum of all that came before.
//
// Stored tokens can always be made again from the texts, so those that are damaged or of another format are passed over.

// encodingFormat must rise with any change to what follows the header.
const encodingFormat = 2

type header struct {
	Format      int
	Fingerprint string
	// These are the lengths of the arrays.
	Texts, Spellings, Separators, Tokens, Following int
	// Bytes is the memory that it takes to decode them.
	Bytes int64
}

const (
	// A chunk ends once it has this many bytes in memory.
	chunkBytes = 256 << 10
	// chunkCopies is how many times its size it takes to encode a chunk, in a buffer that grows, or to decode one.
	chunkCopies = 3
)

// codingBytes returns the memory that encoding or decoding t takes beside t itself.
func (t *tokenized) codingBytes() int64 {
	longest := 0
	for _, text := range t.texts {
		longest = max(longest, text.bytes())
	}
	for _, texts := range [][]string{t.stream.Spellings, t.stream.Separators} {
		for _, text := range texts {
			longest = max(longest, len(text))
		}
	}

	return chunkCopies * min(int64(chunkBytes+longest), t.bytes())
}

func (t *tokenized) encode(w io.Writer) error {
	s := t.stream
	e := newChunkEncoder(w)

	encodeValue(e, header{
		Format:      encodingFormat,
		Fingerprint: t.fingerprint,
		Texts:       len(t.texts),
		Spellings:   len(s.Spellings),
		Separators:  len(s.Separators),
		Tokens:      len(s.Tokens),
		Following:   len(s.Following),
		Bytes:       t.bytes() + t.codingBytes(),
	})
	e.encodeChecksum()

	stringBytes := func(text string) int { return 16 + len(text) }

	encodeUneven(e, t.texts, tokenizedText.bytes)
	encodeEven(e, s.Texts, 24)
	encodeUneven(e, s.Spellings, stringBytes)
	encodeUneven(e, s.Separators, stringBytes)
	encodeEven(e, s.Tokens, 4)
	encodeEven(e, s.Following, 1)
	e.encodeChecksum()

	return e.err
}

// A chunkEncoder does nothing more once it has an error.
type chunkEncoder struct {
	encoder  *gob.Encoder
	checksum hash.Hash32
	err      error
}

func newChunkEncoder(w io.Writer) *chunkEncoder {
	checksum := crc32.NewIEEE()

	return &chunkEncoder{encoder: gob.NewEncoder(io.MultiWriter(w, checksum)), checksum: checksum}
}

func encodeValue[T any](e *chunkEncoder, value T) {
	if e.err == nil {
		e.err = e.encoder.Encode(value)
	}
}

func (e *chunkEncoder) encodeChecksum() { encodeValue(e, e.checksum.Sum32()) }

// encodeEven writes an array whose values all have one size.
func encodeEven[T any](e *chunkEncoder, values []T, valueBytes int) {
	for chunk := range slices.Chunk(values, chunkBytes/valueBytes) {
		encodeValue(e, chunk)
	}
}

// encodeUneven writes an array whose values differ in size.
func encodeUneven[T any](e *chunkEncoder, values []T, bytesOf func(T) int) {
	start, size := 0, 0
	for i := 0; i < len(values) && e.err == nil; i++ {
		size += bytesOf(values[i])
		if size >= chunkBytes || i == len(values)-1 {
			encodeValue(e, values[start:i+1])
			start, size = i+1, 0
		}
	}
}

// decodeTokenized reads what encode wrote. It returns nil if that is nothing, is damaged or is of another format. The memory
// of the result stays reserved.
func decodeTokenized(r io.Reader, reserve usage.Reserve) (*tokenized, error) {
	d := newChunkDecoder(r)

	// The header is checked by itself, since its lengths are about to be allocated.
	var h header
	decodeValue(d, &h)
	d.verifyChecksum()
	if d.hasFailed || h.Format != encodingFormat {
		return nil, d.source.err
	}

	memory := reserve.NewMeter()
	if err := memory.Set(h.Bytes); err != nil {
		return nil, err
	}

	t := &tokenized{fingerprint: h.Fingerprint, stream: &tokenize.Stream{}}
	t.texts = decodeArray[tokenizedText](d, h.Texts)
	t.stream.Texts = decodeArray[tokenize.Text](d, h.Texts)
	t.stream.Spellings = decodeArray[string](d, h.Spellings)
	t.stream.Separators = decodeArray[string](d, h.Separators)
	t.stream.Tokens = decodeArray[tokenize.Token](d, h.Tokens)
	t.stream.Following = decodeArray[byte](d, h.Following)
	d.verifyChecksum()

	if d.hasFailed {
		memory.Release()
		return nil, d.source.err
	}
	memory.Lower(t.bytes())

	return t, nil
}

// A chunkDecoder does nothing more once it has failed. Unless its source has an error, the bytes were at fault.
type chunkDecoder struct {
	source    *checksumReader
	decoder   *gob.Decoder
	hasFailed bool
}

func newChunkDecoder(r io.Reader) *chunkDecoder {
	source := &checksumReader{from: r, checksum: crc32.NewIEEE()}

	return &chunkDecoder{source: source, decoder: gob.NewDecoder(source)}
}

func decodeValue[T any](d *chunkDecoder, into *T) {
	if !d.hasFailed {
		d.hasFailed = d.decoder.Decode(into) != nil
	}
}

func (d *chunkDecoder) verifyChecksum() {
	computed := d.source.checksum.Sum32()

	var stored uint32
	decodeValue(d, &stored)

	if stored != computed {
		d.hasFailed = true
	}
}

func decodeArray[T any](d *chunkDecoder, length int) []T {
	values := make([]T, 0, length)

	for len(values) < length && !d.hasFailed {
		// gob decodes into the room that it is given, so that append finds the values in their place already.
		chunk := values[len(values):]
		decodeValue(d, &chunk)
		values = append(values, chunk...)
	}

	return values
}

// A checksumReader sums what is read through it.
type checksumReader struct {
	from     io.Reader
	checksum hash.Hash32
	// err is why from could not be read. Its end is no error.
	err error
}

func (r *checksumReader) Read(into []byte) (int, error) {
	n, err := r.from.Read(into)
	r.checksum.Write(into[:n])

	if err != nil && err != io.EOF {
		r.err = err
	}

	return n, err
}

// ReadByte keeps gob from adding a buffer, which would read ahead and so sum more than has been decoded.
func (r *checksumReader) ReadByte() (byte, error) {
	var one [1]byte
	_, err := io.ReadFull(r, one[:])

	return one[0], err
}
