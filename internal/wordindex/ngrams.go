package wordindex

import (
	"context"
	"iter"
	"slices"

	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/usage"
)

// NGramQuery asks for the commonest sequences of N counted words within one scope.
type NGramQuery struct {
	N int
	// Containing, unless empty, keeps only the n-grams that have this phrase in them.
	Containing Phrase
	In         *Subset
	// MinCount leaves out the rarer n-grams.
	MinCount int64
	Limit    int
}

// NGram is a sequence of words, given by the position of one of its occurrences.
type NGram struct {
	Start int32
	// Count is how often it occurs, and Texts in how many texts.
	Count, Texts int32
}

// Words returns the words of an n-gram of that length.
func (x *Index) Words(gram NGram, n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = x.lexicon.Words[x.wordAt(gram.Start+int32(i))]
	}

	return words
}

// NGrams yields the commonest n-grams first. Ties go by their words, bytewise.
//
// It groups the occurrences of each word by the next word, and each such group by the word after, and so on. An n-gram is
// at most as common as its start, so a group is given up as soon as it is too small to be among the best. For a first page
// that leaves few groups after the second word, and no table of all n-grams is ever made.
func (x *Index) NGrams(ctx context.Context, q NGramQuery, reserve usage.Reserve) (iter.Seq[NGram], error) {
	s, err := x.newNGramSearch(ctx, q, reserve)
	if err != nil {
		return nil, err
	}

	if len(q.Containing) > 0 {
		err = s.searchAroundPhrase()
	} else {
		err = s.searchAll()
	}
	if err != nil {
		return nil, err
	}

	best := s.best.Best()

	return func(yield func(NGram) bool) {
		for _, entry := range best {
			if !yield(s.found[entry.Item]) {
				return
			}
		}
	}, nil
}

// An nGramSearch meets n-grams in the order of their words.
type nGramSearch struct {
	*Index
	ctx     context.Context
	query   NGramQuery
	reserve usage.Reserve

	// found has every n-gram that was among the best when it was met, and best has their indexes, which so break ties.
	found       []NGram
	foundMemory usage.Meter
	best        rank.Top[int32]

	// sizes has a counter for each word. All are 0 between uses.
	sizes []int32
	// levels has the buffers for each length of an n-gram's start.
	levels []level
}

// A level holds some occurrences while they are grouped by one more word.
type level struct {
	// next has the word that follows each occurrence, and words those words once each.
	next, words []int32
	// grouped has the occurrences by word, and ends where each word's end.
	grouped, ends []int32
	memory        usage.Meter
}

func (x *Index) newNGramSearch(ctx context.Context, q NGramQuery, reserve usage.Reserve) (*nGramSearch, error) {
	sizesMemory := reserve.NewMeter()
	if err := sizesMemory.Set(4 * int64(len(x.lexicon.Words))); err != nil {
		return nil, err
	}

	s := &nGramSearch{
		Index:       x,
		ctx:         ctx,
		query:       q,
		reserve:     reserve,
		foundMemory: reserve.NewMeter(),
		sizes:       make([]int32, len(x.lexicon.Words)),
		levels:      make([]level, q.N),
	}
	for i := range s.levels {
		s.levels[i].memory = reserve.NewMeter()
	}
	s.best.Reset(q.Limit, float64(max(q.MinCount, 1)-1))

	return s, nil
}

// couldBeAmongBest reports whether an n-gram that is met now, and occurs so often, would be.
func (s *nGramSearch) couldBeAmongBest(count int32) bool {
	return s.best.Admits(int32(len(s.found)), float64(count))
}

func (s *nGramSearch) searchAll() (err error) {
	var starts []int32
	memory := s.reserve.NewMeter()

	for word := range int32(len(s.lexicon.Words)) {
		if !s.isCounted(word) || !s.couldBeAmongBest(s.lexicon.Occurrences[word]) {
			continue
		}

		starts = starts[:0]
		for position := range s.positionsOf(word) {
			if !s.query.In.has(position) {
				continue
			}

			starts, err = push(starts, position, positionBytes, &memory)
			if err != nil {
				return err
			}
		}

		if err := s.extend(starts, 1); err != nil {
			return err
		}
	}

	return nil
}

// searchAroundPhrase starts from every position at which an n-gram with the phrase in it could.
func (s *nGramSearch) searchAroundPhrase() error {
	candidates, err := s.newPositionSet(s.reserve)
	if err != nil {
		return err
	}

	otherWords := int32(s.query.N - len(s.query.Containing))
	err = s.eachMatch(s.ctx, s.query.Containing, s.query.In, s.reserve, func(match int32) error {
		for start := max(match-otherWords, 0); start <= match; start++ {
			candidates.Set(uint(start))
		}
		return nil
	})
	if err != nil {
		return err
	}

	memory := s.reserve.NewMeter()
	if err := memory.Set(positionBytes * int64(candidates.Count())); err != nil {
		return err
	}

	return s.extend(slices.AppendSeq(make([]int32, 0, candidates.Count()), ascending(candidates)), 0)
}

// extend searches the n-grams that start at some positions, in ascending order, which have their first length words in common.
func (s *nGramSearch) extend(starts []int32, length int) error {
	if !s.couldBeAmongBest(int32(len(starts))) {
		return nil
	}
	if length == s.query.N {
		return s.add(starts)
	}
	if length <= 1 && s.ctx.Err() != nil {
		return s.ctx.Err()
	}

	l := &s.levels[length]
	if err := s.groupByNextWord(l, starts, length); err != nil {
		return err
	}

	var from int32
	for _, to := range l.ends {
		if err := s.extend(l.grouped[from:to], length+1); err != nil {
			return err
		}
		from = to
	}

	return nil
}

// groupByNextWord fills a level by a counting sort, which keeps each group's positions in order. It leaves out the groups
// that are too small.
func (s *nGramSearch) groupByNextWord(l *level, starts []int32, length int) error {
	if err := l.makeRoom(len(starts), len(s.sizes)); err != nil {
		return err
	}

	// This loop does nothing else, so that its cache misses overlap.
	for i, start := range starts {
		l.next[i] = noWord
		if position := start + int32(length); length == 0 || s.continuesScope(position) {
			l.next[i] = s.wordAt(position)
		}
	}

	for _, word := range l.next {
		if word == noWord {
			continue
		}
		if s.sizes[word] == 0 {
			l.words = append(l.words, word)
		}
		s.sizes[word]++
	}

	l.words = slices.DeleteFunc(l.words, func(word int32) bool {
		isUseless := !s.couldBeAmongBest(s.sizes[word]) || !s.isCounted(word)
		if isUseless {
			s.sizes[word] = 0
		}
		return isUseless
	})
	slices.Sort(l.words)

	// Each counter now becomes the end of its group's free room, which is filled backwards. It is 0 for no group.
	var end int32
	for _, word := range l.words {
		end += s.sizes[word]
		s.sizes[word] = end
		l.ends = append(l.ends, end)
	}

	for i, word := range slices.Backward(l.next) {
		if word != noWord && s.sizes[word] > 0 {
			s.sizes[word]--
			l.grouped[s.sizes[word]] = starts[i]
		}
	}

	for _, word := range l.words {
		s.sizes[word] = 0
	}

	return nil
}

// makeRoom empties the level, and sizes it for so many occurrences.
func (l *level) makeRoom(occurrences, words int) error {
	if occurrences > cap(l.next) {
		groups := min(occurrences, words)
		if err := l.memory.Set(2 * positionBytes * int64(occurrences+groups)); err != nil {
			return err
		}

		l.next = make([]int32, occurrences)
		l.grouped = make([]int32, occurrences)
		l.words = make([]int32, groups)
		l.ends = make([]int32, groups)
	}

	l.next = l.next[:occurrences]
	l.words = l.words[:0]
	l.ends = l.ends[:0]

	return nil
}

// add takes the n-gram that occurs at some positions.
func (s *nGramSearch) add(starts []int32) (err error) {
	const nGramAndEntryBytes = 12 + 16

	gram := NGram{Start: starts[0], Count: int32(len(starts)), Texts: 1}

	if len(starts) > 1 {
		textEnd := s.stream.Texts[s.textAt(starts[0])].End
		for _, start := range starts {
			if start >= textEnd {
				gram.Texts++
				textEnd = s.stream.Texts[s.textAt(start)].End
			}
		}
	}

	s.found, err = push(s.found, gram, nGramAndEntryBytes, &s.foundMemory)
	if err != nil {
		return err
	}
	s.best.Add(rank.Entry[int32]{Item: int32(len(s.found) - 1), Score: float64(gram.Count)})

	return nil
}
