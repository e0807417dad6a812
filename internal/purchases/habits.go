package purchases

import (
	"math"
	"time"
)

// habit is how an item's buyers come back for it.
type habit struct {
	// repeat is the share of its buyers who buy it again, above 0 and below 1.
	repeat float32
	// seconds is the typical interval between two of a buyer's orders of it, or 0 if nobody has bought anything twice.
	seconds float32
}

const (
	// priorBuyers and priorRepeaters are how many buyers' worth of the habit of all items is mixed into each item's, so
	// that an item with few buyers is taken to be an ordinary one.
	priorBuyers    = 4
	priorRepeaters = 1

	// untrainedRepeat is the share of repeating buyers that is assumed before any have been seen.
	untrainedRepeat = 0.25
)

// intervals sums up the times between one user's orders of one item.
type intervals struct {
	count int
	// meanSeconds is their mean, and squares the sum of their squared differences from it, as shares of it.
	meanSeconds, squares float64
}

// intervalsOf takes the lines of one item, oldest first. Orders at the same moment make no interval.
func intervalsOf(bought []line) intervals {
	var sum, sumOfSquares float64

	count := 0
	for i := 1; i < len(bought); i++ {
		if seconds := secondsBetween(bought[i-1].time, bought[i].time); seconds > 0 {
			count++
			sum += seconds
			sumOfSquares += seconds * seconds
		}
	}
	if count == 0 {
		return intervals{}
	}

	mean := sum / float64(count)

	return intervals{count: count, meanSeconds: mean, squares: max(0, sumOfSquares/(mean*mean)-float64(count))}
}

// secondsBetween takes Unix microseconds.
func secondsBetween(earlier, later int64) float64 {
	return float64(later-earlier) / float64(time.Second/time.Microsecond)
}

// habitTally sums up the buyers of an item. Each counts once, so that no one buyer sets the habit.
type habitTally struct {
	buyers, repeaters float64
	// logSeconds is the sum of the logarithms of the repeaters' mean intervals.
	logSeconds float64
}

func (t *habitTally) addBuyer(own intervals) {
	t.buyers++
	if own.count > 0 {
		t.repeaters++
		t.logSeconds += math.Log(own.meanSeconds)
	}
}

// learnHabits returns each item's habit, and that of all items together.
func learnHabits(tallies []habitTally) (habits []habit, usual habit) {
	var all habitTally
	for _, t := range tallies {
		all.buyers += t.buyers
		all.repeaters += t.repeaters
		all.logSeconds += t.logSeconds
	}

	usual = all.habit(habit{repeat: untrainedRepeat})

	habits = make([]habit, len(tallies))
	for item, t := range tallies {
		habits[item] = t.habit(usual)
	}

	return habits, usual
}

// habit returns what the tally shows, shrunk towards a prior. The interval is a geometric mean.
func (t *habitTally) habit(prior habit) habit {
	repeat := (t.repeaters + priorBuyers*float64(prior.repeat)) / (t.buyers + priorBuyers)

	repeaters, logSeconds := t.repeaters, t.logSeconds
	if prior.seconds > 0 {
		repeaters += priorRepeaters
		logSeconds += priorRepeaters * math.Log(float64(prior.seconds))
	}
	if repeaters == 0 {
		return habit{repeat: float32(repeat)}
	}

	return habit{repeat: float32(repeat), seconds: float32(math.Exp(logSeconds / repeaters))}
}

func (m *Model) habitOf(item int32) habit {
	switch {
	case m == nil:
		return habit{repeat: untrainedRepeat}
	case int(item) >= len(m.habits):
		return m.usual
	default:
		return m.habits[item]
	}
}
