package nextitem

import (
	"cmp"

	"github.com/covisit/covisit/internal/nextitem/internal/neural"
)

const (
	eventBytes = 32
	// listBytes is what an example takes beside its rows, with its place in slices that grow.
	listBytes = 192
	// maxWorkers and workerItems bound the workers' scratch space, which grows with the items.
	maxWorkers  = 16
	workerItems = 2 << 20
	// sampleBytes is more than the samples for quantiles, the reported cases and their outcomes take.
	sampleBytes = 3 << 20
)

// TrainingBytes returns an upper estimate of the peak memory of a training, with its Log. The terms are those of all
// items together.
func (o Options) TrainingBytes(events, items, terms int) int64 {
	log := events*(eventBytes+8) + items*sliceBytes + terms*termBytes
	workers := usableWorkers(cmp.Or(max(o.Workers, 0), maxWorkers), items)

	// The links have two forms while they are built, and the first fold's signals are kept while the others' are.
	signals := visitBytes(events, items) + 3*mostLinkBytes(min(items, events)) + linkingBytes(items, workers) +
		2*postingBytes(items, terms)
	lists := min(events, o.fittedRows()/leastWrong)
	rows := min(events*(leastWrong+2), o.fittedRows()*9/8)
	examples := exampleBytes(lists, rows) + int(neural.FitBytes(featureCount, lists, maxRows))

	return int64(log + baseBytes(events, events, items) + contentBytes(items, terms) + signals + examples +
		workers*caseWorkerBytes(items, terms))
}

func usableWorkers(workers, items int) int {
	return min(workers, maxWorkers, max(workerItems/max(items, 1), 2))
}

// baseBytes is what a training takes throughout: two models' arrays by item, and the folds.
func baseBytes(events, users, items int) int {
	const caseBytes = 8

	return fixedBytes + min(sampleBytes, 4096+events*256) + 2*items*itemBytes + users*(2*2+caseBytes) + events*caseBytes
}

// contentBytes is the peak of newContent.
func contentBytes(items, terms int) int {
	if terms == 0 {
		return 0
	}

	return 4*items + 4 + terms*(8+8+2*4+2*8)
}

// postingBytes is the peak of making the postings, with both tables.
func postingBytes(items, terms int) int {
	if terms == 0 {
		return 0
	}

	return 64 + 2*8*items + terms*(8+4+3*4+appealBytes+4*(1+appealCount))
}

// visitBytes is the peak of newVisits, and of what is counted by item from the visits.
func visitBytes(events, items int) int { return events*(16+3*4+2*5) + items*(3*4+8+12) }

// mostLinkBytes is the most that the links of up to so many items take.
func mostLinkBytes(warmItems int) int {
	return max(min(warmItems*min(warmItems, maxWidth), usualLinks), warmItems*minWidth) * linkBytes
}

// linkingBytes is what newLinks takes beside the links.
func linkingBytes(items, workers int) int {
	return items * (sliceBytes + 8 + workers*linkScratchBytes)
}

// exampleBytes is the most that so many examples take, with so many rows in all.
func exampleBytes(lists, rows int) int { return lists*listBytes + rows*(featureCount+4) }

// caseWorkerBytes is what a worker takes to go through cases: a scorer, and a copy of a history.
func caseWorkerBytes(items, terms int) int {
	return scorerBytes(items, terms) + maxTrainedEvents*(eventBytes+4)
}
