package compute

import (
	"context"
	"slices"
)

// blendPart is a measure's share in a blend.
type blendPart struct {
	measure Measure
	share   float64
}

// parts returns every measure's share, in the order in which to build them. Those that need the most scratch space
// come first, while the fewest finished parts are in memory.
func (p BlendParameters) parts() []blendPart {
	return []blendPart{
		{Spectral, p.Spectral},
		{Ridge, p.Ridge},
		{RP3, p.RP3},
		{LLR, p.LLR},
		{Lift, p.Lift},
		{Jaccard, p.Jaccard},
		{Cosine, p.Cosine},
		{Count, p.Count},
	}
}

// present returns the parts that have a share.
func (p BlendParameters) present() []blendPart {
	return slices.DeleteFunc(p.parts(), func(part blendPart) bool { return part.share == 0 })
}

// share returns a pointer to the share of a measure, which must not be the blend itself.
func (p *BlendParameters) share(m Measure) *float64 {
	return map[Measure]*float64{
		Count:    &p.Count,
		Cosine:   &p.Cosine,
		Jaccard:  &p.Jaccard,
		Lift:     &p.Lift,
		LLR:      &p.LLR,
		RP3:      &p.RP3,
		Ridge:    &p.Ridge,
		Spectral: &p.Spectral,
	}[m]
}

// scaledModel is a built part of a blend, with the factor that its weights are multiplied by.
type scaledModel struct {
	*Neighbors
	factor float64
}

// blend builds each measure that has a share, adds up their scaled weights, and keeps the largest sums.
func (b *builder) blend(ctx context.Context, m modelSpec, p progress, ready readyFunc) (*Neighbors, error) {
	models, err := b.buildParts(ctx, m, p.part(0, 0.9))
	if err != nil {
		return nil, err
	}

	return b.collectRows(ctx, b.planAdding(models, m.keep, p.part(0.9, 1)), ready, func() rowFunc {
		adder := rowAdder{sums: make([]float64, len(b.items))}
		return func(item int32) (int32, []sortKey) {
			for _, model := range models {
				adder.add(model.rows[item], model.factor)
			}
			return item, adder.drainBest(m.keep)
		}
	})
}

// planAdding plans the job that adds up the rows of a blend's parts. A row of the sum is at least as long as the
// longest of those.
func (b *builder) planAdding(models []scaledModel, keep int, p progress) rowPlan {
	plan := rowPlan{job: b.uniformJob(len(b.items), p)}

	mostTerms := 0
	for item := range b.items {
		longest, terms := 0, 0
		for _, model := range models {
			longest = max(longest, len(model.rows[item].items))
			terms += len(model.rows[item].items)
		}

		plan.neighbors += int64(longest)
		plan.uncertain += int64(min(terms, keep) - longest)
		mostTerms = max(mostTerms, terms)
	}
	plan.scratch = bytesOf(len(b.items), 8) + bytesOf(mostTerms, neighborBytes) + selectorBytes(mostTerms)

	return plan
}

// buildParts builds the parts of a blend. The measures' weights differ in size by orders of magnitude, so each part is
// scaled until its average row sums to its share.
func (b *builder) buildParts(ctx context.Context, m modelSpec, p progress) ([]scaledModel, error) {
	parts := m.parameters.Blend.present()

	models := make([]scaledModel, len(parts))
	for i, part := range parts {
		spec := m.part(part.measure)
		n, err := memoize(b.cache.models, spec, func() (*Neighbors, error) {
			return b.build(ctx, spec, p.step(i, len(parts)), nil)
		})
		if err != nil {
			return nil, err
		}

		models[i].Neighbors = n
		if total := n.total(); total > 0 {
			models[i].factor = part.share * float64(b.heldItems()) / total
		}
	}

	return models, nil
}

// rowAdder is one worker's scratch space for adding up rows.
type rowAdder struct {
	sums     []float64 // by item
	items    []int32   // those added to, with repeats
	weights  []float64
	selector selector
}

func (a *rowAdder) add(row neighborRow, factor float64) {
	a.items = append(a.items, row.items...)
	for k, item := range row.items {
		a.sums[item] += float64(factor * row.weights[k]) // The conversion forbids a fused multiply-add.
	}
}

// drainBest returns the largest sums, and leaves a empty.
func (a *rowAdder) drainBest(keep int) []sortKey {
	items := a.items
	weights := resized(a.weights, len(items))
	for k, item := range items {
		weights[k] = a.sums[item]
		a.sums[item] = 0 // A repeat of the item then weighs 0, and is not selected.
	}

	a.items = items[:0]
	a.weights = weights

	return a.selector.best(items, weights, nil, keep)
}
