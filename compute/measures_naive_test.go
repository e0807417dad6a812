package compute

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// weights is a whole item-by-item matrix.
type weights [][]float64

func (s sample) table(cell func(j, i int) float64) weights {
	w := make(weights, s.items)
	for j := range w {
		w[j] = make([]float64, s.items)
		for i := range w[j] {
			w[j][i] = cell(j, i)
		}
	}

	return w
}

// gram returns Aᵀ·diag(d^−γ)·A.
func (s sample) gram(gamma float64) weights {
	h := s.table(func(int, int) float64 { return 0 })
	for size := 1; size <= s.items; size++ { // smallest first, so that sums which are equal on paper tie
		for _, basket := range s.baskets {
			if len(basket) != size {
				continue
			}
			weight := math.Pow(float64(size), -gamma)
			for _, j := range basket {
				for _, i := range basket {
					h[j][i] += weight
				}
			}
		}
	}

	return h
}

// weights returns the whole matrix of a measure other than the blend, straight from its formula.
func (s sample) weights(measure Measure, p Parameters, minSupport int) weights {
	counts, all := s.gram(0), float64(len(s.baskets))
	var inner weights
	switch measure {
	case RP3:
		inner = s.gram(p.RP3.Gamma)
	case Ridge:
		inner = s.regress(p.Ridge, minSupport)
	case Spectral:
		inner, _ = s.project(p.Spectral.Vectors)
	default:
	}
	return s.table(func(j, i int) float64 {
		c, a, b := counts[j][i], counts[j][j], counts[i][i]
		if i == j || c < float64(max(minSupport, 1)) {
			return 0
		}
		switch measure {
		case Cosine:
			return c / math.Sqrt(a*b)
		case Jaccard:
			return c / (a + b - c)
		case Lift:
			return c * all / (a * b)
		case LLR:
			if c*all <= a*b {
				return 0
			}
			return 2 * (xLogX(c, a-c, b-c, all-a-b+c, all) - xLogX(a, all-a, b, all-b))
		case RP3:
			return math.Pow(a, -p.RP3.Alpha) * math.Pow(b, -p.RP3.Beta) * inner[j][i]
		case Ridge:
			return math.Pow(a, -p.Ridge.Alpha) * math.Pow(b, -p.Ridge.Beta) * inner[j][i]
		case Spectral:
			return inner[j][i] * math.Sqrt(b/a)
		default:
			return c
		}
	})
}

func xLogX(values ...float64) (sum float64) {
	for _, x := range values {
		if x > 0 {
			sum += x * math.Log(x)
		}
	}

	return sum
}

func (s sample) regress(p RidgeParameters, minSupport int) weights {
	counts, h, w := s.gram(0), s.gram(p.Gamma), s.table(func(int, int) float64 { return 0 })
	for i := range s.items {
		var near []Scored
		for j := range s.items {
			if j != i && counts[j][i] >= float64(max(minSupport, 1)) {
				near = append(near, Scored{int32(j), h[j][i] * math.Pow(counts[j][j], -p.Discount)})
			}
		}

		near = naiveBest(near, p.Candidates)
		if len(near) == 0 {
			continue
		}
		system, right := mat.NewDense(len(near), len(near), nil), mat.NewVecDense(len(near), nil)
		for row, j := range near {
			for column, k := range near {
				system.Set(row, column, h[j.Item][k.Item])
			}
			system.Set(row, row, h[j.Item][j.Item]+p.Lambda)
			right.SetVec(row, h[j.Item][i])
		}

		var solution mat.VecDense
		if err := solution.SolveVec(system, right); err != nil {
			panic(err)
		}
		for row, j := range near {
			w[j.Item][i] = solution.AtVec(row)
		}
	}

	return w
}

// project returns VVᵀ, and how far the last singular value taken is above the next. Without such a gap, V
// is not unique.
func (s sample) project(vectors int) (projection weights, gap float64) {
	counts := s.gram(0)
	if held := len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.baskets...))))); vectors >= held {
		vectors = max(held/2, 1)
	}

	a := mat.NewDense(len(s.baskets)+1, s.items, nil)
	for u, basket := range s.baskets {
		for _, i := range basket {
			a.Set(u, int(i), 1/math.Sqrt(float64(len(basket))*counts[i][i]))
		}
	}

	var svd mat.SVD
	var v mat.Dense
	svd.Factorize(a, mat.SVDThin)
	svd.VTo(&v)
	values, taken := append(svd.Values(nil), 0), 0
	for gap = 1; taken < vectors && values[taken] > 1e-7; taken++ {
		gap = values[taken] - values[taken+1]
	}

	return s.table(func(j, i int) (sum float64) {
		for k := range taken {
			sum += v.At(j, k) * v.At(i, k)
		}
		return sum
	}), gap
}
