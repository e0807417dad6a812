package content

import (
	"context"

	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/catalog"
)

// titleIndexes has the index of each of a snapshot's segments, by its serial.
type titleIndexes map[uint64]*textindex.TitleIndex

func (t titleIndexes) Bytes() int {
	bytes := 0
	for _, index := range t {
		bytes += index.Bytes()
	}

	return bytes
}

func (t titleIndexes) update(ctx context.Context, items *catalog.Snapshot, reserve usage.Reserve) (titleIndexes, error) {
	next := titleIndexes{}

	for _, part := range items.Parts() {
		if known := t[part.Serial()]; known != nil {
			next[part.Serial()] = known
			continue
		}

		index, err := textindex.NewTitleIndex(ctx, part.Len(), titlesOf(part), reserve)
		if err != nil {
			return nil, err
		}
		next[part.Serial()] = index
	}

	return next, nil
}

func titlesOf(part catalog.Part) func(row int32) string {
	return func(row int32) string { return part.Record(row).Title() }
}
