package format

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// maxCompressions allows for a compressed file that was compressed again for the transfer.
	maxCompressions = 2
	// maxZstdWindow is the largest window that the zstd program itself decompresses without being told to.
	maxZstdWindow = 128 << 20
	// smallZstdWindow is the largest window that the zstd program uses without --ultra or --long.
	smallZstdWindow = 8 << 20
	// headBytes is enough to hold a small upload whole, which then needs no further buffers.
	headBytes = 16 << 10
)

// A body is a file's bytes with its compression undone.
type body struct {
	io.Reader
	head         []byte   // the first bytes, for detecting the format; the Reader still yields them
	headIsAll    bool     // the file ends within the head
	compressions []string // those that were undone, outermost first
}

// decompress undoes the compressions that the content shows, and checks that they agree with Content-Encoding.
func decompress(r io.Reader, rs *readState) (body, error) {
	declared, err := parseContentEncoding(rs.ContentEncoding)
	if err != nil {
		return body{}, err
	}

	var b body
	for depth := 0; ; depth++ {
		if err := b.readHead(checkedReader{r: r, rs: rs}); err != nil {
			return body{}, err
		}

		name := detectCompression(b.head)
		switch {
		case len(b.head) > 0 && depth < len(declared) && declared[depth] != name:
			return body{}, unusable("content_mismatch", 0,
				"the Content-Encoding says %s, but the body is not compressed with it; "+
					"correct the header or leave it out", declared[depth])
		case name == "":
			return b, nil
		case depth == maxCompressions:
			return body{}, unusable("unsupported_format", 0,
				"the file is compressed more than %d times over; compress it once", maxCompressions)
		}

		r, err = newDecompressor(name, b, rs)
		if err != nil {
			return body{}, err
		}
		b.compressions = append(b.compressions, name)
	}
}

// workingBytes returns about how much memory it takes to read a body whose lines are short: for the buffers, and for the
// sample of rows that decides the layout.
func (b *body) workingBytes() int64 {
	const bytesPerSampleByte = 16

	if b.headIsAll {
		return headBytes + bytesPerSampleByte*int64(len(b.head))
	}
	return bytesPerSampleByte * sampleBytes
}

// readHead makes r the body's content, and reads its head.
func (b *body) readHead(r io.Reader) error {
	buffered := lineReader{r: r, buffer: make([]byte, 0, 512)}
	head, err := buffered.peek(headBytes)
	if err != nil {
		return err
	}

	b.head = head
	b.headIsAll = buffered.atEOF
	b.Reader = bytes.NewReader(head)
	if !b.headIsAll {
		b.Reader = io.MultiReader(b.Reader, r)
	}
	return nil
}

// parseContentEncoding returns the header's compressions, outermost first.
func parseContentEncoding(header string) ([]string, error) {
	var names []string
	for name := range strings.SplitSeq(strings.ToLower(header), ",") {
		name = strings.TrimPrefix(strings.TrimSpace(name), "x-")
		switch name {
		case "", "identity", "utf-8", "utf8": // Some clients mistake the header for a charset.
		case "gzip", "zstd":
			names = append(names, name)
		default:
			return nil, badOption("unsupported_encoding",
				"Content-Encoding %s is not supported; send the file plain, or compressed with gzip or zstd", quote(name))
		}
	}

	slices.Reverse(names) // The header lists them in the order in which they were applied.
	return names, nil
}

// detectCompression returns "gzip", "zstd" or "", by a file's magic number.
func detectCompression(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return "gzip"
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return "zstd"
	case len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18":
		return "zstd" // This is a skippable frame, with which pzstd starts its files.
	default:
		return ""
	}
}

// A decompressor undoes one compression, up to a limit on the size of the result.
type decompressor struct {
	name        string // gzip or zstd
	input       errorRecorder
	decoder     io.Reader
	size, limit int64
	mayBeCut    bool // as readState.acceptsCutStream
}

func newDecompressor(name string, compressed body, rs *readState) (*decompressor, error) {
	d := &decompressor{name: name, input: errorRecorder{r: compressed.Reader}, limit: rs.Limits.ExpandedBytes}
	d.mayBeCut = rs.acceptsCutStream

	if name == "gzip" {
		const decoderBytes = 128 << 10
		if err := rs.reserve(decoderBytes); err != nil {
			return nil, err
		}

		decoder, err := gzip.NewReader(&d.input)
		if err != nil {
			return nil, d.explain(err)
		}
		d.decoder = decoder
		return d, nil
	}

	d.input.r = newZstdInput(compressed.Reader, rs)
	decoder, err := zstd.NewReader(&d.input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, d.explain(err)
	}
	rs.closeLater(decoder.IOReadCloser())
	d.decoder = decoder
	return d, nil
}

func (d *decompressor) Read(p []byte) (int, error) {
	n, err := d.decoder.Read(p)
	d.size += int64(n)

	switch {
	case d.size > d.limit:
		return 0, expandsTooFar(d.limit)
	case d.mayBeCut && d.size > 0 && d.input.err == nil && errors.Is(err, io.ErrUnexpectedEOF):
		return n, io.EOF
	case ignoreEOF(err) != nil:
		return 0, d.explain(err)
	case err != nil && d.input.err != nil: // The decoder took a failure of its input for the end.
		return 0, d.input.err
	default:
		return n, err
	}
}

// explain turns the decoder's error into the one that the caller should see.
func (d *decompressor) explain(err error) error {
	switch {
	case d.input.err != nil:
		return d.input.err
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return zstdWindowTooLarge()
	default:
		return unusable("invalid_compression", 0, "the %s stream is cut short or damaged (%v); "+
			"compress the file again, and send it with curl --data-binary", d.name, err)
	}
}

// An errorRecorder remembers its reader's failure, so that a lost connection is not blamed on a damaged file.
type errorRecorder struct {
	r   io.Reader
	err error
}

func (e *errorRecorder) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	if ignoreEOF(err) != nil {
		e.err = err
	}
	return n, err
}
