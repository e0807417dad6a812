package abtest

import "math"

const (
	// priorVariance is about the variance of the logarithm of 1 + lift under the mixture. Any value is valid. This one
	// is quickest to find lifts near a half, and costs little for much smaller ones.
	priorVariance = 0.25

	// maxLogRatio is where the search for a bound gives up. Beyond it, a lift is -1 or as good as infinite.
	maxLogRatio = 40
)

// comparison restates two samples as Poisson counts, by dividing their sums by the dispersion: a quasi-Poisson model.
//
// Each event of two Poisson processes falls to the variant with fixed odds, which are 1 + lift times the odds under no
// lift. The events' likelihood under a beta mixture of odds, over their likelihood under the true odds, is a
// martingale with mean 1. By Ville's inequality it ever reaches 1/α with a chance of at most α, so the lifts for
// which it is below 1/α are a confidence sequence. This is Robbins's beta-binomial mixture. It is exact for Poisson
// counts, and holds asymptotically where the dispersion is estimated, as it is here.
//
// The zero value stands for no evidence.
type comparison struct {
	controlEvents, variantEvents float64
	nullOdds                     float64 // The odds that an event falls to the variant if there is no lift.
}

func compare(control, variant sample) comparison {
	if control.x <= 0 || variant.x <= 0 || control.y+variant.y <= 0 {
		return comparison{}
	}

	dispersion := sharedDispersion(control, variant)

	return comparison{
		controlEvents: control.y / dispersion,
		variantEvents: variant.y / dispersion,
		nullOdds:      variant.x / control.x,
	}
}

// sharedDispersion is the larger of the two samples' dispersions, because a sample that has not yet met its rare large
// users has too low a value and too low a variance at once.
func sharedDispersion(control, variant sample) float64 {
	dispersion := max(control.dispersion(), variant.dispersion())

	// Where one side has nothing, its events are rare, however regular the other's are. The dispersion of rare events
	// is Σy² / Σy.
	if control.y <= 0 || variant.y <= 0 {
		dispersion = max(dispersion, (control.yy+variant.yy)/(control.y+variant.y))
	}

	// The larger sum always makes at least one event.
	return min(dispersion, max(control.y, variant.y))
}

// grown returns the comparison as it would be with growth times the users and the same figures.
func (c comparison) grown(growth float64) comparison {
	c.controlEvents *= growth
	c.variantEvents *= growth

	return c
}

// differs reports whether the sequence with the error rate level excludes a lift of 0.
func (c comparison) differs(level float64) bool {
	return c != comparison{} && c.logLikelihood(0) < c.logMixture()+math.Log(level)
}

// logLikelihood is the events' log-likelihood where logRatio is the logarithm of 1 + lift.
func (c comparison) logLikelihood(logRatio float64) float64 {
	odds := c.nullOdds * math.Exp(logRatio)

	return -c.variantEvents*math.Log1p(1/odds) - c.controlEvents*math.Log1p(odds)
}

// logMixture is the logarithm of the events' likelihood, averaged over a beta distribution whose mean is no lift.
func (c comparison) logMixture() float64 {
	a := (1 + c.nullOdds) / priorVariance
	b := (1 + 1/c.nullOdds) / priorVariance

	return logRising(a, c.variantEvents) + logRising(b, c.controlEvents) - logRising(a+b, c.variantEvents+c.controlEvents)
}

// logRising is the logarithm of Γ(x+n) / Γ(x).
func logRising(x, n float64) float64 {
	// Very unequal samples make x so large that subtracting the two logarithms would leave only
	// rounding error. Stirling's formula gives their difference directly.
	if x > 1e6 {
		return (x-0.5)*math.Log1p(n/x) + n*math.Log(x+n) - n
	}

	above, _ := math.Lgamma(x + n)
	below, _ := math.Lgamma(x)

	return above - below
}

// bound returns the lift at the end of the interval that lies toward limit, which is ±maxLogRatio.
func (c comparison) bound(limit float64) float64 {
	// The likelihood is highest at the estimate and falls on both sides, so each side has one bound.
	peak := math.Log(c.variantEvents / c.controlEvents / c.nullOdds)
	peak = min(max(peak, -maxLogRatio), maxLogRatio)

	threshold := c.logMixture() + math.Log(alpha)
	excluded := func(logRatio float64) bool { return c.logLikelihood(logRatio) < threshold }

	switch {
	case peak != limit && excluded(limit):
		return math.Expm1(bisect(peak, limit, excluded))
	case limit < 0:
		return -1
	default:
		return math.Inf(1)
	}
}

func lift(control, variant sample) Lift {
	c := compare(control, variant)
	if c == (comparison{}) {
		return Lift{Estimate: math.NaN(), Low: -1, High: math.Inf(1)}
	}

	low := c.bound(-maxLogRatio)
	if control.y <= 0 {
		return Lift{Estimate: math.NaN(), Low: low, High: math.Inf(1)}
	}

	// Beside one huge order, the control's orders together make a small part of one event, which sets no upper bound.
	// Yet they did happen, so for that bound they count as one whole event of their own size.
	if c.controlEvents < 1 {
		c.nullOdds *= c.controlEvents
		c.controlEvents = 1
	}

	return Lift{Estimate: variant.value()/control.value() - 1, Low: low, High: c.bound(maxLogRatio)}
}

// bisect returns the point between from and to at which holds turns true. It must be false at from and true at to.
func bisect(from, to float64, holds func(float64) bool) float64 {
	const halvings = 40

	for range halvings {
		middle := (from + to) / 2
		if holds(middle) {
			to = middle
		} else {
			from = middle
		}
	}

	return to
}
