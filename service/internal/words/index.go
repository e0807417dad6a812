package words

import (
	"context"
	"fmt"
	"io"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// index is the part of a build's results that knows where each word stands. It is cached apart from the pairs, which most
// requests need alone.
type index struct {
	*wordindex.Index
	wordRules
	schema *fields.Schema
	// texts go by their numbers in the Index.
	texts      []textRecord
	textsBytes int64
}

// A textRecord is what a filter sees of a text.
type textRecord struct {
	name       string
	properties property.Packed
}

const fieldName = -1

var subject = fields.Subject{
	Name:    "text",
	Section: "texts",
	Types:   func(all settings.Settings) map[string]string { return all.Texts.Properties },
	BuiltIn: []fields.Field{
		{Name: "name", Number: fieldName, Type: property.Text},
	},
}

// Value implements rule.Record.
func (t *textRecord) Value(number int) property.Value {
	if number == fieldName {
		return property.NewText(t.name)
	}

	return t.properties.Value(number)
}

// newIndex reserves the memory that it adds to that of the tokens and the lexicon.
func newIndex(
	ctx context.Context, rules wordRules, t *tokenized, lexicon *tokenize.Lexicon, reserve usage.Reserve,
) (*index, error) {
	const recordBytes, roundingBytes = 32, 16

	positions, err := wordindex.New(ctx, t.stream, lexicon, reserve)
	if err != nil {
		return nil, err
	}

	x := &index{Index: positions, wordRules: rules, schema: fields.NewSchema(subject, rules.settings.Properties)}

	// A text's properties take less room packed than in JSON.
	recordsMemory := reserve.NewMeter()
	if err := recordsMemory.Set(t.bytes() - t.stream.Bytes()); err != nil {
		return nil, err
	}

	packer := fields.Packer{Schema: x.schema}
	x.texts = make([]textRecord, len(t.texts))
	for i, text := range t.texts {
		packed, err := packer.Pack([]byte(text.Properties))
		if err != nil {
			return nil, err
		}

		x.texts[i] = textRecord{name: text.Name, properties: property.Packed(packed)}
		x.textsBytes += int64(recordBytes + roundingBytes + len(text.Name) + len(packed))
	}

	return x, nil
}

func emptyIndex() (*index, error) {
	rules, err := defaultWordRules()
	if err != nil {
		return nil, err
	}

	empty := &tokenized{stream: &tokenize.Stream{}}

	return newIndex(context.Background(), rules, empty, &tokenize.Lexicon{}, nil)
}

func (x *index) Bytes() int { return int(x.Index.Bytes()+x.textsBytes) + x.rulesBytes() }

// fewerTokens is the remedy for an index that does not fit in memory.
const fewerTokens = "Spread the texts over several datasets"

// loadIndex indexes the tokens that a dataset's last build stored. A build on Spark stores none, and neither did the first
// release, so for those it tokenizes the texts as they are now. It does the same if the stored tokens are of no use.
func (s *Service) loadIndex(ctx context.Context, dataset int64) (*index, store.Built, error) {
	reservation := s.budget.NewReservation("Loading the index of words", fewerTokens)
	defer reservation.Release()

	var t *tokenized
	built, err := s.store.ReadTokenStream(ctx, dataset, func(r io.Reader) (err error) {
		t, err = decodeTokenized(r, reservation.Reserver(ctx))
		return err
	})
	if err != nil {
		return nil, store.Built{}, err
	}

	builtUnder, err := models.BuiltUnder[settings.Texts](built)
	if err != nil {
		return nil, store.Built{}, err
	}

	rules := newWordRules(builtUnder)
	options := rules.tokenizer
	options.Reserve = reservation.Reserver(ctx)

	if t == nil || t.fingerprint != options.Fingerprint() {
		reservation.Release()

		readTexts := func(ctx context.Context, r store.TextReader) error { return s.store.ReadTexts(ctx, dataset, r) }
		t, _, err = s.tokenizeChanged(ctx, readTexts, options, nil, func(float64) {})
		if err != nil {
			return nil, store.Built{}, fmt.Errorf("read the texts: %w", err)
		}
	}

	lexicon, err := tokenize.NewLexicon(ctx, t.stream, options)
	if err != nil {
		return nil, store.Built{}, err
	}

	x, err := newIndex(ctx, rules, t, lexicon, options.Reserve)

	return x, built, err
}

// allWords yields every word of the index, stop words too, with how often it occurs.
func (x *index) allWords(yield func(word string, count int64) bool) {
	lexicon := x.Lexicon()
	for number, word := range lexicon.Words {
		if !yield(word, int64(lexicon.Occurrences[number])) {
			return
		}
	}
}

// find returns the number of a word that is counted, or an error that says why the index has no such word.
func (x *index) find(ctx context.Context, word string) (int32, error) {
	lexicon := x.Lexicon()
	if number, known := lexicon.Find(x.tokenizer.Normalize(word)); known && lexicon.Counted[number] >= 0 {
		return number, nil
	}

	return 0, x.explainMissing(ctx, word, func(yield func(string, int64) bool) {
		for number, word := range lexicon.Words {
			if lexicon.Counted[number] >= 0 && !yield(word, int64(lexicon.Occurrences[number])) {
				return
			}
		}
	})
}
