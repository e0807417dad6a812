package tokenize

import (
	"context"
	"strings"
	"unicode"
)

// Wildcard stands for any characters in a word of a query.
const Wildcard = "*"

// QueryWords cuts a query into words as a text would be cut. What stands between two spaces and has a wildcard is one word,
// since no rule could tell where the characters that it stands for would be cut.
func (o Options) QueryWords(ctx context.Context, query string) ([]string, error) {
	var (
		words []string
		// plain has the fields since the last wildcard. They are cut together, for the sake of the user's dictionary.
		plain []string
	)

	cutPlain := func() error {
		cut, err := o.cutFields(ctx, plain)
		words = append(words, cut...)
		plain = nil

		return err
	}

	splitsAtApostrophes := o.Apostrophes == apostrophesSplit && o.Tokenizer == tokenizerUnicode

	for field := range strings.FieldsSeq(query) {
		if !strings.Contains(field, Wildcard) {
			plain = append(plain, field)
			continue
		}

		if err := cutPlain(); err != nil {
			return nil, err
		}

		for part := range strings.FieldsFuncSeq(field, func(r rune) bool { return splitsAtApostrophes && isApostrophe(r) }) {
			words = append(words, o.patternOf(part))
		}
	}

	if err := cutPlain(); err != nil {
		return nil, err
	}

	return words, nil
}

func (o Options) cutFields(ctx context.Context, fields []string) ([]string, error) {
	spellings := fields

	if o.Tokenizer == tokenizerUnicode && len(fields) > 0 {
		o.Scope = scopeDocument
		s := newScanner(ctx, o)

		s.scanPiece([]byte(strings.Join(fields, " ")))
		if s.err != nil {
			return nil, s.err
		}

		spellings = nil
		for _, token := range s.tokens {
			spellings = append(spellings, s.spellings.table.Name(token.Spelling()))
		}
	}

	words := make([]string, len(spellings))
	for i, spelling := range spellings {
		words[i] = o.wordOf(spelling)
	}

	return words, nil
}

// patternOf normalizes a field that has a wildcard.
func (o Options) patternOf(field string) string {
	if o.Tokenizer == tokenizerUnicode {
		field = strings.TrimFunc(field, func(r rune) bool { return unicode.IsPunct(r) && r != '*' && r != '_' })
	}

	parts := strings.Split(field, Wildcard)
	for i, part := range parts {
		parts[i] = o.wordOf(part)
	}

	return strings.Join(parts, Wildcard)
}
