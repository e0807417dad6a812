// Package tokenize turns texts into one stream of word numbers, on all cores.
//
// Texts are cut into pieces, at places where the cut changes no token and no scope. Each worker numbers the spellings
// in its pieces for itself. Only at the end is each distinct spelling lowered, checked and given its final number.
// No result depends on the size of the pieces or on the number of workers.
//
// A scope is the unit that no pair of words reaches across: a line, a sentence, a paragraph or a document.
//
// Start with [Read]. The files are:
//
//	read.go        hands batches of text to the workers
//	cut.go         finds the places where a text may be cut
//	scanner.go     is one worker, with the whitespace and hadoop tokenizers
//	unicode.go     is the unicode tokenizer, which follows UAX #29
//	chinese.go     cuts runs of Chinese into words, by a dictionary
//	scope.go       finds where scopes end
//	merge.go       joins the workers' words and tokens into a [Corpus]
//	vocabulary.go  numbers words, and reserves their memory
//	stopper.go     ends a worker's loops early
package tokenize

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/usage"
)

const (
	tokenizerUnicode    = "unicode"
	tokenizerWhitespace = "whitespace"
	tokenizerHadoop     = "hadoop"

	scopeLine      = "line"
	scopeSentence  = "sentence"
	scopeParagraph = "paragraph"
	scopeDocument  = "document"

	// maxWordBytes is the limit on every ID. A longer token keeps its position and is in no pair.
	maxWordBytes = 512
)

// Options are the settings that decide what the tokens are, and where a read gets its memory.
type Options struct {
	Tokenizer string // unicode, whitespace or hadoop
	Scope     string // line, sentence, paragraph or document
	Lowercase bool
	StopWords []string

	// Reserve is told of the memory that a read takes. Not all of that is given back when the read ends.
	Reserve usage.Reserve
	// Dictionary gives the dictionary when Chinese is met, perhaps on several goroutines at once. Nil means one that is
	// loaded on first need, and kept for as long as the process runs.
	Dictionary func() (*Dictionary, error)
}

// Corpus is texts as word numbers.
type Corpus struct {
	Words  *ids.Table // in bytewise order, without the stop words
	Counts []int64    // occurrences, by word
	Tokens []int32    // word numbers and compute's markers; one break follows each scope that has tokens
}

// Bytes returns about how much memory c occupies.
func (c *Corpus) Bytes() int64 {
	return int64(c.Words.Bytes() + 8*cap(c.Counts) + tokenBytes*cap(c.Tokens))
}

func (o Options) check() error {
	tokenizers := []string{tokenizerUnicode, tokenizerWhitespace, tokenizerHadoop}
	scopes := []string{scopeLine, scopeSentence, scopeParagraph, scopeDocument}

	switch {
	case !slices.Contains(tokenizers, o.Tokenizer):
		return fmt.Errorf("unknown tokenizer %q: use one of %s", o.Tokenizer, strings.Join(tokenizers, ", "))
	case !slices.Contains(scopes, o.Scope):
		return fmt.Errorf("unknown scope %q: use one of %s", o.Scope, strings.Join(scopes, ", "))
	}
	return nil
}

// Normalize spells a word or a prefix as the corpus would.
func (o Options) Normalize(word string) string {
	if isASCII(word) {
		if o.Lowercase {
			return strings.ToLower(word)
		}
		return word
	}

	if o.Lowercase {
		// Unlike strings.ToLower, this knows that a Greek word ends in ς.
		word = cases.Lower(language.Und).String(word)
	}
	if o.Tokenizer == tokenizerUnicode {
		word = norm.NFC.String(word)
	}
	return word
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
