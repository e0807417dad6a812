package restaurants

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// A view is the results of a dataset's last build, with its shops as of now.
type view struct {
	*model
	// built is that build's, but its version is the sum with that of the shops, since a list changes with those too.
	built    store.Built
	shops    *shopList
	versions store.DatasetVersions
}

// openView must be called under a hold on the cache, if the results are to be used for long.
func (s *Service) openView(ctx context.Context, dataset string) (v view, err error) {
	v.versions, err = s.store.DatasetVersions(ctx, dataset)
	if err != nil {
		return view{}, err
	}

	v.model, v.built, err = s.loader.At(ctx, dataset, v.versions.Of(Model))
	if err != nil {
		return view{}, err
	}

	shops, shopsBuilt, err := s.shops.At(ctx, dataset, v.versions.Of(ShopsModel))
	if err != nil {
		return view{}, err
	}

	v.shops = shops
	v.built.Version += shopsBuilt.Version

	return v, nil
}

// A ranking is one query's groups of restaurants, which are not ranked yet.
type ranking struct {
	view
	query Query
	// fields are those that the rows get, and groupBy is nil if the rows have no groups.
	fields  []fields.Field
	groupBy *fields.Field
	// groups are in order of value, with that of the restaurants which lack the property last. Without groupBy there is one.
	groups []group
	// withoutShop counts the ranked restaurants that have no shop, where the query uses properties.
	withoutShop int

	reservation *memory.Reservation
}

// A group is the restaurants that pass the filter and have one value of a property.
type group struct {
	value property.Value
	// members are in ascending order. Nil stands for all restaurants.
	members []int32
}

func newRanking(ctx context.Context, v view, q Query, reservation *memory.Reservation) (*ranking, error) {
	r := &ranking{view: v, query: q, groups: []group{{}}, reservation: reservation}
	schema := v.shops.schema

	filter, err := schema.BindFilter(ctx, q.Filter)
	if err != nil {
		return nil, err
	}

	if q.Fields != nil {
		r.fields, err = schema.FindAll(*q.Fields, false)
		if err != nil {
			return nil, err
		}
	}

	if q.GroupBy != "" {
		field, err := schema.Find("group_by", q.GroupBy, false)
		if err != nil {
			return nil, err
		}
		r.groupBy = &field
	}

	if filter == nil && r.groupBy == nil && len(r.fields) == 0 {
		return r, nil
	}

	return r, r.formGroups(ctx, filter)
}

// formGroups goes through all ranked restaurants. The filter may be nil.
func (r *ranking) formGroups(ctx context.Context, filter *rule.Bound) error {
	// A member is in a slice that doubles, and a group in a map that does, and then in a list.
	const memberBytes, groupBytes = 2 * 4, 3*56 + 8

	var (
		members  = map[property.Value][]int32{}
		finder   = shopFinder{list: r.shops}
		current  record
		size     int
		reserved = usage.Reserve(r.reservation.Reserver(ctx)).NewMeter()
	)

	for number, id := range r.ids {
		var hasShop bool
		current, hasShop = finder.find(id, r.names[number])
		if !hasShop {
			r.withoutShop++
		}

		hasFewDishes := r.means.Tally(int32(number)).Count < r.query.MinDishes
		if hasFewDishes || (filter != nil && !filter.Passes(&current)) {
			continue
		}

		for value := range r.groupsOf(&current) {
			// A list may have one element twice.
			if others := members[value]; len(others) == 0 || others[len(others)-1] != int32(number) {
				members[value] = append(others, int32(number))
				size += memberBytes
			}
		}

		if err := reserved.Raise(roundUp(size + groupBytes*len(members))); err != nil {
			return err
		}
	}

	if err := fields.ExplainStop("filter", filter); err != nil {
		return err
	}

	r.groups = r.groups[:0]
	for _, value := range slices.SortedFunc(maps.Keys(members), compareGroups) {
		r.groups = append(r.groups, group{value: value, members: members[value]})
	}

	return ctx.Err()
}

// groupsOf yields the value of each group that a restaurant is in. With a list it is in that of every element.
func (r *ranking) groupsOf(restaurant *record) iter.Seq[property.Value] {
	return func(yield func(property.Value) bool) {
		var value property.Value
		if r.groupBy != nil {
			value = restaurant.Value(r.groupBy.Number)
		}

		switch {
		case value.Type() != property.List:
			yield(value)
		case property.TextsOf(value).Len() == 0:
			yield(property.Value{})
		default:
			for element := range value.Elements() {
				if !yield(property.NewText(element)) {
					return
				}
			}
		}
	}
}

func compareGroups(a, b property.Value) int {
	switch {
	case a.IsSet() && b.IsSet():
		return property.Compare(a, b)
	case a.IsSet():
		return -1
	case b.IsSet():
		return 1
	default:
		return 0
	}
}

// mostRows returns how many rows the pages of all groups can have together.
func (r *ranking) mostRows() (rows int) {
	for _, g := range r.groups {
		size := len(g.members)
		if g.members == nil {
			size = len(r.ids)
		}
		rows += min(max(size-r.query.Page.Offset, 0), r.query.Page.Limit)
	}

	return rows
}

// eachGroup ranks the groups in turn, and calls visit with the query's page of each.
func (r *ranking) eachGroup(ctx context.Context, visit func(g *group, page []compute.Scored) error) error {
	query := compute.MeanQuery{
		Kind:     meanKinds[cmp.Or(r.query.RankBy, "mean")],
		Prior:    r.query.prior(),
		MinCount: r.query.MinDishes,
		Limit:    paging.End(r.query.Page),
	}

	held := r.reservation.Bytes()
	for i := range r.groups {
		best, err := r.best(ctx, r.groups[i], query)
		if err != nil {
			return err
		}

		if err := visit(&r.groups[i], paging.Cut(best, r.query.Page)); err != nil {
			return err
		}

		r.reservation.TryResize(held)
	}

	return nil
}

// describe returns the row at a place on a group's page, and the record that has its properties.
func (r *ranking) describe(g *group, place int, scored compute.Scored) (RankedRestaurant, *record) {
	restaurant, _ := r.shops.find(r.ids[scored.Item], r.names[scored.Item])
	tally := r.means.Tally(scored.Item)

	row := RankedRestaurant{
		Rank:   r.query.Page.Offset + place + 1,
		ID:     restaurant.id,
		Name:   restaurant.name,
		Rating: scored.Score,
		Dishes: tally.Count,
		Sales:  tally.Weight,
	}
	if r.groupBy != nil {
		row.Group = &g.value
	}

	return row, &restaurant
}

func (r *ranking) best(ctx context.Context, g group, q compute.MeanQuery) ([]compute.Scored, error) {
	if g.members == nil {
		return r.model.best(ctx, q, r.reservation)
	}

	return r.means.BestAmong(ctx, q, g.members, r.reservation.Reserver(ctx))
}

// notes points out restaurants that no shop describes, since IDs that differ between two files are easily missed.
func (r *ranking) notes() []string {
	if r.withoutShop == 0 || len(r.shops.records) == 0 {
		return nil
	}

	return []string{fmt.Sprintf("%d of the %d ranked restaurants have no shop of their restaurant_id, and so no properties.",
		r.withoutShop, len(r.ids))}
}
