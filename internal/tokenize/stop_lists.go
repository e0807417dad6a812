package tokenize

import (
	"maps"
	"slices"
	"strings"
	"sync"
	_ "unsafe" // for go:linkname

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/bg"
	"github.com/blevesearch/bleve/v2/analysis/lang/ca"
	"github.com/blevesearch/bleve/v2/analysis/lang/cs"
	"github.com/blevesearch/bleve/v2/analysis/lang/da"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/el"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/analysis/lang/es"
	"github.com/blevesearch/bleve/v2/analysis/lang/eu"
	"github.com/blevesearch/bleve/v2/analysis/lang/fa"
	"github.com/blevesearch/bleve/v2/analysis/lang/fi"
	"github.com/blevesearch/bleve/v2/analysis/lang/fr"
	"github.com/blevesearch/bleve/v2/analysis/lang/ga"
	"github.com/blevesearch/bleve/v2/analysis/lang/gl"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/hu"
	"github.com/blevesearch/bleve/v2/analysis/lang/hy"
	"github.com/blevesearch/bleve/v2/analysis/lang/id"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/nl"
	"github.com/blevesearch/bleve/v2/analysis/lang/no"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	"github.com/blevesearch/bleve/v2/analysis/lang/ro"
	"github.com/blevesearch/bleve/v2/analysis/lang/ru"
	"github.com/blevesearch/bleve/v2/analysis/lang/sv"
	"github.com/blevesearch/bleve/v2/analysis/lang/tr"
)

// chineseStopWords is gse's list, which it exports only as a part of its segmenter.
//
//go:linkname chineseStopWords github.com/go-ego/gse.stopDict
var chineseStopWords string

// stopLists are Bleve's, which come from the Snowball project and from Lucene, and gse's for Chinese. All are in lower case.
var stopLists = map[string]func() analysis.TokenMap{
	"arabic":     parseOnFirstUse(ar.ArabicStopWords),
	"armenian":   parseOnFirstUse(hy.ArmenianStopWords),
	"basque":     parseOnFirstUse(eu.BasqueStopWords),
	"bulgarian":  parseOnFirstUse(bg.BulgarianStopWords),
	"catalan":    parseOnFirstUse(ca.CatalanStopWords),
	"chinese":    parseOnFirstUse([]byte(chineseStopWords)),
	"czech":      parseOnFirstUse(cs.CzechStopWords),
	"danish":     parseOnFirstUse(da.DanishStopWords),
	"dutch":      parseOnFirstUse(nl.DutchStopWords),
	"english":    parseOnFirstUse(en.EnglishStopWords),
	"finnish":    parseOnFirstUse(fi.FinnishStopWords),
	"french":     parseOnFirstUse(fr.FrenchStopWords),
	"galician":   parseOnFirstUse(gl.GalicianStopWords),
	"german":     parseOnFirstUse(de.GermanStopWords),
	"greek":      parseOnFirstUse(el.GreekStopWords),
	"hindi":      parseOnFirstUse(hi.HindiStopWords),
	"hungarian":  parseOnFirstUse(hu.HungarianStopWords),
	"indonesian": parseOnFirstUse(id.IndonesianStopWords),
	"irish":      parseOnFirstUse(ga.IrishStopWords),
	"italian":    parseOnFirstUse(it.ItalianStopWords),
	"norwegian":  parseOnFirstUse(no.NorwegianStopWords),
	"persian":    parseOnFirstUse(fa.PersianStopWords),
	"portuguese": parseOnFirstUse(pt.PortugueseStopWords),
	"romanian":   parseOnFirstUse(ro.RomanianStopWords),
	"russian":    parseOnFirstUse(ru.RussianStopWords),
	"spanish":    parseOnFirstUse(es.SpanishStopWords),
	"swedish":    parseOnFirstUse(sv.SwedishStopWords),
	"turkish":    parseOnFirstUse(tr.TurkishStopWords),
}

func parseOnFirstUse(list []byte) func() analysis.TokenMap {
	return sync.OnceValue(func() analysis.TokenMap {
		words := analysis.NewTokenMap()
		_ = words.LoadBytes(list) // Its only errors are those of a reader, and one of bytes has none.

		return words
	})
}

// StopListNames returns the languages that have a stop list, in order.
func StopListNames() []string { return slices.Sorted(maps.Keys(stopLists)) }

// A StopSet is the stop words under some options.
type StopSet struct {
	own   map[string]bool
	lists []analysis.TokenMap
}

// NewStopSet passes over a list that it does not know, which a later release may have stored.
func (o Options) NewStopSet() StopSet {
	set := StopSet{own: make(map[string]bool, len(o.StopWords))}
	for _, word := range o.StopWords {
		set.own[o.Normalize(word)] = true
	}

	for _, name := range o.StopLists {
		if list, known := stopLists[name]; known {
			set.lists = append(set.lists, list())
		}
	}

	return set
}

// Has reports whether a normalized word is a stop word. One in a list is so in any case, and with any apostrophe.
func (s StopSet) Has(word string) bool {
	if s.own[word] || len(s.lists) == 0 {
		return s.own[word]
	}

	folded := foldApostrophes(strings.ToLower(word))

	return slices.ContainsFunc(s.lists, func(list analysis.TokenMap) bool { return list[folded] })
}
