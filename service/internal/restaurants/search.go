package restaurants

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// A directory has the names of all of a dataset's restaurants, whether or not they are ranked, in order of ID.
type directory struct {
	ids, names []string
	index      *textindex.TitleIndex
	textBytes  int
}

func (d *directory) Bytes() int { return d.listBytes() + d.index.Bytes() }

func (d *directory) listBytes() int { return stringBytes*(cap(d.ids)+cap(d.names)) + d.textBytes }

func (d *directory) name(row int32) string { return d.names[row] }

// currentDirectory returns the directory as of a view's versions. Its own version rises with that of either kind of data.
func (s *Service) currentDirectory(ctx context.Context, versions store.DatasetVersions) (*directory, int64, error) {
	key := modelcache.Key{Dataset: versions.DatasetID, Model: directoryKey}
	version := versions.Of(Model).Data + versions.Of(ShopsModel).Data

	d, built, err := modelcache.GetOrLoad(ctx, s.loader.Registry.Cache(), key, version,
		func(ctx context.Context) (*directory, store.Built, error) { return s.loadDirectory(ctx, key.Dataset) })

	return d, built.Version, err
}

func (s *Service) loadDirectory(ctx context.Context, dataset int64) (*directory, store.Built, error) {
	const roundingBytes = 8

	reservation := s.budget.NewReservation("Indexing the restaurants' names", fewerRestaurants)
	defer reservation.Release()

	reserve := usage.Reserve(reservation.Reserver(ctx))
	held := reserve.NewMeter()

	d := &directory{}
	version, err := s.store.EachRestaurantName(ctx, dataset, func(id, name string) error {
		d.ids = append(d.ids, id)
		d.names = append(d.names, name)
		d.textBytes += len(id) + len(name) + roundingBytes

		return held.Raise(roundUp(d.listBytes()))
	})
	if err != nil {
		return nil, store.Built{}, err
	}

	d.index, err = textindex.NewTitleIndex(ctx, int32(len(d.ids)), d.name, reserve)

	return d, store.Built{Version: version}, err
}

// SearchQuery asks for a page of all restaurants, ranked or not.
type SearchQuery struct {
	Dataset string
	Page    paging.Page
	// Search finds names by their words or the beginnings of those, best match first. Without it, restaurants go by ID.
	Search string
	// Filter is as in a Query. Without Fields, every row has all its properties.
	Filter string
	Fields []string
}

// FoundRestaurant is a restaurant without its dishes. Its figures are over those that counted in the last build.
type FoundRestaurant struct {
	ID   string `json:"restaurant_id"`
	Name string `json:"name"`
	// Rating is the plain mean, or nil if no dish counts.
	Rating     *float64        `json:"rating"`
	Dishes     int64           `json:"dishes"`
	Sales      int64           `json:"sales"`
	Properties property.Values `json:"properties"`
}

// Found is a page of restaurants.
type Found struct {
	paging.Ranking[FoundRestaurant]
	// Total counts those of all pages.
	Total int `json:"total"`
}

// Search lists restaurants, or finds them by name.
func (s *Service) Search(ctx context.Context, q SearchQuery) (Found, error) {
	if err := cmp.Or(check.Search(q.Search), check.DatasetName(q.Dataset), paging.Check(q.Page)); err != nil {
		return Found{}, err
	}

	ctx, releaseResults := s.loader.Registry.Cache().Hold(ctx)
	defer releaseResults()

	v, err := s.openView(ctx, q.Dataset)
	if err != nil {
		return Found{}, err
	}

	shown := v.shops.schema.Properties()
	if len(q.Fields) > 0 {
		shown, err = v.shops.schema.FindAll(q.Fields, false)
		if err != nil {
			return Found{}, err
		}
	}

	d, version, err := s.currentDirectory(ctx, v.versions)
	if err != nil {
		return Found{}, err
	}

	const entryBytes = 2 * 16

	searchBytes := textindex.SearchBytes(int32(len(d.ids))) + entryBytes*int64(min(paging.End(q.Page), len(d.ids)))
	answer := memory.Meter{Purpose: "Listing the restaurants", Remedy: "Lower offset or limit, or name fewer fields"}
	if err := answer.Add(ctx, searchBytes+fields.ValuesBytes(shown)*int64(q.Page.Limit)); err != nil {
		return Found{}, err
	}

	best, total, err := d.find(ctx, q, v.shops)
	if err != nil {
		return Found{}, err
	}

	page := Found{Ranking: paging.NewRanking([]FoundRestaurant{}, v.built), Total: total}
	page.Version += version // A restaurant is listed as soon as it is uploaded, before any build.
	for _, entry := range paging.Cut(best, q.Page) {
		page.Results = append(page.Results, v.describeFound(d.ids[entry.Item], d.names[entry.Item], shown))
	}

	return page, nil
}

// find returns the best matches up to the end of a query's page, and how many there are in all.
func (d *directory) find(ctx context.Context, q SearchQuery, shops *shopList) (best []rank.Entry[int32], total int, err error) {
	filter, err := shops.schema.BindFilter(ctx, q.Filter)
	if err != nil {
		return nil, 0, err
	}

	var (
		top     rank.Top[int32]
		finder  = shopFinder{list: shops}
		current record
	)
	top.Reset(paging.End(q.Page), math.Inf(-1))

	for row, relevance := range d.matches(q.Search) {
		current, _ = finder.find(d.ids[row], d.names[row])
		if filter == nil || filter.Passes(&current) {
			total++
			top.Offer(rank.Entry[int32]{Item: row, Score: relevance})
		}
	}

	return top.Best(), total, fields.ExplainStop("filter", filter)
}

// matches yields in ascending order the rows whose names match a search, with their relevance. A blank search matches all.
func (d *directory) matches(text string) iter.Seq2[int32, float64] {
	return func(yield func(int32, float64) bool) {
		if strings.TrimSpace(text) == "" {
			for row := range int32(len(d.ids)) {
				if !yield(row, 0) {
					return
				}
			}
			return
		}

		search := textindex.NewSearch(text)
		for match := range search.Matches(d.index, d.name) {
			if !yield(match.Row, search.Relevance(match, d.name(match.Row))) {
				return
			}
		}
	}
}

func (v view) describeFound(id, name string, shown []fields.Field) FoundRestaurant {
	restaurant, _ := v.shops.find(id, name)
	row := FoundRestaurant{ID: id, Name: restaurant.name, Properties: fields.Values(&restaurant, shown)}

	if number, isRanked := slices.BinarySearch(v.ids, id); isRanked {
		tally := v.means.Tally(int32(number))
		rating, _ := tally.Mean().Float64()

		row.Rating = &rating
		row.Dishes = tally.Count
		row.Sales = tally.Weight
	}

	return row
}
