package tokenize

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A UserDictionary has words that are one token wherever they stand, such as 云长, e-mail or New York. It is immutable.
type UserDictionary struct {
	// words are sorted.
	words       []string
	ignoresCase bool

	// The words are kept as a trie, whose root is node 0.
	children map[edge]int32
	endsWord []bool // by node
	// characters are all those of the words.
	characters map[rune]bool
}

type edge struct {
	parent    int32
	character rune
}

// NewUserDictionary returns nil if there are no words. It takes every apostrophe for any other.
func NewUserDictionary(words []string, ignoreCase bool) *UserDictionary {
	if len(words) == 0 {
		return nil
	}

	d := &UserDictionary{
		words:       slices.Sorted(slices.Values(words)),
		ignoresCase: ignoreCase,
		children:    map[edge]int32{},
		endsWord:    []bool{false},
		characters:  map[rune]bool{},
	}

	// Texts are cut as they are written, so an accent may be a character of its own there.
	for _, word := range d.words {
		word = strings.TrimSpace(word)
		d.add(norm.NFC.String(word))
		d.add(norm.NFD.String(word))
	}

	return d
}

func (d *UserDictionary) add(word string) {
	var node int32
	for _, character := range word {
		step := edge{node, d.fold(character)}

		child, exists := d.children[step]
		if !exists {
			child = int32(len(d.endsWord))
			d.children[step] = child
			d.endsWord = append(d.endsWord, false)
		}

		d.characters[character] = true
		node = child
	}

	d.endsWord[node] = true
}

func (d *UserDictionary) fold(character rune) rune {
	if d.ignoresCase {
		// Upper case comes first, so that a Greek word's final ς and its Σ end up the same.
		character = unicode.ToLower(unicode.ToUpper(character))
	}

	return foldApostrophe(character)
}

// Bytes returns about how much memory d occupies. d may be nil.
func (d *UserDictionary) Bytes() int64 {
	const nodeBytes = 32

	if d == nil {
		return 0
	}

	return stringsBytes(d.words) + nodeBytes*int64(len(d.endsWord)+len(d.characters))
}

// hasCharacter reports whether any word has a character. d may be nil.
func (d *UserDictionary) hasCharacter(character rune) bool {
	return d != nil && d.characters[character]
}

// longest returns the length of the longest word that a text starts with, or 0. The word must end where a segment of
// UAX #29 does, so that "e-mail" is not found in "e-mails". masked is the same text, as the segmenter is to see it.
func (d *UserDictionary) longest(text, masked []byte) int {
	var (
		node       int32
		longest    int
		segmentEnd int
	)

	for end := 0; end < len(text); {
		character, size := utf8.DecodeRune(text[end:])
		end += size

		child, exists := d.children[edge{node, d.fold(character)}]
		if !exists {
			break
		}

		node = child
		if !d.endsWord[node] {
			continue
		}

		for segmentEnd < end {
			segmentEnd += len(firstSegment(masked[segmentEnd:]))
		}
		if segmentEnd == end {
			longest = end
		}
	}

	return longest
}
