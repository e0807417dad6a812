package settings

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
)

// Texts say what a word is, what its neighbors are, and what the texts' properties are.
type Texts struct {
	Window    int      `json:"window"`
	Direction string   `json:"direction"`
	Scope     string   `json:"scope"`
	Tokenizer string   `json:"tokenizer"`
	Lowercase bool     `json:"lowercase"`
	StopWords []string `json:"stop_words"`
	// StopLists name languages, whose lists add to the StopWords.
	StopLists []string `json:"stop_lists"`
	// Dictionary has words that are never cut.
	Dictionary []string `json:"dictionary"`
	// Apostrophes is "keep", "fold" or "split".
	Apostrophes string `json:"apostrophes"`
	// Properties has the name of each property's type.
	Properties map[string]string `json:"properties"`
}

// Directions are the sides of a word on which its neighbors can be.
var Directions = []string{"both", "left", "right"}

func (t Texts) check() error {
	for i, name := range t.StopLists {
		if err := check.OneOf(fmt.Sprintf("texts.stop_lists[%d]", i), name, tokenize.StopListNames()...); err != nil {
			return err
		}
	}

	return cmp.Or(
		check.OneOf("texts.direction", t.Direction, Directions...),
		check.OneOf("texts.scope", t.Scope, "line", "sentence", "paragraph", "document"),
		check.OneOf("texts.tokenizer", t.Tokenizer, "unicode", "whitespace", "hadoop"),
		check.OneOf("texts.apostrophes", t.Apostrophes, "keep", "fold", "split"),
		allIDs("texts.stop_words", t.StopWords),
		t.checkDictionary(),
		allIDs("texts.dictionary", t.Dictionary),
		checkProperties("texts.properties", t.Properties, format.CheckTextProperty),
	)
}

// maxDictionaryCharacters keeps the dictionary small enough to be made outside the memory budget.
const maxDictionaryCharacters = 200_000

func (t Texts) checkDictionary() error {
	if characters := utf8.RuneCountInString(strings.Join(t.Dictionary, "")); characters > maxDictionaryCharacters {
		return problem.BadParameter("texts.dictionary has %d characters, but may have %d at most. List only the words that "+
			"would otherwise be cut.", characters, maxDictionaryCharacters)
	}

	for i, word := range t.Dictionary {
		trimmed := strings.TrimSpace(word)
		if trimmed == "" || strings.ContainsFunc(trimmed, unicode.IsControl) {
			return problem.BadParameter("texts.dictionary[%d] is %.80q, but must be a word on one line, without tabs.", i, word)
		}
	}

	return nil
}
