package words

import (
	"context"
	"strings"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/problem"
)

// The limits on a phrase.
const maxPhraseBytes, maxPhraseWords = 1000, 20

// checkPhrase checks a parameter that is to be cut into words. It may be empty.
func checkPhrase(parameter, phrase string) error {
	if len(phrase) > maxPhraseBytes {
		return problem.BadParameter("%s has %d bytes, but may have %d at most.", parameter, len(phrase), maxPhraseBytes)
	}
	if strings.ToValidUTF8(phrase, "") != phrase {
		return problem.BadParameter("%s is not valid UTF-8.", parameter)
	}

	return nil
}

// cutPhrase returns the words of a parameter, of which there is at least one.
func (r *search) cutPhrase(ctx context.Context, parameter, phrase string) ([]string, error) {
	// This spares a word of Chinese the dictionary, which takes half a second to load.
	whole := r.tokenizer.Normalize(phrase)
	if _, isWord := r.Lexicon().Find(whole); isWord && whole != "" {
		return []string{whole}, nil
	}

	dictionary, releaseDictionary := r.service.dictionary.use(ctx)
	defer releaseDictionary()

	options := r.tokenizer
	options.Dictionary = dictionary

	words, err := options.QueryWords(ctx, phrase)

	switch {
	case err != nil:
		return nil, err
	case len(words) == 0:
		return nil, problem.BadParameter("%s is %.80q, which has no word. Punctuation is not searched.", parameter, phrase)
	case len(words) > maxPhraseWords:
		return nil, problem.BadParameter("%s has %d words, but may have %d at most.", parameter, len(words), maxPhraseWords)
	default:
		return words, nil
	}
}

// findPhrase returns the phrase of some words of a query, and a note on each word that no text has.
func (r *search) findPhrase(ctx context.Context, words []string) (phrase wordindex.Phrase, notes []string) {
	for _, word := range words {
		set := r.WordsLike(word)
		phrase = append(phrase, set)

		if set.IsEmpty() {
			notes = append(notes, describeMissing(word, r.nearQueryWords(ctx, word)))
		}
	}

	return phrase, notes
}

// nearQueryWords is nearWords for a word that may have wildcards. For such a one it tries only the other apostrophe.
func (r *search) nearQueryWords(ctx context.Context, word string) []string {
	if !strings.Contains(word, tokenize.Wildcard) {
		return nearWords(ctx, word, r.allWords)
	}

	other := strings.NewReplacer("'", "’", "’", "'").Replace(word)
	if r.WordsLike(other).IsEmpty() {
		return nil
	}

	return []string{other}
}
