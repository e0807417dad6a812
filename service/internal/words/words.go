// Package words answers questions about the words of a dataset's texts. internal/tokenize cuts texts into words, package
// compute counts and scores their pairs, and internal/wordindex knows where each stands.
//
// A build leaves two things, which a server caches apart: the counted pairs, and the index.
//
//	upload.go       texts and their properties in
//	texts.go        the stored texts, listed and exported
//	tokenized.go    tokenizing only the texts that have changed, with encoding.go for storing the tokens
//	build.go        the steps of a build
//	model.go        the pairs in memory
//	index.go        the index in memory
//	search.go       one request's use of it, under a filter
//	rules.go        the settings of a build, by which a query and its window are read
//	phrase.go       cutting a query into words, and finding those
//	missing.go      what to say of a word that is not found
//	dictionary.go   the dictionary of Chinese, in the memory budget
//	neighbors.go    a word's neighbors, with neighborhoods.go for the two ways to get them
//	pairs.go        the strongest pairs, with strongest.go for remembering them and mirrors.go for giving each once
//	word_list.go    the commonest words
//	concordance.go, ngrams.go, keywords.go
//	spark.go        counting on a Spark cluster
//	token_runs.go   texts of any length as runs of tokens, for the cluster
package words

import (
	"reflect"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Model is the name of the model of word pairs.
const Model store.ModelName = "texts"

// indexKey stands for the model's index in the cache.
const indexKey store.ModelName = "texts/index"

// Service stores texts and answers from them. It is safe for concurrent use.
type Service struct {
	store      *store.Store
	uploader   *ingest.Uploader
	loader     models.Loader[*model]
	indexes    models.Loader[*index]
	budget     *memory.Budget
	dictionary *dictionaryCache
}

// New returns a Service, and registers its model.
func New(st *store.Store, uploader *ingest.Uploader, registry *models.Registry) *Service {
	s := &Service{store: st, uploader: uploader, budget: registry.Memory(), dictionary: newDictionaryCache(registry.Memory())}
	s.loader = models.Loader[*model]{Registry: registry, Model: Model, Load: s.load, Empty: emptyModel}
	s.indexes = models.Loader[*index]{Registry: registry, Model: Model, CacheAs: indexKey, Load: s.loadIndex, Empty: emptyIndex}

	registry.Register(models.Definition{
		Name:   Model,
		Inputs: []store.Kind{store.KindTexts},
		Tables: []string{"counted_words", "token_stream_parts"},
		SettingsDiffer: func(before, after settings.Settings) bool {
			return !reflect.DeepEqual(before.Texts, after.Texts)
		},
		Build:        s.build,
		BuildOnSpark: buildOnSpark,
	})

	return s
}
