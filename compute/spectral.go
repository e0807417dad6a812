package compute

import (
	"context"
	"math"

	"github.com/covisit/covisit/compute/internal/dense"
)

// The spectral measure is the ideal low-pass filter of graph-based collaborative filtering (GF-CF). It normalizes A by
// the sizes of its rows and columns, and takes the leading right singular vectors V. An item's row of V is its
// embedding, and two items that share a basket are weighed by the dot product of their embeddings.

// spectralNoise is the cosine of two embeddings below which their dot product is taken for rounding error.
const spectralNoise = 1e-5

// embedding is V, with a row for each rank that some basket holds.
type embedding struct {
	width int // padded with zeros to a multiple of [dense.Panel]
	cells []float32
}

func (e *embedding) row(rank int32) []float32 { return e.cells[int(rank)*e.width:][:e.width] }

func (e *embedding) bytes() int64 { return bytesOf(len(e.cells), 4) }

func (b *builder) spectral(ctx context.Context, m modelSpec, p progress, ready readyFunc) (*Neighbors, error) {
	v, err := memoize(b.cache.embeddings, m.embeddingKey(), func() (*embedding, error) {
		return b.singularVectors(ctx, m.parameters.Spectral.Vectors, p.part(0, 0.6))
	})
	if err != nil {
		return nil, err
	}

	return b.weigh(ctx, m, b.spectralFormula(v), p.part(0.6, 1), ready)
}

// spectralFormula returns the formula a^−0.5 · (VVᵀ)[j][i] · b^0.5 of [SpectralParameters].
func (x *pairIndex) spectralFormula(v *embedding) formula {
	roots := x.popularityPowers(0.5)

	norms := make([]float64, x.heldItems())
	for rank := range norms {
		vector := v.row(int32(rank))
		norms[rank] = math.Sqrt(float64(dense.Dot(vector, vector)))
	}

	weigh := func(row int32, columns []int32, weights []float64) {
		vector := v.row(row)
		noise := spectralNoise * norms[row]
		for k, column := range columns {
			product := float64(dense.Dot(vector, v.row(column)))
			if product <= noise*norms[column] {
				product = 0
			}
			weights[k] = product * roots[column] / roots[row]
		}
	}

	return formula{newWeighFunc: func([]float64) weighFunc { return weigh }}
}

// singularVectors finds the leading right singular vectors of the normalized A.
func (b *builder) singularVectors(ctx context.Context, vectors int, p progress) (*embedding, error) {
	// With a vector for each item, VVᵀ would be the identity, and would relate no item to another.
	items := b.heldItems()
	if vectors >= items {
		vectors = max(items/2, 1)
	}

	before := b.work.bytes
	transpose := matrixBytes(items, len(b.ranked.columns))
	if err := b.reserve(transpose + dense.SVDBytes(b.ranked.rows(), items, vectors)); err != nil {
		return nil, err
	}

	svd := dense.SVD{
		Matrix:    normalized(b.ranked),
		Transpose: normalized(b.ranked.transpose(items)),
		Progress:  p.report,
		Parallel: func(rows int, newWorker func() func(int32)) error {
			return b.uniformJob(rows, nil).run(ctx, newWorker)
		},
	}
	cells, width, err := svd.RightVectors(vectors)
	if err != nil {
		return nil, err
	}

	v := &embedding{width: width, cells: cells}
	b.work.shrinkTo(before + v.bytes())

	return v, nil
}

// normalized returns m with each row to be divided by the square root of its size.
func normalized(m matrix) dense.Sparse {
	return dense.Sparse{Starts: m.starts, Columns: m.columns, Scales: m.sizePowers(-0.5)}
}
