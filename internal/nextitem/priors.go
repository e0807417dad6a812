package nextitem

import (
	"slices"

	"github.com/covisit/covisit/internal/nextitem/internal/neural"
)

// What is known of an item whoever asks.
const (
	priorVisits    = iota
	priorUsers     // who visited it
	priorStrong    // its strong visits
	priorLatest    // its visits, with a half-life of a hundredth of the log
	priorRecent    // likewise, a twentieth
	priorSeason    // its goal visits, with a half-life of a fifth
	priorAge       // the era of its first visit
	priorIdle      // the era of its last visit
	priorReturn    // how often a user comes back to it for a goal
	priorStay      // how often it directly follows itself
	priorEntry     // how often it starts a history
	priorExit      // how often it ends one
	priorConverted // the share of its users with a strong visit
	priorSecond    // its visits in the second group of types
	priorThird     // and in the third
	priorCold      // whether it has no visits
	priorCount
)

// priors are an item's priors, each as a [neural.Code].
type priors [priorCount]uint8

var coldPriors = priors{priorCold: neural.Code(16)}

var (
	latestDecay = decay(0.01)
	recentDecay = decay(0.05)
)

// itemTotals are the counts that scale an item's links, and its place among the popular items.
type itemTotals struct {
	visits, strong, popularity float32
}

// measureItem counts an item's priors.
func (v *visits) measureItem(item int32) (priors, itemTotals) {
	if len(v.byItem.of(item)) == 0 {
		return coldPriors, itemTotals{}
	}

	var sums [priorCount]float32
	var goals float32
	sums[priorIdle] = eras

	v.eachUser(item, func(places []int32, weight float32) {
		var converted, returned float32
		for _, place := range places {
			visit := &v.all[place]
			v.addVisit(&sums, int(place), weight)
			if visit.goal {
				goals += weight
				sums[priorSeason] += weight * v.season[visit.era]
			}
			if visit.goal && visit.step != v.all[places[0]].step {
				returned = 1
			}
			if visit.strong {
				converted = 1
			}
		}

		sums[priorUsers]++
		sums[priorReturn] += returned
		sums[priorConverted] += converted
	})

	totals := itemTotals{
		visits: sums[priorVisits], strong: sums[priorStrong],
		popularity: sums[priorSeason] + goals/4 + sums[priorVisits]/1024,
	}

	// A rate is shrunk toward a small one. Features are log(1 + x), so small values are scaled up.
	for _, rate := range []int{priorReturn, priorStay, priorEntry, priorExit, priorConverted} {
		sums[rate] = 64 * (sums[rate] + 0.5) / (sums[priorUsers] + 5)
	}
	for _, decayed := range []int{priorLatest, priorRecent, priorSeason} {
		sums[decayed] *= 4
	}

	var codes priors
	for i, sum := range sums {
		codes[i] = neural.Code(sum)
	}

	return codes, totals
}

func (v *visits) addVisit(sums *[priorCount]float32, place int, weight float32) {
	visit := &v.all[place]

	sums[priorVisits] += weight
	sums[priorLatest] += weight * latestDecay[visit.era]
	sums[priorRecent] += weight * recentDecay[visit.era]
	sums[priorAge] = max(sums[priorAge], float32(visit.era))
	sums[priorIdle] = min(sums[priorIdle], float32(visit.era))

	if visit.strong {
		sums[priorStrong] += weight
	}
	switch visit.group {
	case 1:
		sums[priorSecond] += weight
	case 2:
		sums[priorThird] += weight
	}

	switch {
	case place == 0 || v.all[place-1].user != visit.user:
		sums[priorEntry]++
	case v.all[place-1].item == visit.item:
		sums[priorStay] += weight
	}
	if place == len(v.all)-1 || v.all[place+1].user != visit.user {
		sums[priorExit]++
	}
}

// measureReturns fills in how often users come back to an item.
func (v *visits) measureReturns(p *profile, items int) {
	var returns, chances [typeGroups]float64
	var goals, repeats, conversions float64

	// Going back through a user's visits, these hold the user's last goal step for each item, and for any.
	type lastGoal struct {
		user      int32 // 1 more than the user's number
		step      uint16
		converted bool
	}
	byItem := make([]lastGoal, items)
	var byUser lastGoal

	for i := range slices.Backward(v.all) {
		visit := &v.all[i]
		here := lastGoal{user: visit.user + 1, step: visit.step}
		last := &byItem[visit.item]
		comesBack := last.user == here.user && last.step > here.step

		if byUser.user == here.user && byUser.step > here.step {
			chances[visit.group]++
		}
		if comesBack {
			returns[visit.group]++
		}

		switch {
		case visit.goal && comesBack:
			repeats++
		case comesBack && !last.converted:
			conversions++
			last.converted = true
		}

		if visit.goal {
			goals++
			if last.user != here.user {
				*last = here
			}
			if byUser.user != here.user {
				byUser = here
			}
		}
	}

	for group := range p.Return {
		p.Return[group] = float32(returns[group] / (chances[group] + 1))
	}
	p.Repeat = float32(repeats / (goals + 1))
	p.Converted = float32(min(conversions/(goals-repeats+1), 1))
}
