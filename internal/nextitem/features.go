package nextitem

import "github.com/covisit/covisit/internal/nextitem/internal/neural"

// The columns of a candidate's features. None is negative, and the ranker takes log(1 + x) of each.
const (
	featureSignals    = 0 // each signal under each view
	featurePriors     = featureSignals + viewCount*signalCount
	featureOwn        = featurePriors + priorCount
	featureContext    = featureOwn + ownCount
	featureTastes     = featureContext + contextCount // the cosine with each taste
	featureMatches    = featureTastes + tasteCount    // the largest product of one term's weights, for each taste
	featureSum        = featureMatches + tasteCount
	featureShare      = featureSum + 1              // the fixed sum over the largest
	featurePlace      = featureShare + 1            // among the candidates of its kind
	featureLinked     = featurePlace + 1            // how many of the history's items link to it
	featureAppeal     = featureLinked + 1           // of its terms
	featureRarest     = featureAppeal + appealCount // the weight of its heaviest term
	featureTerms      = featureRarest + 1
	featureShared     = featureTerms + 1 // how much of its vector the history's items have
	featureSharedLast = featureShared + 1
	featureCount      = featureSharedLast + 1
)

// describeCandidates returns a row of features for each candidate, and empty rows up to a multiple of neural.RowUnit.
func (s *Scorer) describeCandidates() []float32 {
	features := s.features[:neural.PadRows(len(s.candidates))*featureCount]
	clear(features)

	var top float32
	for _, c := range s.candidates {
		top = max(top, s.sums.sums[c.item])
	}
	s.context[contextTopSum], s.context[contextReached] = 64*top, float32(len(s.sums.listed()))

	for i, c := range s.candidates {
		row := (*[featureCount]float32)(features[i*featureCount:])

		for prior, code := range s.model.priorsOf(c.item) {
			row[featurePriors+prior] = neural.Value(code)
		}
		if own := s.marks[c.item].own; own > 0 {
			*(*[ownCount]float32)(row[featureOwn:]) = s.own[own-1].features
		}
		*(*[contextCount]float32)(row[featureContext:]) = s.context

		sum := s.sums.sums[c.item]
		row[featureSum], row[featureShare], row[featurePlace] = 1024*sum, 256*sum/top, float32(c.place)
		s.describeContent(c.item, row)
	}

	for place, source := range s.sources {
		hits := s.hitsOf(s.followed(place))
		neural.AddHits(features, hits, &source.views)
		for i := range hits {
			features[hits[i].Offset+featureLinked]++
		}
	}

	return features
}

// hitsOf returns those of the links that lead to candidates. Which do is unpredictable, so it is written not to branch.
func (s *Scorer) hitsOf(links []link) []neural.Hit {
	hits, marks := s.hits[:len(links)+1], s.marks

	n := 0
	for i := range links {
		row := int64(marks[links[i].Item].row)
		hits[n] = neural.Hit{Offset: (row - 1) * featureCount, Codes: links[i].Signals}
		n += int(min(row, 1))
	}

	return hits[:n]
}

func (s *Scorer) describeContent(item int32, row *[featureCount]float32) {
	vector := s.model.vectorOf(item)
	if len(vector) == 0 {
		return
	}
	row[featureRarest], row[featureTerms] = 8*vector[0].Weight, float32(len(vector))

	for _, e := range vector {
		share := e.Weight * e.Weight
		if int(e.Number) < len(s.model.appeals) {
			for i, code := range s.model.appeals[e.Number] {
				row[featureAppeal+i] += share * neural.Value(code)
			}
		}

		place := s.termPlaces[e.Number]
		if place == 0 {
			continue
		}

		weights := &s.tastes[place].weights
		if weights[tasteEven] > 0 {
			row[featureShared] += 4 * share
		}
		if weights[tasteLast] > 0 {
			row[featureSharedLast] += 4 * share
		}

		for taste, weight := range weights {
			product := 32 * weight * e.Weight
			row[featureTastes+taste] += product
			if product > row[featureMatches+taste] {
				row[featureMatches+taste] = product
			}
		}
	}
}
