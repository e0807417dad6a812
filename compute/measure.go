package compute

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Measure names a way to weigh the pair of items from j to i. Below, c is the number of baskets that hold
// both, a and b are the numbers that hold j and i, N is the number of baskets, and d is a basket's size.
type Measure string

// The measures. Those with parameters are described beside them.
const (
	Count    Measure = "count"    // c
	Cosine   Measure = "cosine"   // c / √(ab)
	Jaccard  Measure = "jaccard"  // c / (a + b − c)
	Lift     Measure = "lift"     // cN / (ab)
	LLR      Measure = "llr"      // Dunning's G² of (c, a−c, b−c, N−a−b+c), for pairs above chance
	RP3      Measure = "rp3"      // see [RP3Parameters]
	Ridge    Measure = "ridge"    // see [RidgeParameters]
	Spectral Measure = "spectral" // see [SpectralParameters]
	Blend    Measure = "blend"    // see [BlendParameters]
)

// Measures returns every measure, roughly from the simplest.
func Measures() []Measure {
	return []Measure{Count, Cosine, Jaccard, Lift, LLR, RP3, Ridge, Spectral, Blend}
}

func (m Measure) check() error {
	if !slices.Contains(Measures(), m) {
		return fmt.Errorf("measure is %q, but must be one of %v", m, Measures())
	}

	return nil
}

// Parameters holds the parameters of every measure that has any. Start from [DefaultParameters]: the zero
// value is not valid. The letters in the formulas are those of [Measure].
type Parameters struct {
	RP3      RP3Parameters      `json:"rp3"`
	Ridge    RidgeParameters    `json:"ridge"`
	Spectral SpectralParameters `json:"spectral"`
	Blend    BlendParameters    `json:"blend"`
}

// RP3Parameters shape a random walk from item to basket to item, a variant of RP3β. Its weight is
// a^−α · b^−β · Σ d^−γ, summed over the shared baskets.
type RP3Parameters struct {
	// Alpha is how much less a popular item says about its holder. The default is 0.7; from 0 to 2.
	Alpha float64 `json:"alpha"`
	// Beta is how much popular items are held back as neighbors. The default is 0.3; from 0 to 2.
	Beta float64 `json:"beta"`
	// Gamma is how much less a large basket counts. The default is 0.5; from 0 to 2.
	Gamma float64 `json:"gamma"`
}

// RidgeParameters shape a ridge regression of each item i on its nearest items S. With H = Aᵀ·diag(d^−γ)·A,
// it solves (H[S,S] + λI)·w = H[S,i], and the weight from j in S to i is w[j] · a^−α · b^−β.
type RidgeParameters struct {
	// Lambda is the penalty on large weights. The default is 25; from 0.001 to 1000000.
	Lambda float64 `json:"lambda"`
	// Gamma is how much less a large basket counts. The default is 0.5; from 0 to 2.
	Gamma float64 `json:"gamma"`
	// Candidates is the size of S. Time grows with its cube. The default is 150; from 1 to 1000.
	Candidates int `json:"candidates"`
	// Discount is how much popular items are held back from S, which is the other items j with the largest
	// H[j][i] · a^−Discount. The default is 0.4; from 0 to 2.
	Discount float64 `json:"discount"`
	// Alpha is how much less a popular item says about its holder. The default is 0; from -1 to 1.
	Alpha float64 `json:"alpha"`
	// Beta is how much popular items are held back as neighbors. The default is 0; from -1 to 1.
	Beta float64 `json:"beta"`
}

// SpectralParameters shape the weight a^−0.5 · (VVᵀ)[j][i] · b^0.5, where V holds the leading right singular
// vectors of A with each cell divided by the roots of its row's and its column's sums. As under every
// measure, a pair that shares no basket has no weight.
type SpectralParameters struct {
	// Vectors is the number of singular vectors, if A has so many. The default is 128; from 1 to 512.
	// Where the items are no more than that, half their number is used.
	Vectors int `json:"vectors"`
}

// BlendParameters are the shares of the other measures in a blend. Each that has a share is built with its
// own parameters and the blend's Keep and MinSupport, and scaled so that its weights sum to its share times
// the number of items held. Shares are from 0 to 1000, and one at least must be above 0.
type BlendParameters struct {
	// Count is the share of [Count]. The default is 0.
	Count float64 `json:"count"`
	// Cosine is the share of [Cosine]. The default is 0.
	Cosine float64 `json:"cosine"`
	// Jaccard is the share of [Jaccard]. The default is 0.
	Jaccard float64 `json:"jaccard"`
	// Lift is the share of [Lift]. The default is 0.
	Lift float64 `json:"lift"`
	// LLR is the share of [LLR]. The default is 0.
	LLR float64 `json:"llr"`
	// RP3 is the share of [RP3]. The default is 1.
	RP3 float64 `json:"rp3"`
	// Ridge is the share of [Ridge]. The default is 1.
	Ridge float64 `json:"ridge"`
	// Spectral is the share of [Spectral]. The default is 0.3.
	Spectral float64 `json:"spectral"`
}

// DefaultParameters returns parameters that serve most data fairly well.
func DefaultParameters() Parameters {
	return Parameters{
		RP3:      RP3Parameters{Alpha: 0.7, Beta: 0.3, Gamma: 0.5},
		Ridge:    RidgeParameters{Lambda: 25, Gamma: 0.5, Candidates: 150, Discount: 0.4},
		Spectral: SpectralParameters{Vectors: 128},
		Blend:    BlendParameters{RP3: 1, Ridge: 1, Spectral: 0.3},
	}
}

// Check reports the first parameter that is out of its range, by its JSON name.
func (p Parameters) Check() error {
	ranges := []rangeCheck{
		{"rp3.alpha", p.RP3.Alpha, 0, 2},
		{"rp3.beta", p.RP3.Beta, 0, 2},
		{"rp3.gamma", p.RP3.Gamma, 0, 2},
		{"ridge.lambda", p.Ridge.Lambda, 0.001, 1e6},
		{"ridge.gamma", p.Ridge.Gamma, 0, 2},
		{"ridge.candidates", float64(p.Ridge.Candidates), 1, 1000},
		{"ridge.discount", p.Ridge.Discount, 0, 2},
		{"ridge.alpha", p.Ridge.Alpha, -1, 1},
		{"ridge.beta", p.Ridge.Beta, -1, 1},
		{"spectral.vectors", float64(p.Spectral.Vectors), 1, 512},
	}
	for _, part := range p.Blend.parts() {
		ranges = append(ranges, rangeCheck{"blend." + string(part.measure), part.share, 0, 1000})
	}

	for _, r := range ranges {
		if err := r.check(); err != nil {
			return err
		}
	}

	if p.Blend == (BlendParameters{}) {
		return errors.New("every share in blend is 0, but one at least must be above 0")
	}

	return nil
}

// with returns p with the parameters of one measure taken from other.
func (p Parameters) with(m Measure, other Parameters) Parameters {
	switch m {
	case RP3:
		p.RP3 = other.RP3
	case Ridge:
		p.Ridge = other.Ridge
	case Spectral:
		p.Spectral = other.Spectral
	default:
	}

	return p
}

// rangeCheck is a named value, with the lowest and the highest that it may be.
type rangeCheck struct {
	name             string
	value, low, high float64
}

// check returns an error if the value is out of range or NaN.
func (r rangeCheck) check() error {
	if r.value >= r.low && r.value <= r.high {
		return nil
	}

	decimal := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	return fmt.Errorf("%s is %.15g, but must be from %s to %s", r.name, r.value, decimal(r.low), decimal(r.high))
}
