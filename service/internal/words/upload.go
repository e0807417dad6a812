package words

import (
	"context"
	"errors"
	"fmt"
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
	spec.Notes = func(all settings.Settings) []string { return describeDoubts(&doubts, all.Texts) }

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
	spec.Store = s.store.UploadTextProperties

	report, err := ingest.RunDescribed(ctx, s.uploader, u, spec)
	if missing, ok := errors.AsType[*store.NoTextError](err); ok {
		return ingest.Report{}, problem.Errorf(problem.Unusable, "text_not_found",
			"No text is named %.80q, so nothing was stored. A text from a file has the file's name with its extension, and its "+
				"path within a zip archive or a folder; /texts lists them.", missing.Name)
	}

	return report, err
}

// textsSpec groups records by name. Of those with one name the last has the content, and their properties are joined.
func textsSpec(input ingest.Input[format.Text]) ingest.DescribedSpec[format.Text, store.TextChange] {
	return ingest.DescribedSpec[format.Text, store.TextChange]{
		Input:   input,
		Section: subject.Section,
		Types:   func(all settings.Settings) map[string]string { return all.Texts.Properties },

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
