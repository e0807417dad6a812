package words

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// Upload stores texts and has their words counted. A property that a record lacks keeps its stored value.
func (s *Service) Upload(ctx context.Context, u ingest.Upload) (ingest.Report, error) {
	var doubts tokenize.Doubts

	spec := textsSpec(ingest.Input[format.Text]{Kind: store.KindTexts, Read: format.ReadTexts, FileNamesAreData: true})
	spec.Store = s.store.UploadTexts
	spec.Remark = func(all settings.Settings, remarks *store.Remarks) {
		remarks.Notes = append(remarks.Notes, describeDoubts(&doubts, all.Texts)...)
	}

	pack := spec.Pack
	spec.Pack = func(text *format.Text, payload spool.Payload) ([]byte, spool.Payload, []format.Property) {
		doubts.Observe(text.Content)
		return pack(text, payload)
	}

	return ingest.RunDescribed(ctx, s.uploader, u, spec)
}

// UploadProperties sets properties of stored texts, from records that have a name and no content.
func (s *Service) UploadProperties(ctx context.Context, u ingest.Upload) (ingest.Report, error) {
	if u.Mode == "replace" || u.Reading.Name != "" {
		return ingest.Report{}, problem.BadParameter("properties_only changes the texts that its records name, " +
			"so it does not go with mode=replace or name=.")
	}

	spec := textsSpec(ingest.Input[format.Text]{Kind: store.KindTexts, Read: format.ReadTextProperties, Variant: "properties"})
	missing := missingTexts{areSkipped: u.OnError == "skip"}

	spec.Store = func(ctx context.Context, upload store.PropertyUpload[store.TextChange]) (store.Receipt, error) {
		return s.store.UploadTextProperties(ctx, upload, missing.add)
	}
	spec.Preview = func(ctx context.Context, changes iter.Seq2[store.TextChange, error]) error {
		return s.store.PreviewTextProperties(ctx, u.Dataset, changes, missing.add)
	}
	spec.Remark = missing.remark

	return ingest.RunDescribed(ctx, s.uploader, u, spec)
}

// missingTexts counts the names in an upload of properties that no text has.
type missingTexts struct {
	areSkipped bool
	count      int64
	first      []string
}

func (m *missingTexts) add(names []string) error {
	const maxNamed = 5

	m.count += int64(len(names))
	if m.first == nil {
		m.first = names[:min(len(names), maxNamed)]
	}

	if m.areSkipped {
		return nil
	}

	return problem.Errorf(problem.Unusable, "text_not_found",
		"Some names are those of no text, such as %.80q, so nothing was stored. A text from a file has the file's name with its "+
			"extension, and its path within a zip archive or a folder; /texts lists them. To leave such rows out, give on_error=skip.", m.first)
}

func (m *missingTexts) remark(_ settings.Settings, remarks *store.Remarks) {
	if m.count > 0 {
		remarks.Skipped = m.count
		remarks.Notes = append(remarks.Notes, fmt.Sprintf("%d of the names are those of no text, such as %.80q.", m.count, m.first))
	}
}

// textsSpec groups records by name. Of those with one name the last has the content, and their properties are joined.
func textsSpec(input ingest.Input[format.Text]) ingest.DescribedSpec[format.Text, store.TextChange] {
	return ingest.DescribedSpec[format.Text, store.TextChange]{
		Input:   input,
		Section: subject.Section,
		Types:   subject.Types,

		Pack: func(text *format.Text, payload spool.Payload) ([]byte, spool.Payload, []format.Property) {
			// A long text would otherwise be copied again for the properties that follow it.
			const propertiesBytes = 256
			payload = slices.Grow(payload, len(text.Content)+propertiesBytes)

			return []byte(text.Name), payload.Text(text.Content), text.Properties
		},
		Unpack: func(name string, fields *spool.Fields, change *store.TextChange) {
			change.Name = name
			change.Content = fields.Text()
		},
		IDOf:         func(change store.TextChange) string { return change.Name },
		PropertiesOf: func(change *store.TextChange) *[]store.PropertyChange { return &change.Properties },
	}
}

func describeDoubts(doubts *tokenize.Doubts, current settings.Texts) (notes []string) {
	if doubts.MixesApostrophes() && current.Apostrophes == "keep" && current.Tokenizer != "hadoop" {
		notes = append(notes, "The texts have apostrophes written both as ' and as ’, so l'eau and l’eau would be two words, and "+
			"neither is eau. To count them as one, set texts.apostrophes to fold; to cut words at apostrophes, set it to split.")
	}

	if languages := doubts.UnspacedLanguages(); len(languages) > 0 && current.Tokenizer == "unicode" {
		notes = append(notes, fmt.Sprintf("The texts have %s, which the tokenizer cannot segment, so most of those words fall into "+
			"single characters. Segment the texts first, with spaces between the words, and set texts.tokenizer to whitespace; "+
			"or list the words that matter in texts.dictionary.", strings.Join(languages, " and ")))
	}

	return notes
}
