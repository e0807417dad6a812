package format

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A zstdFrames passes a zstd stream on unchanged, but announces each frame's window before the decoder can see the
// frame. The decoder allocates the whole window that a frame asks for, however little the frame holds, and has no hook
// for that. So this follows the sizes of frames and blocks (RFC 8878, section 3.1).
type zstdFrames struct {
	input *bufio.Reader
	// announce may refuse a window, with an error.
	announce func(windowBytes uint64) error

	left        int64 // bytes until the next header, of a frame or of a block
	inFrame     bool  // that header is a block's
	hasChecksum bool  // of the current frame
}

func (z *zstdFrames) Read(p []byte) (int, error) {
	if z.left == 0 {
		if err := z.peekHeader(); err != nil {
			return 0, err
		}
	}

	n, err := z.input.Read(p[:min(int64(len(p)), z.left)])
	z.left -= int64(n)
	return n, err
}

// peekHeader sets left from the header that comes next. One that is cut short or damaged is left for the decoder to
// refuse.
func (z *zstdFrames) peekHeader() error {
	const enoughBytes = 32 // for the longest frame header, and the block header after it

	header, err := z.input.Peek(enoughBytes)
	if len(header) == 0 || ignoreEOF(err) != nil {
		return err
	}

	z.left = int64(len(header))
	if z.inFrame {
		z.startBlock(header)
		return nil
	}
	return z.startFrame(header)
}

func (z *zstdFrames) startFrame(header []byte) error {
	var h zstd.Header
	if isValid := h.Decode(header) == nil; !isValid {
		return nil
	}

	z.left = int64(h.HeaderSize) + int64(h.SkippableSize)
	if h.Skippable {
		return nil
	}

	z.inFrame = true
	z.hasChecksum = h.HasCheckSum
	if h.SingleSegment {
		return z.announce(h.FrameContentSize)
	}
	return z.announce(h.WindowSize)
}

func (z *zstdFrames) startBlock(header []byte) {
	const headerBytes, checksumBytes, runLengthBlock = 3, 4, 1

	if len(header) < headerBytes {
		return
	}

	fields := int64(header[0]) | int64(header[1])<<8 | int64(header[2])<<16
	isLast, blockType, size := fields&1 == 1, fields>>1&3, fields>>3
	if blockType == runLengthBlock { // Its size is that of the one byte repeated.
		size = 1
	}

	z.left = headerBytes + size
	if isLast {
		z.inFrame = false
		if z.hasChecksum {
			z.left += checksumBytes
		}
	}
}

// newZstdInput returns the input for a zstd decoder. It reserves the decoder's memory, frame by frame.
func newZstdInput(compressed io.Reader, rs *readState) io.Reader {
	const decoderBytes = 768 << 10 // for blocks and tables, beside the window

	memory := rs.newMeter()
	announce := func(windowBytes uint64) error {
		if windowBytes > maxZstdWindow {
			return zstdWindowTooLarge()
		}
		if windowBytes > smallZstdWindow {
			if err := rs.markLarge(); err != nil {
				return err
			}
		}
		return memory.Raise(decoderBytes + int64(windowBytes))
	}

	return &zstdFrames{input: bufio.NewReader(compressed), announce: announce}
}

func zstdWindowTooLarge() error {
	return tooLarge("window_too_large", 0,
		"the zstd stream needs a window of more than %d bytes; compress it without --long", maxZstdWindow)
}
