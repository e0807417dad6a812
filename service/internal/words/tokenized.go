package words

import (
	"context"
	"fmt"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/store"
)

// tokenized is a dataset's texts as tokens. A build stores it, so that the next need tokenize only the texts that have
// changed, and so that a server can index it without reading any.
type tokenized struct {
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

// An update brings some tokenized texts up to date with those that are stored.
type update struct {
	options tokenize.Options
	// earlier was made under the same options, and may be nil.
	earlier *tokenized
	// nextEarlier is how far its texts have been passed. They are in order of name, as the stored ones are.
	nextEarlier int

	texts []tokenizedText
	// picks are by text. Those of the texts to tokenize have no stream at first, and are notRead until their content comes.
	picks []tokenize.Pick
	// memory is that of those two, and longest that of the longest text to tokenize, which is read whole.
	memory, longest usage.Meter

	// changedBytes is the size of the texts to tokenize, and tokenizedTexts counts those that have been.
	changedBytes   int64
	tokenizedTexts int
}

var notRead = tokenize.Pick{Text: -1}

// tokenizeChanged returns the tokens of the texts that read shows it, and how many texts it had to tokenize for that. It takes
// the others from earlier, which may be nil.
func (s *Service) tokenizeChanged(
	ctx context.Context, read func(context.Context, store.TextReader) error,
	options tokenize.Options, earlier *tokenized, report func(done float64),
) (_ *tokenized, changed int, err error) {
	dictionary, releaseDictionary := s.dictionary.use(ctx)
	defer releaseDictionary()
	options.Dictionary = dictionary

	u := &update{options: options, earlier: earlier, memory: options.Reserve.NewMeter(), longest: options.Reserve.NewMeter()}

	var stream *tokenize.Stream
	err = read(ctx, store.TextReader{
		Wants: u.add,
		Read: func(each eachText) (err error) {
			stream, err = u.tokenize(ctx, each, report)
			return err
		},
	})
	if err != nil {
		return nil, 0, err
	}

	u.dropErased()

	if u.tokenizedTexts < len(u.texts) {
		stream, err = u.join(ctx, stream)
		if err != nil {
			return nil, 0, fmt.Errorf("join the new tokens with the old: %w", err)
		}
	}

	return &tokenized{fingerprint: options.Fingerprint(), texts: u.texts, stream: stream}, u.tokenizedTexts, nil
}

// add takes the next stored text, and reports whether it must be tokenized.
func (u *update) add(summary store.TextSummary, hash int64) (hasChanged bool, err error) {
	// Both slices grow by appending, and the store keeps the names of the changed texts.
	const spareBytes = 64

	text := tokenizedText{Name: summary.Name, Hash: hash, Properties: string(summary.Properties)}
	if err := u.memory.Add(int64(text.bytes() + spareBytes)); err != nil {
		return false, err
	}

	pick, isUnchanged := u.findUnchanged(text)
	if !isUnchanged {
		pick = notRead
		u.changedBytes += summary.Bytes

		if err := u.longest.Raise(summary.Bytes); err != nil {
			return false, err
		}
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
	for u.nextEarlier < len(texts) && texts[u.nextEarlier].Name < text.Name {
		u.nextEarlier++
	}

	found = u.nextEarlier < len(texts) && texts[u.nextEarlier].Name == text.Name && texts[u.nextEarlier].Hash == text.Hash

	return tokenize.Pick{Stream: u.earlier.stream, Text: u.nextEarlier}, found
}

type eachText = func(visit func(name string, hash int64, content []byte) error) error

// tokenize makes a stream of the changed texts, which each passes on.
func (u *update) tokenize(ctx context.Context, each eachText, report func(done float64)) (*tokenize.Stream, error) {
	defer u.longest.Release()

	var (
		text int
		read int64
	)

	return tokenize.Split(ctx, u.options, func(add func([]byte) error) error {
		return each(func(name string, hash int64, content []byte) error {
			report(progress.Share(read, u.changedBytes))
			read += int64(len(content))

			for u.texts[text].Name != name {
				text++
			}

			// The text may have been replaced since it was listed, and the hash must be that of what is tokenized.
			u.texts[text].Hash = hash
			u.picks[text] = tokenize.Pick{Text: u.tokenizedTexts}
			u.tokenizedTexts++

			return add(content)
		})
	})
}

// dropErased forgets the texts that were listed, and were gone when their content was read.
func (u *update) dropErased() {
	kept := 0
	for i, pick := range u.picks {
		if pick != notRead {
			u.texts[kept] = u.texts[i]
			u.picks[kept] = pick
			kept++
		}
	}

	u.texts = u.texts[:kept]
	u.picks = u.picks[:kept]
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
