// Package nextitem predicts the item of a user's next goal event, from what they did before. It does no I/O.
//
// [Train] counts several co-visitation signals between items, and keeps each item's strongest as its links. A [Scorer]
// follows the links and the catalog's terms from a history's newest items, and adds them up with fixed weights: the
// fixed sum. The best items by that sum and the history's own are the candidates, which a small neural network puts in
// order. The network is fitted on later events that were held out of the signals, and is used only if it beats the fixed
// sum on other such events. The signals are then counted again on everything.
//
// A step is the events of one order, or of one time. It is predicted whole, from what came before it. An item is cold if
// it had no positive event in training, and warm otherwise.
//
// The data:
//
//	log.go         what training takes: start at [Log]
//	profile.go     how to read one log's events: its types, low ratings and gaps of time
//	model.go       what training gives: start at [Model]
//	additions.go   items that are added to a trained model
//	encoding.go    writing and reading a model
//	soundness.go   the checks of a model that was read
//
// Training:
//
//	train.go       the steps of a training, and its budget of time: start at [Train]
//	build.go       the steps of building one set of signals
//	visits.go      the positive events, indexed by item
//	links.go       the co-visitation signals
//	priors.go      what is known of an item whoever asks
//	content.go     TF-IDF vectors, and the items of each term
//	appeal.go      how well the items with a term do
//	folds.go       which events are held out
//	examples.go    a held-out case as the ranker is fitted on it
//	validate.go    fitting the ranker, and choosing between it and the fixed sum
//	report.go      accuracy, and the baselines: start at [Report]
//	guard.go       whether a model is clearly worse than the one that serves
//	memory.go      estimates and reservations
//
// Scoring:
//
//	scorer.go      the one order of all items: start at [Scorer]
//	history.go     reading a history
//	candidates.go  the fixed sum, and the choice of candidates
//	features.go    what the ranker is told of a candidate
//	explain.go     reasons
//
// Beside those, keys.go has sums by item and the selection of the largest, and work.go has parallel loops.
package nextitem
