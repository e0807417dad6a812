// Package words counts which words occur near which in a dataset's texts, and says how strongly each pair goes
// together. internal/tokenize cuts texts into words, and package compute has the mathematics.
//
//	texts.go       texts in and out
//	model.go       counting the pairs, and the results in memory
//	dictionary.go  the dictionary of Chinese, in the memory budget
//	lists.go       a word's neighbors, the strongest pairs, and the commonest words
//	strongest.go   searching for the strongest pairs, and remembering them
//	spark.go       counting on a Spark cluster
//	tokens.go      texts of any length as runs of tokens, for the cluster
package words

import (
	"reflect"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Model is the name of the model of word pairs.
const Model store.ModelName = "texts"

// Service stores texts and answers from them. It is safe for concurrent use.
type Service struct {
	store      *store.Store
	uploader   *ingest.Uploader
	loader     models.Loader[*model]
	budget     *memory.Budget
	dictionary *dictionaryCache
}

// New returns a Service, and registers its model.
func New(st *store.Store, uploader *ingest.Uploader, registry *models.Registry) *Service {
	s := &Service{store: st, uploader: uploader, budget: registry.Memory(), dictionary: newDictionaryCache(registry.Memory())}
	s.loader = models.Loader[*model]{Registry: registry, Model: Model, Load: s.load, Empty: emptyModel}

	registry.Register(models.Definition{
		Name:   Model,
		Inputs: []store.Kind{store.KindTexts},
		Tables: []string{"counted_words"},
		SettingsDiffer: func(before, after settings.Settings) bool {
			return !reflect.DeepEqual(before.Texts, after.Texts)
		},
		Build:        s.build,
		BuildOnSpark: buildOnSpark,
	})

	return s
}

func tokenizerOptions(t settings.Texts) tokenize.Options {
	return tokenize.Options{Tokenizer: t.Tokenizer, Scope: t.Scope, Lowercase: t.Lowercase, StopWords: t.StopWords}
}

// windowSides returns how many positions to each side of a word hold its neighbors.
func windowSides(t settings.Texts) (left, right int) {
	switch t.Direction {
	case "left":
		return t.Window, 0
	case "right":
		return 0, t.Window
	default:
		return t.Window, t.Window
	}
}
