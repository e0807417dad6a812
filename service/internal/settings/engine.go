package settings

import (
	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
)

// The engines that can build a dataset's results.
const (
	EngineLocal = "local"
	EngineSpark = "spark"
)

// Measures returns the measures that an engine can build. Spark has those that need only sums over pairs; the
// others solve systems of equations.
func Measures(engine string) []compute.Measure {
	if engine == EngineSpark {
		return []compute.Measure{compute.Count, compute.Cosine, compute.Jaccard, compute.Lift, compute.LLR, compute.RP3}
	}

	return compute.Measures()
}

// CheckEngineBuilds refuses a known measure that the engine cannot build. The error calls it by the given name.
func CheckEngineBuilds(engine, name string, measure compute.Measure) error {
	if err := check.OneOf(name, measure, Measures(engine)...); err != nil {
		return problem.BadParameter(`The engine "spark" only sums over pairs of items, and does none of the linear `+
			`algebra behind ridge, spectral and blend. %v Or set the engine to "local".`, err)
	}

	return nil
}
