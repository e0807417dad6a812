package words

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/store"
)

// tokenized is a dataset's texts as tokens. A build stores it, so that the next need tokenize only the texts that have
// changed, and so that a server can index it without reading any.
type tokenized struct {
	// version is that of the build which stored it.
	version int64
	// fingerprint is that of the tokenizer's options.
	fingerprint string
	// texts are in order of name, as they are in the stream.
	texts  []tokenizedText
	stream *tokenize.Stream
}

// A tokenizedText is what is kept of a text beside its tokens. The fields are exported for encoding/gob.
type tokenizedText struct {
	Name string
	// Hash is that of its content.
	Hash int64
	// Properties are a JSON object, or empty.
	Properties string
}

func (t tokenizedText) bytes() int {
	const structBytes, roundingBytes = 40, 16

	return structBytes + roundingBytes + len(t.Name) + len(t.Properties)
}

// bytes returns about how much memory t occupies.
func (t *tokenized) bytes() int64 {
	size := t.stream.Bytes()
	for _, text := range t.texts {
		size += int64(text.bytes())
	}

	return size
}

// readTokenized returns what the dataset's last build stored. That is nil if it stored nothing that this release can use.
func (s *Service) readTokenized(ctx context.Context, dataset int64, reserve usage.Reserve) (*tokenized, store.Built, error) {
	var stored *tokenized

	built, err := s.store.ReadWordIndex(ctx, dataset, func(r io.Reader) (err error) {
		stored, err = decodeTokenized(r, reserve)
		if errors.Is(err, errNoTokens) {
			return nil
		}

		return err
	})

	return stored, built, err
}

// An update brings some tokenized texts up to date with those that are stored.
type update struct {
	options tokenize.Options
	// earlier may be nil. unchanged is the first of its texts that may yet be met, since both lists go by name.
	earlier   *tokenized
	unchanged int

	texts []tokenizedText
	// picks are by text. Those of the texts to tokenize have no stream at first.
	picks  []tokenize.Pick
	memory usage.Meter

	// These describe the texts to tokenize.
	changed               int
	changedBytes, longest int64
}

// tokenizeChanged returns the tokens of a dataset's texts as of now, and how many texts it had to tokenize for that. It takes
// the others from earlier, which may be nil.
func (s *Service) tokenizeChanged(
	ctx context.Context, dataset int64, options tokenize.Options, earlier *tokenized, report func(done float64),
) (_ *tokenized, changed int, err error) {
	dictionary, releaseDictionary := s.dictionary.use(ctx)
	defer releaseDictionary()
	options.Dictionary = dictionary

	u := &update{options: options, memory: options.Reserve.NewMeter()}
	if earlier != nil && earlier.fingerprint == options.Fingerprint() {
		u.earlier = earlier
	}

	var stream *tokenize.Stream
	err = s.store.ReadChangedTexts(ctx, dataset, u.add, func(each func(visit func([]byte) error) error) (err error) {
		stream, err = u.tokenize(ctx, each, report)
		return err
	})
	if err != nil {
		return nil, 0, err
	}

	if u.changed < len(u.texts) {
		stream, err = u.join(ctx, stream)
		if err != nil {
			return nil, 0, fmt.Errorf("join the new tokens with the old: %w", err)
		}
	}

	return &tokenized{fingerprint: options.Fingerprint(), texts: u.texts, stream: stream}, u.changed, nil
}

// add takes the next stored text, and reports whether it must be tokenized.
func (u *update) add(summary store.TextSummary) (hasChanged bool, err error) {
	// Both slices grow by appending, and the store keeps the names of the changed texts.
	const spareBytes = 64

	text := tokenizedText{Name: summary.Name, Hash: summary.Hash, Properties: string(summary.Properties)}
	if err := u.memory.Add(int64(text.bytes() + spareBytes)); err != nil {
		return false, err
	}

	pick, isUnchanged := u.findUnchanged(text)
	if !isUnchanged {
		pick = tokenize.Pick{Text: u.changed}
		u.changed++
		u.changedBytes += summary.Bytes
		u.longest = max(u.longest, summary.Bytes)
	}

	u.texts = append(u.texts, text)
	u.picks = append(u.picks, pick)

	return !isUnchanged, nil
}

func (u *update) findUnchanged(text tokenizedText) (_ tokenize.Pick, found bool) {
	if u.earlier == nil {
		return tokenize.Pick{}, false
	}

	texts := u.earlier.texts
	for u.unchanged < len(texts) && texts[u.unchanged].Name < text.Name {
		u.unchanged++
	}

	found = u.unchanged < len(texts) && texts[u.unchanged].Name == text.Name && texts[u.unchanged].Hash == text.Hash

	return tokenize.Pick{Stream: u.earlier.stream, Text: u.unchanged}, found
}

// tokenize makes a stream of the changed texts, whose contents each passes on.
func (u *update) tokenize(
	ctx context.Context, each func(visit func([]byte) error) error, report func(done float64),
) (*tokenize.Stream, error) {
	// A text is read whole.
	textMemory := u.options.Reserve.NewMeter()
	defer textMemory.Release()

	if err := textMemory.Set(u.longest); err != nil {
		return nil, err
	}

	var read int64

	return tokenize.Split(ctx, u.options, func(add func([]byte) error) error {
		return each(func(content []byte) error {
			report(progress.Share(read, u.changedBytes))
			read += int64(len(content))

			return add(content)
		})
	})
}

// join makes a stream of all texts from that of the changed ones and the earlier one.
func (u *update) join(ctx context.Context, changed *tokenize.Stream) (*tokenize.Stream, error) {
	for i := range u.picks {
		if u.picks[i].Stream == nil {
			u.picks[i].Stream = changed
		}
	}

	return tokenize.Join(ctx, u.picks, u.options.Reserve)
}
