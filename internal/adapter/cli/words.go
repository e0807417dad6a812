package cli

import (
	"context"
	"strings"

	"github.com/covisit/covisit/client"
)

// This file has the commands that list texts, words and sequences of words.

type textFilterFlag struct {
	Filter string `help:"Use only the texts for which this is true, such as 'text.year < 1900'." placeholder:"EXPRESSION"`
}

// windowFlags stand in for the settings of the same names.
type windowFlags struct {
	Window    *int   `help:"How many positions away a neighbor may be, in place of the setting." placeholder:"N"`
	Direction string `help:"On which side a neighbor may be, in place of the setting." placeholder:"both|left|right"`
}

type textsCommand struct {
	Dataset string `arg:""`
	pageFlags
	textFilterFlag
	serverFlags
}

func (textsCommand) Help() string {
	return `Example:

	covisit texts books --filter 'text.author == "Melville"'`
}

func (c textsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListTextsParams{Limit: c.Limit, Offset: c.Offset, Filter: nilIfZero(c.Filter)}
		answer, err := s.api.ListTextsWithResponse(ctx, c.Dataset, &params)
		if err != nil {
			return err
		}

		type row = client.TextSize
		table := propertyTable[row]{
			ifEmpty:    c.whyEmpty("There are no such texts."),
			properties: func(r row) *client.Properties { return r.Properties },
			before: []column[row]{
				textColumn("name", func(r row) string { return r.Name }),
				numberColumn("bytes", func(r row) int64 { return r.Bytes }),
			},
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Texts) { table.print(s, list.Results, nil) })
	})
}

type wordsCommand struct {
	Dataset string `arg:""`
	Prefix  string `help:"Only the words that start so."`
	pageFlags
	textFilterFlag
	serverFlags
}

func (wordsCommand) Help() string {
	return `Example:

	covisit words books --prefix harpoon`
}

func (c wordsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListWordsWithResponse(ctx, c.Dataset, &client.ListWordsParams{
			Prefix: nilIfZero(c.Prefix),
			Limit:  c.Limit,
			Offset: c.Offset,
			Filter: nilIfZero(c.Filter),
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Words) {
			type row = client.WordCount
			printTable(s, list.Results, c.whyEmpty("There are no such words."),
				textColumn("word", func(r row) string { return r.Word }),
				numberColumn("count", func(r row) int64 { return r.Count }),
			)
		})
	})
}

type neighborsCommand struct {
	Dataset string `arg:""`
	Word    string `arg:""`
	pageFlags
	Sort     string `help:"relative_frequency (the default), pmi, log_dice, t_score or llr." placeholder:"FIGURE"`
	MinCount *int64 `help:"Leave out rarer pairs." placeholder:"N"`
	windowFlags
	textFilterFlag
	serverFlags
}

func (neighborsCommand) Help() string {
	return `Examples:

	covisit neighbors books whale
	covisit neighbors books whale --sort pmi --min-count 5
	covisit neighbors books whale --window 1 --direction left`
}

func (c neighborsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListWordNeighborsWithResponse(ctx, c.Dataset, idInQuery, &client.ListWordNeighborsParams{
			Word:      &c.Word,
			Limit:     c.Limit,
			Offset:    c.Offset,
			Sort:      nilIfZero(c.Sort),
			MinCount:  c.MinCount,
			Window:    c.Window,
			Direction: nilIfZero(c.Direction),
			Filter:    nilIfZero(c.Filter),
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.WordNeighbors) {
			s.printCollocations(list.Results, c.whyEmpty("The word has no such neighbors."))
			s.printNotes(zeroIfNil(list.Notes))
		})
	})
}

func (s session) printCollocations(rows []client.Collocation, ifEmpty string) {
	type row = client.Collocation
	printTable(s, rows, ifEmpty,
		textColumn("word", func(r row) string { return r.Word }),
		textColumn("neighbor", func(r row) string { return zeroIfNil(r.Neighbor) }),
		numberColumn("count", func(r row) int64 { return r.Count }),
		numberColumn("relative_frequency", func(r row) float64 { return r.RelativeFrequency }),
		numberColumn("pmi", func(r row) float64 { return zeroIfNil(r.PMI) }),
		numberColumn("log_dice", func(r row) float64 { return zeroIfNil(r.LogDice) }),
		numberColumn("t_score", func(r row) float64 { return zeroIfNil(r.TScore) }),
		numberColumn("llr", func(r row) float64 { return zeroIfNil(r.LLR) }),
	)
}

type wordPairsCommand struct {
	Dataset string `arg:""`
	pageFlags
	Sort     string `help:"llr (the default), count, relative_frequency, pmi, log_dice or t_score." placeholder:"FIGURE"`
	MinCount *int64 `help:"Leave out rarer pairs." placeholder:"N"`
	Mirrored *bool  `help:"List each pair both ways round, as by default, or only in its commoner order." negatable:""`
	serverFlags
}

func (wordPairsCommand) Help() string {
	return `Example:

	covisit word-pairs books --no-mirrored --sort log_dice --min-count 10`
}

func (c wordPairsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListWordPairsWithResponse(ctx, c.Dataset, &client.ListWordPairsParams{
			Limit:    c.Limit,
			Offset:   c.Offset,
			Sort:     nilIfZero(c.Sort),
			MinCount: c.MinCount,
			Mirrored: c.Mirrored,
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.WordPairs) {
			s.printCollocations(list.Results, c.whyEmpty("There are no such pairs."))
		})
	})
}

type nGramsCommand struct {
	Dataset string   `arg:""`
	Phrase  []string `arg:"" help:"Only the n-grams that have this word or phrase. * in a word is any characters." optional:"" sep:"none"`
	Length  *int     `help:"How many words each has, from 2 to 6. The default is 3." placeholder:"N"`
	pageFlags
	MinCount *int64 `help:"Leave out rarer n-grams." placeholder:"N"`
	textFilterFlag
	serverFlags
}

func (nGramsCommand) Help() string {
	return `Examples:

	covisit ngrams books --length 4
	covisit ngrams books the '*' whale`
}

func (c nGramsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListNGramsWithResponse(ctx, c.Dataset, &client.ListNGramsParams{
			N:        c.Length,
			Q:        nilIfZero(strings.Join(c.Phrase, " ")),
			Limit:    c.Limit,
			Offset:   c.Offset,
			MinCount: c.MinCount,
			Filter:   nilIfZero(c.Filter),
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.NGrams) {
			type row = client.NGram
			printTable(s, list.Results, c.whyEmpty("There are no such n-grams."),
				textColumn("words", func(r row) string { return strings.Join(r.Words, " ") }),
				numberColumn("count", func(r row) int64 { return r.Count }),
				numberColumn("texts", func(r row) int64 { return r.Texts }),
			)
			s.printNotes(zeroIfNil(list.Notes))
		})
	})
}

type keywordsCommand struct {
	Dataset   string `arg:""`
	Reference string `help:"The dataset to compare with. Without it, the texts that pass --filter are compared with the rest." placeholder:"DATASET"`
	textFilterFlag
	pageFlags
	Sort     string `help:"llr (the default) or log_ratio." placeholder:"FIGURE"`
	MinCount *int64 `help:"Leave out the words that neither side has so often." placeholder:"N"`
	serverFlags
}

func (keywordsCommand) Help() string {
	return `Examples:

	covisit keywords melville --reference austen
	covisit keywords books --filter 'text.name == "moby-dick.txt"'`
}

func (c keywordsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListKeywordsWithResponse(ctx, c.Dataset, &client.ListKeywordsParams{
			Reference: nilIfZero(c.Reference),
			Filter:    nilIfZero(c.Filter),
			Limit:     c.Limit,
			Offset:    c.Offset,
			Sort:      nilIfZero(c.Sort),
			MinCount:  c.MinCount,
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Keywords) {
			type row = client.Keyword
			printTable(s, list.Results, c.whyEmpty("There are no such keywords."),
				textColumn("word", func(r row) string { return r.Word }),
				numberColumn("count", func(r row) int64 { return r.Count }),
				numberColumn("reference_count", func(r row) int64 { return r.ReferenceCount }),
				numberColumn("llr", func(r row) float64 { return r.LLR }),
				numberColumn("log_ratio", func(r row) float64 { return r.LogRatio }),
			)
			s.printNotes(zeroIfNil(list.Notes))
		})
	})
}
