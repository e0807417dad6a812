package words

import (
	"cmp"
	"context"
	"strings"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
)

// wordRules are the settings that some results were built under. A query's words must be read by the same.
type wordRules struct {
	settings  settings.Texts
	tokenizer tokenize.Options
	stopWords tokenize.StopSet
}

func newWordRules(t settings.Texts) wordRules {
	options := tokenizerOptions(t)

	return wordRules{settings: t, tokenizer: options, stopWords: options.NewStopSet()}
}

// defaultWordRules are those of a dataset that has no texts.
func defaultWordRules() (wordRules, error) {
	defaults, err := settings.Resolve([]byte(`{}`))

	return newWordRules(defaults.Texts), err
}

func tokenizerOptions(t settings.Texts) tokenize.Options {
	return tokenize.Options{
		Tokenizer:      t.Tokenizer,
		Scope:          t.Scope,
		Apostrophes:    t.Apostrophes,
		Lowercase:      t.Lowercase,
		StopWords:      t.StopWords,
		StopLists:      t.StopLists,
		UserDictionary: tokenize.NewUserDictionary(t.Dictionary, t.Lowercase),
	}
}

func (r wordRules) rulesBytes() int {
	const stopWordBytes = 64 // in the list, and in the set

	size := int(r.tokenizer.UserDictionary.Bytes())
	for _, word := range r.settings.StopWords {
		size += stopWordBytes + len(word)
	}

	return size
}

// windowOf returns how many positions to each side of a word hold its neighbors.
func windowOf(size int, direction string) wordindex.Window {
	switch direction {
	case "left":
		return wordindex.Window{Left: size}
	case "right":
		return wordindex.Window{Right: size}
	default:
		return wordindex.Window{Left: size, Right: size}
	}
}

// window returns the window of a query, which may have a size and a direction of its own.
func (r wordRules) window(size *int, direction string) wordindex.Window {
	if size == nil {
		size = &r.settings.Window
	}

	return windowOf(*size, cmp.Or(direction, r.settings.Direction))
}

// checkWindow checks the size and the direction that a query may have.
func (s *Service) checkWindow(size *int, direction string) error {
	if size != nil {
		if err := check.Between("window", *size, 1, s.uploader.Limits().TextWindow); err != nil {
			return problem.BadParameter("%v The server's --max-text-window sets the limit.", err)
		}
	}

	return check.EmptyOrOneOf("direction", direction, settings.Directions...)
}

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

// allWords yields every word of the index, stop words too, with how often it occurs.
func (x *index) allWords(yield func(word string, count int64) bool) {
	lexicon := x.Lexicon()
	for number, word := range lexicon.Words {
		if !yield(word, int64(lexicon.Occurrences[number])) {
			return
		}
	}
}
