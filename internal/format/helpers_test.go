package format_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

// outcome is all that a read gave. A good row is written "line: user/item=rating@time",
// and a bad one "line: bad column".
type outcome struct {
	rows     []string
	messages []string
	notes    []string
	layout   format.Layout
	err      error
}

func readFrom(r io.Reader, o format.Options) outcome {
	var out outcome
	out.layout, out.err = format.ReadRatings(r, o, format.Sink[format.Rating]{
		Record: func(line int, r *format.Rating) error {
			text := fmt.Sprintf("%d: %s/%s=%v", line, r.User, r.Item, r.Value)
			if !r.Time.IsZero() {
				text += "@" + r.Time.Format(time.RFC3339Nano)
			}
			out.rows = append(out.rows, text)
			return nil
		},
		Bad: func(e format.RowError) error {
			out.rows = append(out.rows, strings.TrimSpace(fmt.Sprintf("%d: bad %s", e.Line, e.Column)))
			out.messages = append(out.messages, e.Message)
			return nil
		},
	})
	return out
}

// collect reads a file of any kind, with each record as describe writes it.
func collect[T any](
	read func(io.Reader, format.Options, format.Sink[T]) (format.Layout, error),
	describe func(*T) string,
) func(string, format.Options) outcome {
	return func(file string, o format.Options) outcome {
		var out outcome
		out.layout, out.err = read(strings.NewReader(file), o, format.Sink[T]{
			Record: func(_ int, record *T) error {
				out.rows = append(out.rows, describe(record))
				return nil
			},
			Bad: func(e format.RowError) error {
				out.rows = append(out.rows, strings.TrimSpace("bad "+e.Column))
				out.messages = append(out.messages, e.Message)
				return nil
			},
		})
		return out
	}
}

var (
	// readItems leaves out the fields that are absent.
	readItems = collect(format.ReadItems, func(i *format.Item) string {
		text := string(i.ID)
		if i.HasTitle {
			text += "/" + string(i.Title)
		}
		if i.HasCategories {
			text += "/[" + strings.Join(i.Categories, "+") + "]"
		}
		if i.HasHidden {
			text += fmt.Sprint("/", i.Hidden)
		}
		return text
	})
	readDishes = collect(format.ReadDishes, func(d *format.Dish) string {
		price := "none"
		if d.HasPrice {
			price = fmt.Sprint(d.Price)
		}
		return fmt.Sprintf("%s/%s/%s/%s/%s/%v/%d", d.ID, d.Name, d.Restaurant, d.RestaurantName, price, d.Rating, d.Sales)
	})
	readTexts = collect(format.ReadTexts, func(t *format.Text) string { return t.Name + "/" + string(t.Content) })
)

func runKindCases(t *testing.T, read func(string, format.Options) outcome, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			out := read(c.file, c.options)
			require.NoError(t, out.err)
			require.Equal(t, c.want, out.rows, out.messages)
			require.NotNil(t, out.layout.Columns)
		})
	}
}

// read reads a file at once and byte by byte, which must come to the same.
func read(t require.TestingT, file string, o format.Options) outcome {
	whole := readFrom(strings.NewReader(file), o)
	byteByByte := readFrom(iotest.OneByteReader(strings.NewReader(file)), o)
	if whole.err != nil {
		require.Error(t, byteByByte.err)
	} else {
		require.Equal(t, whole, byteByByte)
	}
	return whole
}

type readCase struct {
	name, file string
	options    format.Options
	want       []string
}

func rows(want ...string) []string { return want }

func runCases(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			out := read(t, c.file, c.options)
			require.NoError(t, out.err)
			require.Equal(t, c.want, out.rows, out.messages)
		})
	}
}
