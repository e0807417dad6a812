package compute

import (
	"maps"
	"slices"
)

// stageCache keeps the stages of some models: the costly intermediate results of building them, which tuning can reuse
// for a similar model. Each stage's key is a spec with only the settings that decide it. The zero value keeps nothing.
type stageCache struct {
	predictors map[modelSpec]regressions // ridge, before solving
	fits       map[modelSpec]regressions // ridge, after solving
	embeddings map[modelSpec]*embedding  // spectral, before weighing
	models     map[modelSpec]*Neighbors  // the parts of blends, and spectral, which is slow to weigh
}

func newStageCache() stageCache {
	return stageCache{
		predictors: map[modelSpec]regressions{},
		fits:       map[modelSpec]regressions{},
		embeddings: map[modelSpec]*embedding{},
		models:     map[modelSpec]*Neighbors{},
	}
}

// bytes returns the memory that the cached stages occupy.
func (c stageCache) bytes() int64 {
	var total int64
	for _, r := range c.predictors {
		total += r.bytes()
	}
	for _, r := range c.fits {
		total += r.bytes()
	}
	for _, v := range c.embeddings {
		total += v.bytes()
	}
	for _, n := range c.models {
		total += int64(n.Bytes())
	}

	return total
}

func (c stageCache) hasModel(n *Neighbors) bool {
	return slices.Contains(slices.Collect(maps.Values(c.models)), n)
}

// fitKey leaves out the settings that are applied only after the regressions are solved.
func (m modelSpec) fitKey() modelSpec {
	m = m.part(Ridge)
	m.keep = 0
	m.parameters.Ridge.Alpha = 0
	m.parameters.Ridge.Beta = 0

	return m
}

// predictorsKey also leaves out λ, which plays no part in choosing the predictors.
func (m modelSpec) predictorsKey() modelSpec {
	m = m.fitKey()
	m.parameters.Ridge.Lambda = 0

	return m
}

// embeddingKey leaves out the settings that are applied only after the singular vectors are found.
func (m modelSpec) embeddingKey() modelSpec {
	m = m.part(Spectral)
	m.keep = 0
	m.minSupport = 0

	return m
}

// stage is what a stageCache can hold.
type stage interface {
	regressions | *embedding | *Neighbors
}

// memoize returns the value that is cached under key, or else does the work and caches its result. With a nil cache
// it always does the work.
func memoize[T stage](cache map[modelSpec]T, key modelSpec, work func() (T, error)) (T, error) {
	if value, ok := cache[key]; ok {
		return value, nil
	}

	value, err := work()
	if err == nil && cache != nil {
		cache[key] = value
	}

	return value, err
}

// retainStages evicts from the cache every stage that none of the models is made from.
func (b *builder) retainStages(models []modelSpec) {
	needed := map[modelSpec]bool{}
	for _, m := range models {
		for _, key := range b.clamp(m).stageKeys() {
			needed[key] = true
		}
	}

	evictOthers(b.cache.predictors, needed)
	evictOthers(b.cache.fits, needed)
	evictOthers(b.cache.embeddings, needed)
	evictOthers(b.cache.models, needed)

	b.freeUncached()
}

// freeUncached takes all but the cached stages off the builder's account. Its caller must be done with the models
// that it has had built.
func (b *builder) freeUncached() { b.work.shrinkTo(b.cache.bytes()) }

// stageKeys returns the keys of all that building a model puts in the cache.
func (m modelSpec) stageKeys() []modelSpec {
	switch m.measure {
	case Ridge:
		return []modelSpec{m.predictorsKey(), m.fitKey()}
	case Spectral:
		return []modelSpec{m.embeddingKey(), m.part(Spectral)}
	case Blend:
		var keys []modelSpec
		for _, part := range m.parameters.Blend.present() {
			spec := m.part(part.measure)
			keys = append(keys, spec)
			keys = append(keys, spec.stageKeys()...)
		}
		return keys
	default:
		return nil
	}
}

func evictOthers[T stage](cache map[modelSpec]T, needed map[modelSpec]bool) {
	maps.DeleteFunc(cache, func(key modelSpec, _ T) bool { return !needed[key] })
}
