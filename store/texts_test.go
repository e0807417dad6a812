package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

func TestAnUploadOfTextPropertiesCannotReplaceTheTexts(t *testing.T) {
	t.Parallel()
	s := newServer(t)

	text := store.Text{Name: "poem", Content: "a rose is a rose"}
	_, err := s.PutTexts(t.Context(), store.Upload{Dataset: dataset}, rowsOf(text))
	require.NoError(t, err)

	upload := store.PropertyUpload[store.TextChange]{
		Upload:  store.Upload{Dataset: dataset, Replace: true},
		Changes: rowsOf(store.TextChange{Text: store.Text{Name: text.Name}}),
	}
	_, err = s.UploadTextProperties(t.Context(), upload, func([]string) error { return nil })

	assert.Error(t, err)
	assert.EqualValues(t, 1, value[int64](s, `SELECT count(*) FROM covisit.named_texts`))
}
