package tokenize

import (
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/usage"
)

// wordsPerStep is how many words a vocabulary reserves memory for at a time.
const wordsPerStep = 1024

// A vocabulary numbers words and counts them.
type vocabulary struct {
	words     *ids.Table
	counts    []int64 // by word
	wordBytes int
	memory    usage.Meter
}

func newVocabulary(reserve usage.Reserve) vocabulary {
	return vocabulary{words: new(ids.Table), memory: reserve.NewMeter()}
}

// added must be called for each word that is new to the table. It reserves the memory for the words to come.
func (v *vocabulary) added(wordBytes int) error {
	const countBytes = 12 // with the room that append leaves

	known := len(v.counts)
	v.counts = append(v.counts, 0)
	v.wordBytes += wordBytes

	if known%wordsPerStep != 0 {
		return nil
	}

	planned := known + wordsPerStep

	return v.memory.Set(usage.TableBytes(planned, v.wordBytes) + countBytes*int64(planned))
}

// dropTable frees the table, once the words are held elsewhere. They and their counts stay reserved.
func (v *vocabulary) dropTable() {
	const roundingBytes, countBytes = 8, 8

	v.words = nil
	v.memory.Lower(int64(v.wordBytes + roundingBytes*len(v.counts) + countBytes*cap(v.counts)))
}
