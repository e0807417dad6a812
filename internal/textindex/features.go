package textindex

// Feature is one of an item's terms, for a model that is stored. Its ID is the same in every process and release, for as
// long as the Analyzer reads items in the same way.
type Feature struct {
	ID uint64
	// Weight is how much its kind counts, where a word of the title counts 1.
	Weight float32
}

// NewStableAnalyzer returns an Analyzer for Features.
func NewStableAnalyzer() *Analyzer { return &Analyzer{isStable: true} }

// Features calls yield with each feature of the item that describe adds to the Analyzer.
func (a *Analyzer) Features(describe func(*Analyzer), yield func(Feature)) {
	a.reset()
	describe(a)

	for _, t := range a.terms {
		yield(Feature{ID: uint64(t), Weight: float32(kindWeights[t.kind()]) / float32(kindWeights[titleWord])})
	}
}
