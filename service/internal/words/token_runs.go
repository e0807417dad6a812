package words

import (
	"context"
	"fmt"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

const (
	// tokenBatchBytes is how much text is gathered before it is tokenized.
	tokenBatchBytes = 1 << 20
	// maxUncutBytes bounds a stretch of text that offers no place to cut it.
	maxUncutBytes = 8 << 20
	// runTokens is the most new tokens in a run, so that one long scope spreads over many of the cluster's tasks.
	runTokens = 1024
)

// A runWriter turns texts of any length into runs of tokens, and holds only one batch of text at a time.
//
// A run is a scope, such as a line or a sentence, or a piece of a long one. A piece begins by repeating the last
// window's worth of tokens of the piece before, so that the cluster sees the pairs that span the two.
type runWriter struct {
	options    tokenize.Options
	cuts       tokenize.StreamCuts
	window     int
	batchBytes int
	runTokens  int
	emit       func(store.TokenRun) error

	// text is the batch. It holds the whole texts that end at the offsets in ends, and then the start of the next.
	text []byte
	ends []int
	// run holds the tokens that have not been emitted yet.
	run store.TokenRun
}

func newRunWriter(current settings.Texts, emit func(store.TokenRun) error) *runWriter {
	options := tokenizerOptions(current)

	return &runWriter{
		options:    options,
		cuts:       tokenize.NewStreamCuts(options),
		window:     current.Window,
		batchBytes: tokenBatchBytes,
		runTokens:  runTokens,
		emit:       emit,
	}
}

// write takes the next part of a text, and whether that is its last.
func (w *runWriter) write(ctx context.Context, part []byte, last bool) error {
	partStart := len(w.text)

	w.text = append(w.text, part...)
	if last {
		w.ends = append(w.ends, len(w.text))
	}

	// Many tiny texts fill a batch too, by the 8 bytes that each takes in ends.
	batchFull := len(w.text) >= w.batchBytes || len(w.ends) >= w.batchBytes/8
	if !batchFull {
		return nil
	}

	if last {
		return w.flush(ctx, false)
	}

	// The batch is full in the middle of a text. That must be cut where the cut changes no token.
	cut, withinScope := w.cuts.Find(part)
	if cut < 0 {
		return w.checkUncutLength()
	}

	w.text = w.text[:partStart+cut]
	w.ends = append(w.ends, len(w.text))
	if err := w.flush(ctx, withinScope); err != nil {
		return err
	}

	w.text = append(w.text, part[cut:]...)

	return nil
}

// close emits what is left, after the last text.
func (w *runWriter) close(ctx context.Context) error { return w.flush(ctx, false) }

func (w *runWriter) checkUncutLength() error {
	if len(w.text) > maxUncutBytes {
		return fmt.Errorf("a text runs on for %d MB without a line or a plain word to cut it at: "+
			`upload it as several texts, or PATCH the settings with {"engine": "local"}`, maxUncutBytes>>20)
	}

	return nil
}

// flush tokenizes the batch and empties it. scopeGoesOn says that the batch's last scope continues in the next batch.
func (w *runWriter) flush(ctx context.Context, scopeGoesOn bool) error {
	// The tokenizer marks no scope that has no tokens. So the first text is read alone, lest it leave the scope that
	// reaches into it open, and so is the last, lest the scope before it be taken for the one that goes on.
	start := 0
	for first := 0; first < len(w.ends); {
		next := first + 1
		if first > 0 {
			next = max(next, len(w.ends)-1)
		}

		endsBatch := next == len(w.ends)
		if err := w.tokenize(ctx, start, w.ends[first:next], scopeGoesOn && endsBatch); err != nil {
			return err
		}

		start = w.ends[next-1]
		first = next
	}

	w.text = w.text[:0]
	w.ends = w.ends[:0]

	return nil
}

// tokenize adds to the runs the tokens of some consecutive texts of the batch, of which the first begins at start.
func (w *runWriter) tokenize(ctx context.Context, start int, ends []int, scopeGoesOn bool) error {
	corpus, err := tokenize.Read(ctx, w.options, func(add func([]byte) error) error {
		for _, end := range ends {
			if err := add(w.text[start:end]); err != nil {
				return err
			}

			start = end
		}

		return nil
	})
	if err != nil {
		return err
	}

	// The tokens end with a break, which is left out here because the last scope may not be over.
	tokens := corpus.Tokens[:max(len(corpus.Tokens)-1, 0)]
	for _, token := range tokens {
		switch {
		case token == compute.TokenBreak:
			err = w.endRun(0)
		case token >= 0:
			err = w.addToken(store.Token{Word: corpus.Words.Name(token)})
		default:
			err = w.addToken(store.Token{Gap: token == compute.TokenGap})
		}
		if err != nil {
			return err
		}
	}

	if scopeGoesOn {
		return nil
	}

	return w.endRun(0)
}

func (w *runWriter) addToken(token store.Token) error {
	w.run.Tokens = append(w.run.Tokens, token)

	if newTokens := len(w.run.Tokens) - w.run.Repeated; newTokens >= w.runTokens {
		return w.endRun(w.window)
	}

	return nil
}

// endRun emits the run, if it has any new tokens, and starts the next with up to repeat of its last ones.
func (w *runWriter) endRun(repeat int) error {
	tokens := w.run.Tokens
	if len(tokens) > w.run.Repeated {
		if err := w.emit(w.run); err != nil {
			return err
		}
	}

	repeated := tokens[max(len(tokens)-repeat, 0):]
	w.run = store.TokenRun{Tokens: append(tokens[:0], repeated...), Repeated: len(repeated)}

	return nil
}
