package rank

import (
	"cmp"
	"math"
	"slices"
)

// What the rows that come from no source are called.
const (
	SourcePin     = "pin"
	SourceExplore = "explore"
)

// Cap limits how many rows a group of items may have, such as those of one brand. One serves one run of a pipeline.
type Cap[Item comparable] interface {
	// IsFull reports whether a group of the item has all its rows. Once it is true of an item, it stays so.
	IsFull(Item) bool
	// Add counts a row.
	Add(Item)
}

// Pin puts an item at a position, from 1, unless the filter drops it. Of two pins for one position the earlier gets
// it, and the other the next. Pins that lie past the end of a list follow its last row.
//
// Pins come after the cap. So a pinned item counts against its group only if a source would have listed it anyway.
type Pin[Item comparable] struct {
	Item     Item
	Position int
}

// Exploration gives evenly spaced places to items that the sources would seldom list.
type Exploration[Item comparable] struct {
	// Share of the places is from 0 to 1.
	Share float64
	// Phase, from 0 to below 1, shifts the places. The first place is among them only if Share is 1.
	Phase float64
	// Draw returns some items that the query lets through, in the order in which to list them. The query has no Limit, and
	// nothing in it depends on the page. Draw is called again when its items are used up, or their groups are full.
	Draw func(Query[Item]) []Item
}

// maxDraws bounds the work of exploring.
const maxDraws = 10

// placesAmong returns how many of a list's first places are for exploring.
func (e *Exploration[Item]) placesAmong(places int) int {
	// A share such as 0.29 is a little less as a float64, and must still give 29 places of 100. So the shift is kept a
	// little above 0, and a little below what would give the first place away.
	const margin = 1e-6
	shift := (1 - e.Share) * min(max(e.Phase, margin), 1-margin)

	return int(math.Floor(float64(places)*e.Share + shift))
}

// A placer fills a list's places one by one. No step looks at where the page ends, other than to stop there, so every
// page is a part of the same list.
type placer[Item cmp.Ordered] struct {
	fetcher[Item]
	rows []Row[Item]

	// pins are those still to be placed, in order, and pinned has the items of all.
	pins   []Pin[Item]
	pinned map[Item]bool

	// toExplore is what is left of the last draw. listed is kept only for exploring, which could otherwise give the same
	// item as a source.
	toExplore       []Item
	draws, explored int
	listed          map[Item]bool
}

// fillPlaces makes the list up to the end of the page, with all the stages.
func (p Pipeline[Item]) fillPlaces(rows []Row[Item]) []Row[Item] {
	pl := &placer[Item]{fetcher: fetcher[Item]{Pipeline: &p}, rows: rows}
	pl.preparePins()
	if p.Explore != nil {
		pl.listed = map[Item]bool{}
	}

	pl.fillReservedPlaces()
	for _, source := range p.Sources {
		if pl.room() > 0 {
			pl.fillFrom(source)
		}
	}

	for len(pl.pins) > 0 && pl.room() > 0 {
		pl.placePin()
	}

	return pl.rows
}

func (p *Pipeline[Item]) drops(item Item) bool { return p.Drop != nil && p.Drop(item) }

func (p *Pipeline[Item]) isCapped(item Item) bool { return p.Cap != nil && p.Cap.IsFull(item) }

func (pl *placer[Item]) room() int { return pl.Offset + pl.Limit - len(pl.rows) }

// preparePins keeps the first pin of each item that passes the filter.
func (pl *placer[Item]) preparePins() {
	if len(pl.Pins) == 0 {
		return
	}

	byPosition := slices.Clone(pl.Pins)
	slices.SortStableFunc(byPosition, func(a, b Pin[Item]) int { return cmp.Compare(a.Position, b.Position) })

	pl.pinned = make(map[Item]bool, len(byPosition))
	for _, pin := range byPosition {
		if !pl.pinned[pin.Item] && !pl.drops(pin.Item) {
			pl.pinned[pin.Item] = true
			pl.pins = append(pl.pins, pin)
		}
	}
}

func (pl *placer[Item]) fillFrom(source Source[Item]) {
	for row := range pl.ranked(source, pl.room()+len(pl.pinned)) {
		if !pl.admit(row.Item) || pl.pinned[row.Item] {
			continue
		}

		pl.rows = append(pl.rows, row)
		pl.fillReservedPlaces()

		if pl.room() == 0 {
			return
		}
	}
}

// admit counts an item against the cap, and reports whether it may be listed.
func (pl *placer[Item]) admit(item Item) bool {
	if pl.listed[item] || pl.isCapped(item) {
		return false
	}

	if pl.Cap != nil {
		pl.Cap.Add(item)
	}
	if pl.listed != nil {
		pl.listed[item] = true
	}

	return true
}

// fillReservedPlaces adds pins and explored items, for as long as the next place is for one.
func (pl *placer[Item]) fillReservedPlaces() {
	for pl.room() > 0 {
		position := len(pl.rows) + 1

		if len(pl.pins) > 0 && pl.pins[0].Position <= position {
			pl.placePin()
			continue
		}

		isForExploring := pl.Explore != nil && pl.explored < pl.Explore.placesAmong(position)
		if !isForExploring || !pl.placeExplored() {
			return
		}
	}
}

func (pl *placer[Item]) placePin() {
	pl.rows = append(pl.rows, Row[Item]{Item: pl.pins[0].Item, Source: SourcePin, Boost: 1})
	pl.pins = pl.pins[1:]
}

// placeExplored adds the next item to explore, and reports whether there was one.
func (pl *placer[Item]) placeExplored() bool {
	for len(pl.toExplore) > 0 || pl.draw() {
		item := pl.toExplore[0]
		pl.toExplore = pl.toExplore[1:]

		if pl.admit(item) {
			pl.rows = append(pl.rows, Row[Item]{Item: item, Source: SourceExplore, Boost: 1})
			pl.explored++

			return true
		}
	}

	return false
}

// draw gets more items to explore, and reports whether there are any.
func (pl *placer[Item]) draw() bool {
	if pl.draws == maxDraws {
		return false
	}

	skip := func(item Item) bool { return pl.listed[item] || pl.pinned[item] || pl.drops(item) || pl.isCapped(item) }
	pl.toExplore = pl.Explore.Draw(Query[Item]{Skip: skip, Among: pl.Among})
	pl.draws++

	// The query only gets stricter, so no later draw would find any either.
	if len(pl.toExplore) == 0 {
		pl.draws = maxDraws
	}

	return len(pl.toExplore) > 0
}
