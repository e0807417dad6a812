package nextitem

import "github.com/covisit/covisit/internal/nextitem/internal/neural"

// appealPriors are the priors that a term has too, as their mean over its items with visits.
var appealPriors = [appealCount]int{priorVisits, priorRecent, priorExit, priorEntry}

const (
	appealCount = 4
	appealBytes = appealCount
)

// appeal is how well the items with a term do, each mean a [neural.Code]. It stands in for a cold item's own priors.
type appeal [appealCount]uint8

func (m *Model) measureAppeal() {
	type sum struct {
		items  float32
		priors [appealCount]float32
	}
	sums := make([]sum, len(m.content.ids))

	for item := range int32(len(m.priors)) {
		if m.isCold(item) {
			continue
		}

		for _, e := range m.vectorOf(item) {
			sums[e.Number].items++
			for i, prior := range appealPriors {
				sums[e.Number].priors[i] += neural.Value(m.priors[item][prior])
			}
		}
	}

	m.appeals = make([]appeal, len(sums))
	for term, sum := range sums {
		for i, total := range sum.priors {
			m.appeals[term][i] = neural.Code(total / (sum.items + 1))
		}
	}
}
