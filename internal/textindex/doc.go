// Package textindex finds items by what they say of themselves. It searches titles, and it finds the items that resemble
// an item, by the cosine of their TF-IDF vectors. It does no I/O.
//
// Both work on segments: runs of items that never change, and whose rows are numbered from 0. Each segment has indexes
// of its own, so a change to a catalog costs its own size.
//
//	Both      fold.go and words.go turn a text into words. postings.go keeps the rows that have a word or a term.
//	Search    titles.go is a segment's index of title words. search.go matches and ranks titles.
//	Alike     analyzer.go turns an item into weighted terms, with the word lists of english.go. terms.go is a segment's
//	          index of those. corpus.go keeps the weights that depend on all segments, and alike.go scores items by them.
//	          features.go gives the same terms to the for-you model. paged.go lets two versions of a corpus share memory.
package textindex
