package words

import (
	"context"

	"github.com/bits-and-blooms/bitset"

	"github.com/covisit/covisit/internal/usage"
)

// commonerOrders has a bit for each pair of a model, as compute.WordPairs.StrongestAmong numbers them. Of two pairs that
// mirror each other, it is set for the one that has its words in the order in which the texts more often have them. For
// direction "left", whose pairs all run backwards, it is the reverse. A tie goes to the pair whose word sorts first.
type commonerOrders = bitset.BitSet

// findCommonerOrders asks the index, since counts that go both ways round do not tell. The model remembers the answer.
func (s *Service) findCommonerOrders(ctx context.Context, dataset string, m *model) (*commonerOrders, error) {
	if orders := m.strongest.orders.Load(); orders != nil {
		return orders, nil
	}

	if err := m.strongest.awaitTurn(ctx); err != nil {
		return nil, err
	}
	defer m.strongest.endTurn()

	if orders := m.strongest.orders.Load(); orders != nil {
		return orders, nil
	}

	r, err := s.startSearch(ctx, dataset, "", fewerTokens)
	if err != nil {
		return nil, err
	}
	defer r.close()

	orders, err := m.commonerOrdersBy(ctx, r.index, r.reserve)
	if err != nil {
		return nil, err
	}
	m.strongest.orders.Store(orders)

	return orders, nil
}

// commonerOrdersBy joins the index with the model by the words themselves, since the index may be of a later build.
func (m *model) commonerOrdersBy(ctx context.Context, x *index, reserve usage.Reserve) (*commonerOrders, error) {
	const perWordBytes = 8 + 4

	words := m.words.Len()

	memory := reserve.NewMeter()
	if err := memory.Set(int64(perWordBytes*words + m.pairs.Len()/8)); err != nil {
		return nil, err
	}

	// Every pair starts as a tie. inIndex has each word's number there, or -1.
	orders := bitset.New(uint(m.pairs.Len()))
	firstPairs := make([]uint, words)
	inIndex := make([]int32, words)

	var pair uint
	for word := range int32(words) {
		number, found := x.Lexicon().Find(m.words.Name(word))
		if !found {
			number = -1
		}
		inIndex[word] = number
		firstPairs[word] = pair

		neighbors, _ := m.pairs.Row(word)
		for _, neighbor := range neighbors {
			orders.SetTo(pair, word <= neighbor)
			pair++
		}
	}

	runsBackwards := m.settings.Direction == "left"

	err := x.EachPrecedence(ctx, m.settings.Window, reserve, func(number int32, afterLessBefore []int64) {
		word, found := m.words.Number(x.Lexicon().Words[number])
		if !found {
			return
		}

		neighbors, _ := m.pairs.Row(word)
		for i, neighbor := range neighbors {
			if other := inIndex[neighbor]; other >= 0 && afterLessBefore[other] != 0 {
				mostlyFollows := afterLessBefore[other] > 0
				orders.SetTo(firstPairs[word]+uint(i), mostlyFollows != runsBackwards)
			}
		}
	})
	if err != nil {
		return nil, err
	}

	return orders, nil
}
