package words

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
)

// Tokenized texts are stored as a stream of gobs: a header, and then each array in chunks, since gob holds a whole value in
// memory as it reads or writes it.

// encodingFormat must rise with any change to what follows the header. Stored tokens can always be made again from the
// texts, so those of another format are simply passed over.
const encodingFormat = 1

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
	e := chunkEncoder{encoder: gob.NewEncoder(w)}

	e.err = e.encoder.Encode(header{
		Format:      encodingFormat,
		Fingerprint: t.fingerprint,
		Texts:       len(t.texts),
		Spellings:   len(s.Spellings),
		Separators:  len(s.Separators),
		Tokens:      len(s.Tokens),
		Following:   len(s.Following),
		Bytes:       t.bytes() + t.codingBytes(),
	})

	stringBytes := func(text string) int { return 16 + len(text) }

	encodeUneven(&e, t.texts, tokenizedText.bytes)
	encodeEven(&e, s.Texts, 24)
	encodeUneven(&e, s.Spellings, stringBytes)
	encodeUneven(&e, s.Separators, stringBytes)
	encodeEven(&e, s.Tokens, 4)
	encodeEven(&e, s.Following, 1)

	return e.err
}

// A chunkEncoder does nothing more once it has an error.
type chunkEncoder struct {
	encoder *gob.Encoder
	err     error
}

// encodeEven writes an array whose values all have one size.
func encodeEven[T any](e *chunkEncoder, values []T, valueBytes int) {
	for chunk := range slices.Chunk(values, chunkBytes/valueBytes) {
		if e.err == nil {
			e.err = e.encoder.Encode(chunk)
		}
	}
}

// encodeUneven writes an array whose values differ in size.
func encodeUneven[T any](e *chunkEncoder, values []T, bytesOf func(T) int) {
	start, size := 0, 0
	for i := 0; i < len(values) && e.err == nil; i++ {
		size += bytesOf(values[i])
		if size >= chunkBytes || i == len(values)-1 {
			e.err = e.encoder.Encode(values[start : i+1])
			start, size = i+1, 0
		}
	}
}

// decodeTokenized reads what encode wrote. It returns nil if that is nothing, or is of another format. The memory of the
// result stays reserved.
func decodeTokenized(r io.Reader, reserve usage.Reserve) (t *tokenized, err error) {
	d := chunkDecoder{decoder: gob.NewDecoder(r)}

	var h header
	if err := d.decoder.Decode(&h); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("decode the header: %w", err)
	}
	if h.Format != encodingFormat {
		return t, nil
	}

	memory := reserve.NewMeter()
	if err := memory.Set(h.Bytes); err != nil {
		return nil, err
	}

	t = &tokenized{fingerprint: h.Fingerprint, stream: &tokenize.Stream{}}
	t.texts = decodeArray[tokenizedText](&d, h.Texts)
	t.stream.Texts = decodeArray[tokenize.Text](&d, h.Texts)
	t.stream.Spellings = decodeArray[string](&d, h.Spellings)
	t.stream.Separators = decodeArray[string](&d, h.Separators)
	t.stream.Tokens = decodeArray[tokenize.Token](&d, h.Tokens)
	t.stream.Following = decodeArray[byte](&d, h.Following)

	if d.err != nil {
		return nil, fmt.Errorf("decode the tokens: %w", d.err)
	}
	memory.Lower(t.bytes())

	return t, nil
}

// A chunkDecoder does nothing more once it has an error.
type chunkDecoder struct {
	decoder *gob.Decoder
	err     error
}

func decodeArray[T any](d *chunkDecoder, length int) []T {
	values := make([]T, 0, length)

	for len(values) < length && d.err == nil {
		// gob decodes into the room that it is given, so that append finds the values in their place already.
		chunk := values[len(values):]
		d.err = d.decoder.Decode(&chunk)
		values = append(values, chunk...)
	}

	return values
}
