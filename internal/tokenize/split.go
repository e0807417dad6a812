package tokenize

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/usage"
)

// Split tokenizes the texts that each passes to add, one call at a time. A text must be valid UTF-8, and is not kept
// after add returns.
func Split(ctx context.Context, o Options, each func(add func(text []byte) error) error) (*Stream, error) {
	return split(ctx, o, limits{workers: runtime.GOMAXPROCS(0), batchBytes: 64 << 10, tokens: math.MaxInt32}, each)
}

// limits are the sizes that tests vary.
type limits struct {
	workers    int
	batchBytes int // a batch goes past this as far as the next place to cut
	tokens     int64
}

// split is [Split] with given limits. The calling goroutine copies the texts into batches, workers scan those, and
// joinBatches joins their tokens.
func split(ctx context.Context, o Options, l limits, each func(add func(text []byte) error) error) (*Stream, error) {
	if err := o.check(); err != nil {
		return nil, err
	}

	group, groupCtx := errgroup.WithContext(ctx)
	batches := newBatcher(o, l)

	scanners := make([]*scanner, l.workers)
	var totalTokens atomic.Int64
	for i := range scanners {
		scanners[i] = newScanner(groupCtx, o)
		group.Go(func() error {
			defer scanners[i].dropBuffers()

			for b := range batches.queue {
				if err := groupCtx.Err(); err != nil {
					return err
				}
				if err := scanners[i].scanBatch(b); err != nil {
					return err
				}
				batches.recycle(b)

				total := totalTokens.Add(int64(len(b.tokens)))
				if total > l.tokens {
					return tooManyTokens(l.tokens)
				}
			}
			return nil
		})
	}

	// A worker's error comes first, since it cancels the batcher, which then only reports that it was cancelled.
	batchErr := batches.run(groupCtx, each)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if batchErr != nil {
		return nil, batchErr
	}
	batches.buffersMemory.Release()

	return joinBatches(ctx, o.Reserve, scanners, batches.sent)
}

// joinBatches makes one stream of all batches, each of which is in the numbers of its own scanner.
func joinBatches(ctx context.Context, reserve usage.Reserve, scanners []*scanner, batches []*batch) (*Stream, error) {
	var size streamSize
	for _, b := range batches {
		size.tokens += len(b.tokens)
		size.following += len(b.following)
		size.texts += len(b.pieceEnds) - 1
	}

	j, err := newJoiner(ctx, size, reserve)
	if err != nil {
		return nil, err
	}

	sources := map[*scanner]*source{}
	for _, s := range scanners {
		sources[s] = j.newSource(s.spellings.finish(), s.separators.finish())
	}

	for _, b := range batches {
		var start pieceEnd
		for i, end := range b.pieceEnds {
			j.addPiece(sources[b.scanner], piece{
				lead:      end.lead,
				tokens:    b.tokens[start.tokens:end.tokens],
				following: b.following[start.following:end.following],
				endsScope: end.endsScope,
				endsText:  i < len(b.pieceEnds)-1,
			})
			start = end
		}
	}

	for _, s := range scanners {
		s.batchesMemory.Release()
		s.spellings.memory.Release()
		s.separators.memory.Release()
	}

	return j.finish()
}

// A batch is the work that a worker takes at once: some short texts, or a piece of a long one.
type batch struct {
	text     []byte
	textEnds []int // the offsets at which a text ends; what follows the last of them goes on in the next batch
	// longTextMemory is that of a text which could not be cut, and so is far longer than a batch should be.
	longTextMemory usage.Meter

	// These are set by the worker, in its own numbers. The last piece is what follows the last text's end.
	scanner   *scanner
	tokens    []Token
	following []byte
	pieceEnds []pieceEnd
}

// A pieceEnd is where a piece ends in its batch's tokens and following, with the rest that a piece has.
type pieceEnd struct {
	tokens, following int
	lead              int32
	endsScope         bool
}

const pieceEndBytes = 24

// A batcher copies texts into batches for the workers. Its queue bounds how much text is held at once.
type batcher struct {
	options    Options
	batchBytes int

	queue       chan *batch
	freeBuffers chan []byte // for text, from the batches that are scanned
	current     *batch      // the one being filled
	sent        []*batch    // in the order of the texts

	buffersMemory usage.Meter
}

func newBatcher(o Options, l limits) *batcher {
	queueSize := 4 * l.workers
	return &batcher{
		options:       o,
		batchBytes:    l.batchBytes,
		queue:         make(chan *batch, queueSize),
		freeBuffers:   make(chan []byte, queueSize+l.workers), // one for each batch that is queued or being scanned
		current:       new(batch),
		buffersMemory: o.Reserve.NewMeter(),
	}
}

// run queues all the texts, and then closes the queue.
func (b *batcher) run(ctx context.Context, each func(add func(text []byte) error) error) error {
	defer close(b.queue)

	if err := each(func(text []byte) error { return b.add(ctx, text) }); err != nil {
		return err
	}
	return b.send(ctx)
}

// add copies a text into the current batch, and into as many more as it takes.
func (b *batcher) add(ctx context.Context, text []byte) error {
	stop := stopper{ctx: ctx}
	for hasEnded := false; !hasEnded; {
		current := b.current
		cut := b.options.nextCut(text, b.batchBytes-len(current.text), &stop)
		if stop.err != nil {
			return stop.err
		}
		if err := b.reserve(len(current.text) + cut); err != nil {
			return err
		}

		current.text = append(current.text, text[:cut]...)
		text = text[cut:]
		hasEnded = len(text) == 0
		if hasEnded {
			current.textEnds = append(current.textEnds, len(current.text))
		}

		if len(current.text) >= b.batchBytes || len(current.textEnds) >= b.batchBytes {
			if err := b.send(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// reserve is called before the current batch's text grows to that size.
func (b *batcher) reserve(size int) error {
	usualBytes := 2 * b.batchBytes

	if cap(b.current.text) == 0 {
		if err := b.buffersMemory.Add(int64(usualBytes)); err != nil {
			return err
		}
		b.current.text = make([]byte, 0, usualBytes)
	}
	if size <= usualBytes {
		return nil
	}

	b.current.longTextMemory = b.options.Reserve.NewMeter()
	return b.current.longTextMemory.Set(int64(size))
}

// send queues the current batch, and starts another.
func (b *batcher) send(ctx context.Context) error {
	select {
	case b.queue <- b.current:
	case <-ctx.Done():
		return ctx.Err()
	}
	b.sent = append(b.sent, b.current)

	// The next batch reuses the buffer of a scanned one, if one is free.
	b.current = new(batch)
	select {
	case b.current.text = <-b.freeBuffers:
	default:
	}
	return ctx.Err()
}

// recycle takes the text from a batch that has been scanned, to reuse its buffer. Workers may call it at any time.
func (b *batcher) recycle(scanned *batch) {
	buffer := scanned.text[:0]
	if len(scanned.text) > 2*b.batchBytes {
		buffer = make([]byte, 0, b.batchBytes)
	}

	select {
	case b.freeBuffers <- buffer:
	default:
	}
	scanned.longTextMemory.Release()
	scanned.text = nil
	scanned.textEnds = nil
}
