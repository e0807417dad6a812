package tokenize

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	_ "github.com/go-ego/gse" // for its dictionaries

	"github.com/covisit/covisit/internal/ids"
)

// gse's Chinese dictionaries, as lines of "word frequency tag". Its own loader would link a Japanese one
// of 23 MB as well, and take seconds. A test holds these to their checksums.
var (
	//go:linkname simplified github.com/go-ego/gse.zhS
	simplified string
	//go:linkname traditional github.com/go-ego/gse.zhT
	traditional string
)

// maxChineseRunBytes is the most unpunctuated Chinese that is cut into words at once.
const maxChineseRunBytes = 64 << 10

// DictionaryLoadBytes is the most memory that LoadDictionary takes while it runs.
const DictionaryLoadBytes = 72 << 20

// LoadDictionary builds the dictionary of Chinese, which takes about half a second.
func LoadDictionary() *Dictionary { return newDictionary(simplified, traditional) }

// chinese returns the dictionary of the reads whose options give none.
var chinese = sync.OnceValue(LoadDictionary)

// A Dictionary cuts Chinese into its likeliest sequence of words, under a unigram model.
type Dictionary struct {
	entries     ids.Table // the words, and all their prefixes so that a search knows when to stop
	costs       []float32 // by entry: −ln of the word's probability; infinite for a mere prefix
	unknownCost float32   // of a character that is no word, which counts as seen once
}

// Bytes returns the memory that d occupies. The words themselves are part of the program.
func (d *Dictionary) Bytes() int { return d.entries.Bytes() + 4*len(d.costs) }

// newDictionary reads lists of words. A word's frequency comes from the first list that has it.
func newDictionary(lists ...string) *Dictionary {
	d := new(Dictionary)
	b := dictionaryBuilder{entries: &d.entries}
	for _, list := range lists {
		for line := range strings.Lines(list) {
			b.addLine(line)
		}
	}
	b.dropFalseNames()

	d.unknownCost = float32(math.Log(b.total))
	d.costs = make([]float32, len(b.frequencies))
	for entry, frequency := range b.frequencies {
		d.costs[entry] = float32(math.Log(b.total / frequency))
	}
	return d
}

// A dictionaryBuilder holds what is needed only while the lists are read.
type dictionaryBuilder struct {
	entries     *ids.Table
	frequencies []float64 // by entry; 0 for a mere prefix
	total       float64
	names       []int32 // the entries that are tagged as people's names
}

// addLine adds the word on a line of "word frequency tag", unless it has other than Chinese characters.
func (b *dictionaryBuilder) addLine(line string) {
	const personTag = "nr"

	word, afterWord, _ := strings.Cut(strings.TrimSpace(line), " ")
	digits, tag, _ := strings.Cut(afterWord, " ")
	frequency, err := strconv.Atoi(digits)
	if err != nil || strings.ContainsFunc(word, func(r rune) bool { return !isHan(r) }) {
		return
	}

	entry, _ := b.addEntry(word)
	if b.frequencies[entry] == 0 {
		b.frequencies[entry] = float64(frequency)
		b.total += float64(frequency)
		if tag == personTag {
			b.names = append(b.names, entry)
		}
	}

	for prefix := trimLastRune(word); prefix != ""; prefix = trimLastRune(prefix) {
		_, existed := b.addEntry(prefix)
		if existed { // Then so do the shorter ones.
			break
		}
	}
}

func (b *dictionaryBuilder) addEntry(text string) (entry int32, existed bool) {
	entry, existed = b.entries.Number(text)
	if !existed {
		entry = b.entries.Append(text)
		b.frequencies = append(b.frequencies, 0)
	}
	return entry, existed
}

// doubleSurnames are the surnames of two characters. One of them and one more character is a real name.
var doubleSurnames = strings.Fields(`
	诸葛 諸葛 司马 司馬 夏侯 公孙 公孫 欧阳 歐陽 上官 皇甫 司徒 司空 太史 令狐 慕容 尉迟 尉遲 长孙 長孫
	宇文 独孤 獨孤 东方 東方 西门 西門 南宫 南宮 淳于 呼延 拓跋 耶律 完颜 完顏 端木 申屠 钟离 鍾離`)

// dropFalseNames forgets the names that are a far commoner name and one more character. The lists were gathered by a
// program, which took 孔明曰 ("Kongming said") and hundreds like it for people.
func (b *dictionaryBuilder) dropFalseNames() {
	const (
		minStemFrequency = 200 // for a name to count as well known
		minRatio         = 10  // between its frequency and that of a false name which starts with it
	)

	isName := make([]bool, len(b.frequencies))
	for _, name := range b.names {
		isName[name] = true
	}

	// All are judged before any is dropped, because a false name may be the stem of another.
	var falseNames []int32
	for _, name := range b.names {
		stem := trimLastRune(b.entries.Name(name))
		stemEntry, known := b.entries.Number(stem)
		if !known || !isName[stemEntry] {
			continue
		}

		isFarCommoner := b.frequencies[stemEntry] >= max(minStemFrequency, minRatio*b.frequencies[name])
		if isFarCommoner && !isSurname(stem) {
			falseNames = append(falseNames, name)
		}
	}

	for _, name := range falseNames {
		b.frequencies[name] = 0
	}
}

// isSurname reports whether a name is only a surname, as any name of one character is.
func isSurname(name string) bool {
	return utf8.RuneCountInString(name) <= 1 || slices.Contains(doubleSurnames, name)
}

func trimLastRune(word string) string {
	_, size := utf8.DecodeLastRuneInString(word)
	return word[:len(word)-size]
}

// A step is the best way to cut a run of Chinese from some offset to its end.
type step struct {
	end  int     // of the first word
	cost float64 // of that word and all the later ones
}

// cut finds the likeliest words of a run, by dynamic programming from its end. The result, which reuses the memory of
// path, has a step at each offset where a character starts. So the first word ends at path[0].end, the second at
// path[path[0].end].end, and so on. Of two equally likely words, it takes the longer.
func (d *Dictionary) cut(run []byte, path []step) []step {
	text := unsafe.String(unsafe.SliceData(run), len(run)) //nolint:gosec // Look-ups do not keep the string.
	path = slices.Grow(path[:0], len(text)+1)[:len(text)+1]
	path[len(text)] = step{}

	for charEnd := len(text); charEnd > 0; {
		start := len(trimLastRune(text[:charEnd]))
		best := step{end: charEnd, cost: float64(d.unknownCost) + path[charEnd].cost}

		// Try each word that starts here, a character longer each time.
		end := charEnd
		for {
			entry, known := d.entries.Number(text[start:end])
			if !known {
				break
			}

			cost := float64(d.costs[entry]) + path[end].cost
			if cost <= best.cost {
				best = step{end: end, cost: cost}
			}

			if end == len(text) {
				break
			}
			_, size := utf8.DecodeRuneInString(text[end:])
			end += size
		}

		path[start] = best
		charEnd = start
	}
	return path
}
