// Command inprocess times covisit's counting with no database or HTTP around it, for comparison with libraries.
// It prints the seconds that a second run takes, since its peers run in a warm process too.
//
//	inprocess cosine BASKETS NEIGHBORS   each item's best 100, from one file to another
//	inprocess words TEXT                 tokenizing, and counting in a window of 2; also prints the number of pairs
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/tokenize"
)

const keep = 100

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) == 3 && args[0] == "cosine":
		return cosine(ctx, args[1], args[2])
	case len(args) == 2 && args[0] == "words":
		return words(ctx, args[1])
	default:
		return errors.New("usage: inprocess cosine BASKETS NEIGHBORS | inprocess words TEXT")
	}
}

// timeSecondRun calls work twice, prints the seconds that the second call took, and returns its result.
func timeSecondRun[T any](work func() (T, error)) (T, error) {
	if result, err := work(); err != nil {
		return result, err
	}
	runtime.GC()

	started := time.Now()
	result, err := work()
	fmt.Println(time.Since(started).Seconds())

	return result, err
}

func cosine(ctx context.Context, from, to string) error {
	m, err := readMatrix(from)
	if err != nil {
		return fmt.Errorf("reading the baskets: %w", err)
	}

	neighbors, err := timeSecondRun(func() (*compute.Neighbors, error) {
		baskets, err := compute.NewBaskets(m.items, m.starts, slices.Clone(m.members))
		if err != nil {
			return nil, err
		}

		return baskets.Neighbors(ctx, compute.NeighborOptions{Measure: compute.Cosine, Keep: keep})
	})
	if err != nil {
		return fmt.Errorf("finding the neighbors: %w", err)
	}

	if err := writeNeighbors(to, m.items, neighbors); err != nil {
		return fmt.Errorf("writing the neighbors: %w", err)
	}

	return nil
}

// matrix holds who rated what in compressed sparse rows: user u's items are members[starts[u]:starts[u+1]].
type matrix struct {
	items   int
	starts  []int
	members []int32
}

// readMatrix reads little-endian int32s: the numbers of users and of items, then the starts, then the members.
func readMatrix(file string) (matrix, error) {
	raw, err := os.ReadFile(file) //nolint:gosec // The benchmark names its own files.
	if err != nil {
		return matrix{}, err
	}

	numbers := make([]int32, len(raw)/4)
	if _, err := binary.Decode(raw, binary.LittleEndian, numbers); err != nil {
		return matrix{}, err
	}

	users, items := int(numbers[0]), int(numbers[1])
	starts := make([]int, users+1)
	for user := range starts {
		starts[user] = int(numbers[2+user])
	}

	return matrix{items: items, starts: starts, members: numbers[2+len(starts):]}, nil
}

// writeNeighbors writes little-endian float64s: for each item, keep pairs of a neighbor and its weight, padded with
// zeros.
func writeNeighbors(file string, items int, neighbors *compute.Neighbors) error {
	pairs := make([][2]float64, items*keep)
	for item := range items {
		others, weights := neighbors.Row(int32(item))
		for k, other := range others {
			pairs[item*keep+k] = [2]float64{float64(other), weights[k]}
		}
	}

	raw, err := binary.Append(nil, binary.LittleEndian, pairs)
	if err != nil {
		return err
	}

	return os.WriteFile(file, raw, 0o600) //nolint:gosec // The benchmark names its own files.
}

func words(ctx context.Context, file string) error {
	// Reading the file is part of the timing, as it is for the peers.
	readText := func(add func([]byte) error) error {
		text, err := os.ReadFile(file) //nolint:gosec // The benchmark names its own files.
		if err != nil {
			return err
		}

		return add(text)
	}

	pairs, err := timeSecondRun(func() (*compute.WordPairs, error) {
		corpus, err := tokenize.Read(ctx, tokenize.Options{Tokenizer: "unicode", Scope: "line"}, readText)
		if err != nil {
			return nil, err
		}

		return compute.CountWordPairs(ctx, corpus.Words.Len(), corpus.Tokens, compute.WindowOptions{Left: 2, Right: 2})
	})
	if err != nil {
		return fmt.Errorf("counting the word pairs: %w", err)
	}

	fmt.Println(pairs.Len())

	return nil
}
