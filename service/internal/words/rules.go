package words

import (
	"cmp"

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
