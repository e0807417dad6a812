// Package tokenize cuts texts into tokens, on all cores, and numbers their words.
//
// That takes two steps. [Split] makes a [Stream], which has each token as it is written, its spelling, and all that
// stands between the tokens. A [Lexicon] then says which word each spelling is, and which words are counted. So a change
// of case folding or of stop words needs only the second step, and streams can be joined without cutting any text again.
//
// Texts are cut into pieces, at places where the cut changes no token and no scope. Each worker numbers the spellings
// in its pieces for itself. No result depends on the size of the pieces or on the number of workers.
//
// A scope is the unit that no pair of words reaches across: a line, a sentence, a paragraph or a document.
//
// The files are:
//
//	split.go            hands batches of text to the workers
//	cut.go              finds the places where a text may be cut
//	scanner.go          is one worker, with the whitespace and hadoop tokenizers
//	unicode.go          is the unicode tokenizer, which follows UAX #29
//	chinese.go          cuts runs of Chinese into words, by a dictionary
//	user_dictionary.go  finds the words that are never cut
//	scope.go            finds where scopes end
//	stream.go           joins the workers' tokens, or the texts of earlier streams
//	lexicon.go          turns spellings into words, and a stream into a [Corpus] for counting pairs
//	query.go            cuts a query as the texts are cut
//	stop_lists.go       has the stop words of many languages
//	doubts.go           notices what the options will not handle well
//	vocabulary.go       numbers strings, and reserves their memory
//	stopper.go          ends a worker's loops early
package tokenize

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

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

	apostrophesFold  = "fold"
	apostrophesSplit = "split"

	// maxWordBytes is the limit on every ID. A longer token keeps its position and is in no pair.
	maxWordBytes = 512
)

// Options are the settings that decide what the tokens are, and where a read gets its memory.
type Options struct {
	Tokenizer string // unicode, whitespace or hadoop
	Scope     string // line, sentence, paragraph or document
	// Apostrophes is keep, fold or split. Empty means keep.
	Apostrophes string
	Lowercase   bool
	StopWords   []string
	// StopLists are among those that [StopListNames] returns.
	StopLists []string
	// UserDictionary, unless nil, has the words that the unicode tokenizer never cuts.
	UserDictionary *UserDictionary

	// Reserve is told of the memory that a read takes. That of its result is not given back.
	Reserve usage.Reserve
	// Dictionary gives the dictionary when Chinese is met, perhaps on several goroutines at once. Nil means one that is
	// loaded on first need, and kept for as long as the process runs.
	Dictionary func() (*Dictionary, error)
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

// rulesVersion must rise whenever [Split] would cut some text differently, be it by a change here or by a new version of
// uax29 or of the Chinese dictionaries. Stored streams are then made again at their next build.
const rulesVersion = 1

// Fingerprint is the same for all options under which [Split] gives the same stream.
func (o Options) Fingerprint() string {
	hash := sha256.New()
	fmt.Fprintln(hash, rulesVersion, o.Tokenizer, o.Scope, o.Apostrophes == apostrophesSplit)

	if d := o.UserDictionary; d != nil {
		fmt.Fprintf(hash, "%t %q", d.ignoresCase, d.words)
	}

	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Normalize spells a word or a prefix as the corpus would.
func (o Options) Normalize(word string) string {
	if isASCII(word) {
		if o.Lowercase {
			return strings.ToLower(word)
		}
		return word
	}

	if o.Apostrophes == apostrophesFold || o.Apostrophes == apostrophesSplit {
		word = foldApostrophes(word)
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

// isApostrophe reports whether a character is ', or one of those that word processors and keyboards put in its place.
func isApostrophe(r rune) bool {
	return r == '\'' || r == '’' || r == '‘' || r == 'ʼ' || r == '＇'
}

func foldApostrophe(r rune) rune {
	if isApostrophe(r) {
		return '\''
	}
	return r
}

// foldApostrophes writes every apostrophe as '.
func foldApostrophes(word string) string { return strings.Map(foldApostrophe, word) }

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
