package itemlist

import (
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// FirstRecords answers a query from a source's own records, which are already in order.
func FirstRecords[Record any](q SourceQuery, ordered []Record, itemOf func(Record) string) []Record {
	var first []Record
	for _, record := range ordered {
		if len(first) == q.Limit {
			break
		}
		if !q.Skip(itemOf(record)) {
			first = append(first, record)
		}
	}

	return first
}

// Candidates converts the entries that a rank.Top has selected.
func Candidates(best []rank.Entry[string]) []Candidate {
	return sliceutil.Map(best, func(e rank.Entry[string]) Candidate { return Candidate{Item: e.Item, Score: e.Score} })
}
