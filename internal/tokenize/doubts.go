package tokenize

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Doubts gathers from some texts what the default options would count differently than a reader expects.
// The zero value has seen no text.
type Doubts struct {
	// These say that a word has such an apostrophe between two of its letters.
	hasStraight, hasCurly bool
	// letters counts those of the texts' starts, and unspaced those in each of unspacedScripts.
	letters  int
	unspaced [len(unspacedScripts)]int
}

// unspacedScripts are written without spaces between words, and have no dictionary here.
var unspacedScripts = [...]struct {
	language string
	letters  *unicode.RangeTable
}{
	{"Japanese", unicode.Hiragana},
	{"Thai", unicode.Thai},
	{"Lao", unicode.Lao},
	{"Khmer", unicode.Khmer},
	{"Burmese", unicode.Myanmar},
}

// Observe looks at one more text.
func (d *Doubts) Observe(text []byte) {
	const sampleBytes = 4 << 10

	d.hasStraight = d.hasStraight || hasBetweenLetters(text, "'")
	d.hasCurly = d.hasCurly || hasBetweenLetters(text, "’")

	for _, r := range string(text[:min(len(text), sampleBytes)]) {
		if unicode.IsLetter(r) {
			d.countLetter(r)
		}
	}
}

func (d *Doubts) countLetter(r rune) {
	d.letters++
	if r < utf8.RuneSelf {
		return
	}

	for i, script := range unspacedScripts {
		if unicode.Is(script.letters, r) {
			d.unspaced[i]++
		}
	}
}

func hasBetweenLetters(text []byte, mark string) bool {
	for {
		before, after, found := bytes.Cut(text, []byte(mark))
		if !found {
			return false
		}

		last, _ := utf8.DecodeLastRune(before)
		next, _ := utf8.DecodeRune(after)
		if unicode.IsLetter(last) && unicode.IsLetter(next) && !isHan(last) {
			return true
		}

		text = after
	}
}

// MixesApostrophes reports whether words are written with both ' and ’.
func (d *Doubts) MixesApostrophes() bool { return d.hasStraight && d.hasCurly }

// UnspacedLanguages names the languages, among those that the unicode tokenizer cannot cut into words, which have at
// least a hundredth of the letters.
func (d *Doubts) UnspacedLanguages() []string {
	var languages []string
	for i, count := range d.unspaced {
		if count > 0 && 100*count >= d.letters {
			languages = append(languages, unspacedScripts[i].language)
		}
	}

	slices.Sort(languages)

	return languages
}
