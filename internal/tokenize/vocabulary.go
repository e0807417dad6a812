package tokenize

import (
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/usage"
)

const (
	// A vocabulary reserves memory for this many strings at a time, and for this many of their bytes.
	wordsPerStep = 1024
	bytesPerStep = 16 << 10
)

// A vocabulary numbers strings in order of appearance. If their memory cannot be reserved, it stops its stopper, and
// its numbers are then useless.
type vocabulary struct {
	stop  *stopper
	table *ids.Table
	// textBytes is the length of all the strings together.
	textBytes int

	memory usage.Meter
	// reservedWords and reservedBytes are what the memory has room for.
	reservedWords, reservedBytes int
}

func newVocabulary(stop *stopper, reserve usage.Reserve) vocabulary {
	return vocabulary{stop: stop, table: new(ids.Table), memory: reserve.NewMeter()}
}

// add returns the number of a string, which it copies if it is new.
func (v *vocabulary) add(text []byte) int32 {
	// A long string must be reserved before it is copied. Whether it is new shows only afterwards.
	if len(text) > bytesPerStep && !v.makeRoom(len(text)) {
		return 0
	}

	known := v.table.Len()
	number := v.table.Add(text)
	if int(number) == known {
		v.textBytes += len(text)
		v.makeRoom(0)
	}

	return number
}

// addString is add for a string that is in memory already, and is shared rather than copied.
func (v *vocabulary) addString(text string) int32 {
	if number, known := v.table.Number(text); known {
		return number
	}

	v.textBytes += len(text)
	v.makeRoom(0)

	return v.table.Append(text)
}

// expect makes room for that many strings in all.
func (v *vocabulary) expect(count int) {
	if count <= v.reservedWords {
		return
	}

	v.reservedWords = count
	if !v.stop.stopOn(v.memory.Set(ids.TableBytes(v.reservedWords, v.reservedBytes))) {
		v.table.Grow(count - v.table.Len())
	}
}

// makeRoom reserves the memory for one more string of that length, and reports whether it could.
func (v *vocabulary) makeRoom(length int) bool {
	if v.table.Len() < v.reservedWords && v.textBytes+length <= v.reservedBytes {
		return true
	}

	v.reservedWords = max(v.reservedWords, v.table.Len()+wordsPerStep)
	v.reservedBytes = v.textBytes + length + bytesPerStep

	return !v.stop.stopOn(v.memory.Set(ids.TableBytes(v.reservedWords, v.reservedBytes)))
}

// finish returns the strings by number, and frees the table. The strings stay reserved.
func (v *vocabulary) finish() []string {
	texts := make([]string, v.table.Len())
	for number := range texts {
		texts[number] = v.table.Name(int32(number))
	}

	v.table = nil
	v.memory.Lower(stringsBytes(texts))

	return texts
}

// stringsBytes returns the memory of some strings, with their headers and what the allocator rounds them up by.
func stringsBytes(texts []string) int64 {
	const headerBytes, roundingBytes = 16, 8

	size := int64(headerBytes+roundingBytes) * int64(len(texts))
	for _, text := range texts {
		size += int64(len(text))
	}

	return size
}
