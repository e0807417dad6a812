package format

import (
	"bytes"
	"errors"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/pierrec/lz4/v4"
)

var errPageOutgrowsHeader = errors.New("a page is larger than its header says")

// A boundedCodec decompresses a page into the buffer that the library has made for the size in the page's header. The
// library's own codecs grow that buffer without limit, so a false header would get past checkPages.
type boundedCodec struct {
	compress.Codec
	decode func(dst, src []byte) ([]byte, error)
}

func (c boundedCodec) Decode(dst, src []byte) ([]byte, error) { return c.decode(dst[:cap(dst)], src) }

// newBoundedCodecs returns the codecs for one file.
func newBoundedCodecs(rs *readState) ([]compress.Codec, error) {
	zstdDecoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return nil, err
	}
	rs.closeLater(zstdDecoder.IOReadCloser())

	var gzipReader gzip.Reader
	decodeGzip := func(dst, src []byte) ([]byte, error) {
		if err := gzipReader.Reset(bytes.NewReader(src)); err != nil {
			return nil, err
		}
		return readInto(dst, &gzipReader)
	}

	return []compress.Codec{
		boundedCodec{&parquet.Snappy, decodeSnappy},
		boundedCodec{&parquet.Gzip, decodeGzip},
		boundedCodec{&parquet.Brotli, decodeBrotli},
		boundedCodec{&parquet.Lz4Raw, decodeLZ4},
		boundedCodec{&parquet.Zstd, func(dst, src []byte) ([]byte, error) { return zstdDecoder.DecodeAll(src, dst[:0]) }},
	}, nil
}

func decodeSnappy(dst, src []byte) ([]byte, error) {
	size, err := snappy.DecodedLen(src)
	if err != nil {
		return nil, err
	}
	if size > len(dst) {
		return nil, errPageOutgrowsHeader
	}
	return snappy.Decode(dst, src)
}

func decodeBrotli(dst, src []byte) ([]byte, error) {
	return readInto(dst, brotli.NewReader(bytes.NewReader(src)))
}

func decodeLZ4(dst, src []byte) ([]byte, error) {
	size, err := lz4.UncompressBlock(src, dst)
	if err != nil {
		return nil, err
	}
	return dst[:size], nil
}

// readInto reads r to its end, which must come within len(dst) bytes.
func readInto(dst []byte, r io.Reader) ([]byte, error) {
	size := 0
	for size < len(dst) {
		n, err := r.Read(dst[size:])
		size += n
		if err != nil {
			return dst[:size], ignoreEOF(err)
		}
	}

	if _, err := io.ReadFull(r, make([]byte, 1)); err != nil {
		return dst, ignoreEOF(err)
	}
	return nil, errPageOutgrowsHeader
}
