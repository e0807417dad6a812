package nextitem

import "slices"

const (
	// triedReasons is the least number of a history's items that are tried as reasons for one row.
	triedReasons = 6
	// leastLoss is the share of a score below which an item is no reason for it.
	leastLoss = 0.001
	// maxOmissions is how many rankings without an item a scorer keeps.
	maxOmissions = 64
)

// Reason is an item of the history, with its share in a score.
type Reason struct {
	Item  int32
	Share float64
}

// Explain returns up to most of the history's items that did most for an item, largest share first. The shares sum to
// at most 1. An item that is only popular has none.
//
// For one of the learned ranker's candidates, a share is how much of the score is lost when the history is ranked again
// without that item. Otherwise, or if no one item's absence lowers the score, it is the item's part of the fixed sum.
func (s *Scorer) Explain(item int32, most int) []Reason {
	if item < 0 || int(item) >= len(s.marks) || most <= 0 || s.sums.sums[item] <= personalSum {
		return nil
	}

	parts := s.partsOfSum(item)
	if s.marks[item].row > 0 {
		tried := parts[:min(len(parts), max(most, triedReasons))]
		if losses := s.losses(item, tried); len(losses) > 0 {
			parts = losses
		}
	}

	// The margin keeps rounding from taking the sum over 1.
	total := 1e-9
	for _, part := range parts {
		total += float64(part.score())
	}

	reasons := make([]Reason, min(len(parts), most))
	for i := range reasons {
		reasons[i] = Reason{Item: parts[i].item(), Share: float64(parts[i].score()) / max(total, 1)}
	}

	return reasons
}

// partsOfSum returns the shares of the history's items in an item's fixed sum, largest first.
func (s *Scorer) partsOfSum(item int32) []key {
	var parts []key
	var total float32

	for i := range s.own {
		own := &s.own[i]

		var part float32
		if own.item == item {
			part = own.returns
		}
		if place := slices.Index(s.sources, own); place >= 0 {
			part += s.partFromSource(place, item)
		}

		if part > 0 {
			parts = append(parts, newKey(part, own.item))
			total += part
		}
	}

	sum := s.sums.sums[item]
	if own := s.marks[item].own; own > 0 {
		sum /= s.model.profile.ownFactor(&s.own[own-1])
	}
	for i, part := range parts {
		parts[i] = newKey(part.score()/max(total, sum), part.item())
	}

	return largest(parts, len(parts))
}

// partFromSource returns what the links and the terms of the source at a place add to an item's fixed sum.
func (s *Scorer) partFromSource(place int, item int32) float32 {
	source := s.sources[place]

	var part float32
	for _, l := range s.followed(place) {
		if l.Item == item {
			part += source.weight * l.Strength
		}
	}

	vector := s.model.vectorOf(item)
	for _, e := range s.model.vectorOf(source.item) {
		part += s.contentScale * source.views[viewDecayed] * e.Weight * weightOf(vector, e.Number)
	}

	return part
}

// losses returns, for those of the tried items whose absence lowers a candidate's score, the share of it that is lost.
func (s *Scorer) losses(item int32, tried []key) []key {
	score := scoreOf(s.ranked, item)
	if s.omissions == nil {
		s.omissions = map[int32][]key{}
	}

	var losses []key
	disturbed := false
	for _, k := range tried {
		ranked, found := s.omissions[k.item()]
		if !found {
			s.score(k.item())
			ranked, disturbed = exact(s.ranked), true
		}
		if len(s.omissions) < maxOmissions {
			s.omissions[k.item()] = ranked
		}

		if loss := 1 - scoreOf(ranked, item)/score; loss >= leastLoss {
			losses = append(losses, newKey(loss, k.item()))
		}
	}

	if disturbed {
		s.score(noItem)
	}

	return largest(losses, len(losses))
}

// scoreOf returns an item's score among some keys, or 0.
func scoreOf(keys []key, item int32) float32 {
	for _, k := range keys {
		if k.item() == item {
			return k.score()
		}
	}

	return 0
}
