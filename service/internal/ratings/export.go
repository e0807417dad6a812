package ratings

import (
	"cmp"
	"context"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// RatingsTable exports the ratings themselves.
func (s *Service) RatingsTable() export.Table {
	return export.Table{
		Name:  "ratings",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "user", Type: tabular.ID},
			{Name: "item", Type: tabular.ID},
			{Name: "rating", Type: tabular.Float},
			{Name: "time", Type: tabular.Time, Optional: true},
		},
		Write: s.exportRatings,
	}
}

func (s *Service) exportRatings(ctx context.Context, e *export.Export) error {
	space := s.newExportMemory("")
	defer space.reservation.Release()

	return s.store.ExportRatings(ctx, e.Versions.DatasetID, func(user store.UserRatings) error {
		if err := space.need(ctx, exportedRatingsBytes(user.Ratings)); err != nil {
			return err
		}

		for _, rating := range user.Ratings {
			e.Out.Text(user.User)
			e.Out.Text(rating.Item)
			e.Out.Float(rating.Value)
			e.Out.Time(rating.Time)

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}

		return nil
	})
}

// exportedRatingsBytes returns what a user's ratings take in an export, with the database's row, which has the IDs too.
func exportedRatingsBytes(ratings []store.Rating) int64 {
	const ratingBytes = 48 + 4 + 3*12

	bytes := ratingBytes * int64(len(ratings))
	for i := range ratings {
		bytes += 2 * int64(len(ratings[i].Item))
	}

	return bytes
}

// CooccurrenceTable exports the item-by-item matrix, a row of the file for each cell that is not 0.
func (s *Service) CooccurrenceTable() export.Table {
	return export.Table{
		Name:  "cooccurrence",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "item", Type: tabular.ID},
			{Name: "neighbor", Type: tabular.ID},
			{Name: "score", Type: tabular.Float},
		},
		Line: tabular.Line{Pattern: "{item}:{neighbor}\t{score}", Separators: ":\t\r\n"},
		Write: func(ctx context.Context, e *export.Export) error {
			return s.withExportedModel(ctx, e, "", exportCooccurrence)
		},
	}
}

func exportCooccurrence(ctx context.Context, e *export.Export, m exportedModel) error {
	if m.settings.Measure == compute.Count {
		e.ScoresAreCounts()
	}

	// The cells of a row are appended to a buffer, which is copied as it grows.
	if err := m.space.need(ctx, 2*bytesPerScored*m.mostScores(1)); err != nil {
		return err
	}

	var cells []compute.Scored
	for item := range int32(m.items.Len()) {
		if err := ctx.Err(); err != nil {
			return err
		}

		if m.dropped[item] {
			continue
		}

		itself := []compute.Scored{{Item: item, Score: 1}}

		weights, release, err := m.acquire(ctx, scoring{preferences: itself, read: m.read})
		if err != nil {
			return err
		}

		cells = weights.AppendScores(cells[:0], itself)
		release()

		for _, cell := range cells {
			if m.dropped[cell.Item] {
				continue
			}

			e.Out.Text(m.items.Name(item))
			e.Out.Text(m.items.Name(cell.Item))
			e.Out.Float(cell.Score)

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}
	}

	return nil
}

// RecommendationsTable exports every user's recommendations, without the rows that would only top a list up.
func (s *Service) RecommendationsTable() export.Table {
	return export.Table{
		Name:  "recommendations",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "user", Type: tabular.ID},
			{Name: "item", Type: tabular.ID},
			{Name: "score", Type: tabular.Float},
			{Name: "rank", Type: tabular.Int},
		},
		Line:  tabular.Line{Pattern: "{user}\t{item}:{score}", Separators: ":\t\r\n"},
		Takes: []string{"limit", "include_seen"},
		Write: func(ctx context.Context, e *export.Export) error {
			return s.withExportedModel(ctx, e, "Lower limit", s.exportRecommendations)
		},
	}
}

func (s *Service) exportRecommendations(ctx context.Context, e *export.Export, m exportedModel) error {
	if e.IsHadoop() {
		checkUser := func(user string) error { return e.CheckID("user", user) }
		if err := s.store.ExportRaters(ctx, e.Versions.DatasetID, checkUser); err != nil {
			return err
		}
	}

	ranker := newUserRanker(e, m)

	return s.store.ExportRatings(ctx, e.Versions.DatasetID, func(user store.UserRatings) error {
		rows, err := ranker.rank(ctx, user.Ratings)
		if err != nil {
			return err
		}

		for i, row := range rows {
			e.Out.Text(user.User)
			e.Out.Text(m.items.Name(row.Item))
			e.Out.Float(row.Score)
			e.Out.Int(int64(i + 1))

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}

		return ctx.Err()
	})
}

// exportedModel is a model as an export sees it. An export looks at every item many times over, so it asks the
// catalog about each only once, and works with the items' numbers from there on.
type exportedModel struct {
	*model
	// dropped says, by number, which items no list may have.
	dropped []bool
	// read is nil unless the model is paged.
	read  store.NeighborReader
	space *exportMemory
}

// mostScores returns the most items that can have a score, for a user with so many preferences.
func (m *model) mostScores(preferences int) int64 {
	items := int64(m.items.Len())
	if m.settings.Neighbors == nil {
		return items
	}

	return min(items, int64(preferences)*int64(*m.settings.Neighbors))
}

// withExportedModel calls write with a model that no build can replace meanwhile. remedy says how to need less memory.
func (s *Service) withExportedModel(
	ctx context.Context, e *export.Export, remedy string, write func(context.Context, *export.Export, exportedModel) error,
) error {
	m, _, err := s.loader.At(ctx, e.Query.Dataset, e.Versions)
	if err != nil {
		return err
	}

	items, err := s.catalogs.Snapshot(ctx, e.Versions)
	if err != nil {
		return err
	}

	// An export has up to two flags for each item.
	space := s.newExportMemory(remedy)
	space.fixed = 2 * int64(m.items.Len())
	defer space.reservation.Release()

	if err := space.need(ctx, 0); err != nil {
		return err
	}

	list := itemlist.Plain(paging.Page{}, items)
	exported := exportedModel{model: m, dropped: make([]bool, m.items.Len()), space: space}

	for item := range int32(m.items.Len()) {
		id := m.items.Name(item)
		if list.Drops(id) {
			exported.dropped[item] = true
		} else if err := e.CheckID("item", id); err != nil {
			return err
		}
	}

	if m.paged == nil {
		return write(ctx, e, exported)
	}

	return m.paged.withReader(ctx, func(read store.NeighborReader) error {
		exported.read = read
		return write(ctx, e, exported)
	})
}

// A userRanker makes the lists of one user after another, and reuses its memory for each.
type userRanker struct {
	exportedModel
	limit       int
	includeSeen bool
	// inItemOrder lists a user's rows by item and not by score, as the classic Hadoop job does.
	inItemOrder bool

	// leftOut says, by number, which items the current user's list may not have.
	leftOut    []bool
	user       history
	scores     []compute.Scored
	candidates []rank.Candidate[int32]
	rows       []rank.Row[int32]
}

func newUserRanker(e *export.Export, m exportedModel) *userRanker {
	includeSeen := e.IsHadoop()
	if e.Query.IncludeSeen != nil {
		includeSeen = *e.Query.IncludeSeen
	}

	return &userRanker{
		exportedModel: m,
		limit:         e.Limit(),
		includeSeen:   includeSeen,
		inItemOrder:   e.IsHadoop(),
		leftOut:       slices.Clone(m.dropped),
	}
}

// rank returns the list of a user with these ratings. It is valid until the next call.
func (r *userRanker) rank(ctx context.Context, rated []store.Rating) ([]rank.Row[int32], error) {
	// A row is in the selection of the best, a score, a candidate and a row, and those buffers are copied as they grow.
	const rowBytes = 128

	rows := min(int64(r.limit), r.mostScores(len(rated)))
	if err := r.space.need(ctx, exportedRatingsBytes(rated)+historyItemBytes*int64(len(rated))+rowBytes*rows); err != nil {
		return nil, err
	}

	r.user = r.history(rated, r.user)

	weights, release, err := r.acquire(ctx, scoring{preferences: r.user.preferences, read: r.read})
	if err != nil {
		return nil, err
	}
	defer release()

	if !r.includeSeen {
		r.leaveOutRated()
		defer r.restoreRated()
	}

	best := func(q rank.Query[int32]) []rank.Candidate[int32] {
		r.candidates = r.candidates[:0]
		for _, scored := range r.score(weights, q) {
			r.candidates = append(r.candidates, rank.Candidate[int32](scored))
		}

		return r.candidates
	}

	pipeline := rank.Pipeline[int32]{
		Sources: []rank.Source[int32]{{Best: best}},
		Drop:    func(item int32) bool { return r.leftOut[item] },
		Limit:   r.limit,
	}
	r.rows = pipeline.RunInto(r.rows)

	return r.rows, nil
}

func (r *userRanker) leaveOutRated() {
	for _, item := range r.user.rated {
		r.leftOut[item] = true
	}
}

// restoreRated undoes leaveOutRated, for the next user.
func (r *userRanker) restoreRated() {
	for _, item := range r.user.rated {
		r.leftOut[item] = r.dropped[item]
	}
}

// score returns the current user's candidates, in the order of the file.
func (r *userRanker) score(weights matrix, q rank.Query[int32]) []compute.Scored {
	// All scores in order of item need no selection and no sorting. Unlike the best, they include those below 0.
	if r.inItemOrder && r.limit == export.NoLimit {
		r.scores = weights.AppendScores(r.scores[:0], r.user.preferences)

		return slices.DeleteFunc(r.scores, func(s compute.Scored) bool { return q.Skip(s.Item) })
	}

	best := weights.Recommend(compute.Query{Preferences: r.user.preferences, Limit: min(q.Limit, r.items.Len()), Skip: q.Skip})
	if r.inItemOrder {
		slices.SortFunc(best, func(a, b compute.Scored) int { return cmp.Compare(a.Item, b.Item) })
	}

	return best
}
