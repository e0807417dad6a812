package textindex

import (
	"bytes"
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/covisit/covisit/internal/property"
)

// A term is one thing that items can have in common, such as a word of the title or a brand. It is a hash, with the
// term's kind in its lowest bits. Among ten million terms, two have the same hash in fewer than 1 of 20,000 processes.
type term uint64

// A kind is a sort of term.
type kind uint8

const (
	titleWord kind = iota
	// characterPair is two neighboring characters in a title without spaces.
	characterPair
	// variantWord is a color, a size or a unit.
	variantWord
	// numberWord is a number or a single letter in a title.
	numberWord
	// bracketedWord is any other word in a title's brackets, such as those of a translation.
	bracketedWord
	// fillerWord is an article or the like.
	fillerWord
	// lastWord is the last ordinary word before a title's subtitle, once more. It mostly says what a product is.
	lastWord
	category
	// shortValue is the whole of a short text, or a number that is a code.
	shortValue
	listElement
	// textWord is a word of a text property, such as a description.
	textWord
	// bucket is a range of numbers or of years, or else true or false.
	bucket

	kindBits = 4
)

// kindWeights says how much each kind counts, in twentieths of a title's word.
var kindWeights = [1 << kindBits]uint32{
	titleWord: 20, characterPair: 16, variantWord: 10, numberWord: 6, bracketedWord: 8, fillerWord: 3,
	lastWord: 17, category: 28, shortValue: 16, listElement: 10, textWord: 6, bucket: 5,
}

func (t term) kind() kind { return kind(t % (1 << kindBits)) }

// isOfTitle tells the words of a title from what else is said of an item.
func (k kind) isOfTitle() bool { return k <= fillerWord }

// The most terms that are taken from one field. They keep one field from outweighing the rest.
const (
	maxTitleTerms = 48
	maxElements   = 16
	maxTextTerms  = 40
	// maxShortValueWords is the length of a text that is still taken to be a name.
	maxShortValueWords = 4
)

// hashSeed differs in each process, so that nobody can craft an upload whose terms collide.
var hashSeed = maphash.MakeSeed()

// The fields that are no properties, in place of the hash of a name.
const (
	titleField = iota + 1
	categoriesField
	titleYearField
)

// Field is a property as the Analyzer reads it. Its name hints at what its values mean.
type Field struct {
	hash, stableHash        uint64
	isNoise, isCode, isYear bool
}

// NewField describes the property of that name.
func NewField(name string) Field {
	// "inStock" has the same words as "in_stock".
	var spaced strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
	}

	field := Field{hash: maphash.String(hashSeed, name), stableHash: xxhash.Sum64String(name), isNoise: name == "source_id"}

	var s splitter
	for _, w := range s.split(spaced.String()) {
		field.isNoise = field.isNoise || slices.Contains(noiseNames, string(w.text))
		field.isCode = field.isCode || slices.Contains(codeNames, string(w.text))
		field.isYear = field.isYear || string(w.text) == "year"
	}

	return field
}

// Analyzer collects the terms of one item. The order of the calls makes no difference, but for that among categories.
type Analyzer struct {
	terms      []term
	categories int
	splitter   splitter
	// isStable has texts hashed without hashSeed.
	isStable bool
}

func (a *Analyzer) reset() {
	a.terms = a.terms[:0]
	a.categories = 0
}

// analyze returns the distinct terms of a segment's row. They are valid until the next call.
func (a *Analyzer) analyze(segment Segment, row int32) []term {
	a.reset()
	segment.Describe(row, a)

	return a.terms
}

// add adds a term of a field, unless it is among the item's terms from that position on.
func (a *Analyzer) add(from int, k kind, field, value uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15

	mixed := (field*goldenRatio + value) * goldenRatio
	t := term((mixed^mixed>>32)<<kindBits) | term(k)

	if !slices.Contains(a.terms[from:], t) {
		a.terms = append(a.terms, t)
	}
}

func (a *Analyzer) hashOf(text []byte) uint64 {
	if a.isStable {
		return xxhash.Sum64(text)
	}

	return maphash.Bytes(hashSeed, text)
}

func (a *Analyzer) hashOfField(field Field) uint64 {
	if a.isStable {
		return field.stableHash
	}

	return field.hash
}

// AddTitle adds the words of the item's title. A year in brackets counts by its nearness to others.
func (a *Analyzer) AddTitle(title string) {
	from := len(a.terms)
	headWords := a.headWords(title)
	year := 0

	// last is the hash of the head's last ordinary word, and lesser has those of its other words outside brackets.
	var last uint64
	lesser := make([]uint64, 0, maxTitleTerms)

	for i, w := range a.splitter.split(title) {
		if len(a.terms)-from >= maxTitleTerms {
			break
		}

		if w.bracketed && yearOf(w.text) > 0 {
			year = yearOf(w.text)
			continue
		}

		// In "jug with lid", the product has been named by then.
		if last != 0 && endsHead(w.text) {
			headWords = 0
		}

		hash, isOrdinary := a.addTitleWord(from, w)

		switch {
		case i >= headWords || w.bracketed:
		case isOrdinary:
			last = hash
		default:
			lesser = append(lesser, hash)
		}
	}

	if last != 0 {
		a.add(from, lastWord, titleField, last)
	} else {
		// A title such as "Red 2" would weigh next to nothing, and so be the best match for anything in its category.
		for _, hash := range lesser[:min(len(lesser), maxTitleTerms)] {
			a.add(from, titleWord, titleField, hash)
		}
	}

	if year > 0 {
		a.addYear(titleYearField, float64(year))
	}
}

// headWords returns how many of a title's words come before its subtitle or its details, or more if it has none.
func (a *Analyzer) headWords(title string) int {
	for i := 1; i < min(len(title), maxTextBytes)-1; i++ {
		isDash := title[i] == '-' && title[i-1] == ' '
		if title[i+1] == ' ' && (isDash || title[i] == ':' || title[i] == ',' || title[i] == '|') {
			return len(a.splitter.split(title[:i]))
		}
	}

	return math.MaxInt
}

func (a *Analyzer) addTitleWord(from int, w word) (hash uint64, isOrdinary bool) {
	if w.unspaced {
		return a.addPairs(from, maxTitleTerms, characterPair, titleField, w), true
	}

	text := longestPiece(w.text)
	k := kindOfTitleWord(text, w.bracketed)
	hash = a.hashOf(stem(text))
	a.add(from, k, titleField, hash)

	return hash, k == titleWord
}

// addPairs adds an unspaced word, and returns the hash of the last pair that it had room for.
func (a *Analyzer) addPairs(from, most int, k kind, field uint64, w word) (last uint64) {
	characterPairs(w.text, func(pair []byte) {
		if len(a.terms)-from < most {
			last = a.hashOf(pair)
			a.add(from, k, field, last)
		}
	})

	return last
}

func kindOfTitleWord(text []byte, bracketed bool) kind {
	if k, listed := titleWordKinds[string(text)]; listed {
		return k
	}

	switch {
	case len(text) == 1 || isDigit(text[0]):
		return numberWord
	case bracketed:
		return bracketedWord
	default:
		return titleWord
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// yearOf returns the year from 1800 to 2099 that a word is, or else 0.
func yearOf(text []byte) int {
	if len(text) != 4 {
		return 0
	}

	year := 0
	for _, c := range text {
		if !isDigit(c) {
			return 0
		}

		year = 10*year + int(c-'0')
	}

	if year < 1800 || year > 2099 {
		return 0
	}

	return year
}

// longestPiece returns "ocean" for "ocean's", and "amour" for "l'amour".
func longestPiece(text []byte) []byte {
	var longest []byte
	for piece := range bytes.SplitSeq(text, apostrophe) {
		if len(piece) > len(longest) {
			longest = piece
		}
	}

	return longest
}

// AddCategory adds one of the item's categories.
func (a *Analyzer) AddCategory(name string) {
	a.categories++
	if a.categories <= maxElements {
		a.add(0, category, categoriesField, a.hashOfValue(name))
	}
}

// hashOfValue is the same for texts that differ only in case or accents. Punctuation counts, as in "C++" and "C#".
func (a *Analyzer) hashOfValue(text string) uint64 {
	folded := appendFolded(a.splitter.folded[:0], text[:min(len(text), maxTextBytes)])
	for i := range min(len(text), maxTextBytes) {
		if text[i] == '+' || text[i] == '#' {
			folded = append(folded, text[i])
		}
	}

	a.splitter.folded = folded

	return a.hashOf(folded)
}

// AddProperty adds one of the item's properties.
func (a *Analyzer) AddProperty(field Field, value property.Value) {
	if field.isNoise {
		return
	}

	from := len(a.terms)

	switch value.Type() {
	case property.Text:
		a.addText(field, value.Text())
	case property.Number:
		a.addNumber(field, value.Number())
	case property.Time:
		const microsecondsPerYear = 365.25 * 24 * 3600e6
		a.addYear(a.hashOfField(field), 1970+float64(property.UnixMicro(value))/microsecondsPerYear)
	case property.Boolean:
		a.add(from, bucket, a.hashOfField(field), hashOfBoolean(value.Boolean()))
	case property.List:
		a.addList(field, value)
	}
}

func hashOfBoolean(truth bool) uint64 {
	if truth {
		return 1
	}

	return 0
}

func (a *Analyzer) addList(field Field, list property.Value) {
	from := len(a.terms)

	for element := range list.Elements() {
		if len(a.terms)-from < maxElements && !isAddress(element) {
			a.add(from, listElement, a.hashOfField(field), a.hashOfValue(element))
		}
	}
}

// addText adds a short text as a whole, and a text of several words by those too.
func (a *Analyzer) addText(field Field, text string) {
	if isAddress(text) {
		return
	}

	from := len(a.terms)

	// A code such as "AB-12" is one word, however it is punctuated.
	spaces := strings.Count(text, " ")
	if spaces < maxShortValueWords {
		a.add(from, shortValue, a.hashOfField(field), a.hashOfValue(text))
	}
	if spaces == 0 && !strings.ContainsFunc(text, isUnspaced) {
		return
	}

	for _, w := range a.splitter.split(text) {
		switch {
		case len(a.terms)-from >= maxTextTerms:
			return
		case w.unspaced:
			a.addPairs(from, maxTextTerms, textWord, a.hashOfField(field), w)
		case titleWordKinds[string(w.text)] != fillerWord:
			a.add(from, textWord, a.hashOfField(field), a.hashOf(stem(longestPiece(w.text))))
		}
	}
}

// isAddress reports whether a text is a URL or an absolute path.
func isAddress(text string) bool {
	return (strings.HasPrefix(text, "/") || strings.Contains(text, "://")) && !strings.Contains(text, " ")
}

func (a *Analyzer) addNumber(field Field, number float64) {
	switch {
	case field.isCode:
		a.add(len(a.terms), shortValue, a.hashOfField(field), math.Float64bits(number))
	case field.isYear:
		a.addYear(a.hashOfField(field), number)
	case number == 0:
		a.add(len(a.terms), bucket, a.hashOfField(field), math.MaxUint32)
	default:
		// A bucket spans a factor of 2. Each sign has buckets of its own.
		const negativeOffset = 1 << 20

		step := int64(halfOctaves(math.Abs(number)))
		if number < 0 {
			step += negativeOffset
		}

		a.addBuckets(a.hashOfField(field), step)
	}
}

// halfOctaves returns 2·log₂(x), rounded down. It uses no logarithm, which processors round differently.
func halfOctaves(x float64) int {
	fraction, exponent := math.Frexp(x)
	if fraction < 1/math.Sqrt2 {
		return 2*exponent - 2
	}

	return 2*exponent - 1
}

func (a *Analyzer) addYear(field uint64, year float64) {
	const yearsPerStep, farthest = 4, 1e6

	a.addBuckets(field, int64(math.Floor(max(-farthest, min(year, farthest))/yearsPerStep)))
}

// addBuckets adds the two buckets that hold a step. Each is two steps wide, so values in the same step share both, and
// those in neighboring steps share one.
func (a *Analyzer) addBuckets(field uint64, step int64) {
	a.add(len(a.terms), bucket, field, uint64(step))
	a.add(len(a.terms), bucket, field, uint64(step+1))
}
