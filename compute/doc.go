// Package compute counts what occurs together and ranks by it. It does no I/O.
//
// The input is a set of [Baskets], such as the items that each user rated. With A the baskets-by-items
// matrix of ones, the co-occurrence matrix C = AᵀA holds the number of baskets that each pair of items shares.
// [Baskets.Recommend] scores against the whole of C without building it, and [Baskets.Neighbors] keeps the
// largest cells of each of its rows, as counts or weighed by another [Measure]. [Evaluate] scores a [Recipe]
// on held-out ratings, and [Tune] searches for the best.
//
// For text, [CountWordPairs] counts the words that stand near each other in a stream of tokens, and
// [WordPairs] ranks them by frequency or by a measure of collocation. [Means] ranks by exact averages.
//
// Items, baskets and words are numbered from 0, and ties go to the lower number. No result depends on the
// number of workers or on the order of the baskets.
//
// # Reading the source
//
// Start with baskets.go and recommend.go, which are the whole of exact scoring. Then follow [Baskets.Neighbors]
// through builder.go to weigher.go.
//
// Scoring a user:
//
//	baskets.go      A, stored both by basket and by item
//	recommend.go    scores from the whole of C, or from kept neighbors
//	denserows.go    an index: the popular items' columns of C, and bounds on the others
//	densesearch.go  finds the best items with that index
//	explain.go      the largest terms of a score
//
// Building neighbors:
//
//	neighbors.go    the result, a sparse matrix W, and its options
//	measure.go      the measures and their parameters
//	builder.go      sends each measure to its algorithm
//	rows.go         foresees how many neighbors there will be, and collects the rows
//	pairindex.go    A rearranged for counting, and the cost model
//	paircounter.go  counts one row of C
//	weigher.go      chooses how to count a row, weighs it and keeps its best
//	shortlist.go    rules out most of a row by cheap estimates
//	formulas.go     count, cosine, Jaccard, lift, LLR and RP3
//	ridge.go        a ridge regression for each item
//	spectral.go     weights from a truncated SVD
//	blend.go        a weighted sum of other measures
//
// Evaluating and tuning:
//
//	evaluate.go     Evaluate
//	recipe.go       the settings that are scored
//	holdout.go      the ratings, and the options of a split
//	split.go        chooses the ratings to hold out
//	fold.go         trains on one split, and makes its users' lists
//	accuracy.go     recall, NDCG and the other figures
//	tune.go         Tune
//	search.go       the search and its phases
//	axes.go         the hyperparameters, and the values that each may take
//	validation.go   cross-validation, and the test of significance
//	stagecache.go   stages: costly intermediate results, kept from one recipe to the next
//
// Words and means:
//
//	window.go       counts word pairs in a sliding window
//	wordpairs.go    the counts and their totals
//	collocations.go ranks the pairs
//	pairpage.go     finds a page of that ranking, however deep
//	tally.go        exact sums of decimals
//	means.go        ranks tallies by their means
//
// Shared tools:
//
//	matrix.go, bitset.go, accumulator.go   sparse matrices, sets and sums
//	top.go, selector.go                    top-k selection, from a stream and from a slice
//	parallel.go, progress.go               spreading rows over cores, and reporting on it
//	ledger.go                              the memory that is held, for the option Reserve
//	internal/simd, internal/dense          vector kernels, and dense linear algebra
//
// Two idioms recur. A product is written float64(a*b) before it is added to: the conversion forbids a fused
// multiply-add, which would round differently on some CPUs. And a hot loop that filters writes every element and
// advances its index by 0 or 1, because a branch there would often be mispredicted.
package compute
