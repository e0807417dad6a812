package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// textPartBytes is how much of a text EachTextPart holds at once.
const textPartBytes = 256 << 10

// Text is a named text.
type Text struct {
	Name, Content string
}

// TextChange is a text with changes to its properties. Those that it does not change keep their stored values.
type TextChange struct {
	Text
	Properties []PropertyChange

	stored storedProperties
}

// PutTexts stores texts of distinct names, all or none, and asks for a build. For texts with properties, use UploadTexts.
func (s *Store) PutTexts(ctx context.Context, u Upload, texts iter.Seq2[Text, error]) (Receipt, error) {
	changes := func(yield func(TextChange, error) bool) {
		for text, err := range texts {
			if !yield(TextChange{Text: text}, err) {
				return
			}
		}
	}

	return s.UploadTexts(ctx, PropertyUpload[TextChange]{Upload: u, Changes: changes})
}

// UploadTexts is PutTexts for texts that may have properties.
func (s *Store) UploadTexts(ctx context.Context, u PropertyUpload[TextChange]) (Receipt, error) {
	var encoder propertyEncoder

	rows := textRows(u.Changes)
	rows.encode = func(out *wire.Copy, t TextChange) {
		out.Text(t.Name)
		out.Text(t.Content)
		encoder.encode(out, t.stored, t.Properties)
	}
	rows.combinedColumns = []string{"name", "properties", "set_aside"}
	rows.combine = func(stored [][]byte, t TextChange) (TextChange, int) {
		t.stored = storedProperties{values: string(stored[1]), setAside: string(stored[2])}
		return t, 1
	}
	rows.reserve = u.Reserve

	return s.upload(ctx, u.Upload, u.withProperties(textsTable, rows.loader(KindTexts)))
}

func textRows(changes iter.Seq2[TextChange, error]) keyedRows[TextChange] {
	return keyedRows[TextChange]{
		table:   textsTable.name,
		columns: []string{"name", "content", "properties", "set_aside"},
		rows:    changes,
		key:     func(t TextChange) string { return t.Name },
		size:    func(t TextChange) (int, int) { return 1, len(t.Content) + bytesOf(t.Properties) },
	}
}

// UploadTextProperties is UploadTexts for changes that leave each stored text's content as it is. It refuses to
// replace. It passes over the names that no text has, and tells missing of them some at a time, which may end the upload.
func (s *Store) UploadTextProperties(
	ctx context.Context, u PropertyUpload[TextChange], missing func(names []string) error,
) (Receipt, error) {
	if u.Replace {
		return Receipt{}, errors.New("an upload of properties has no contents to replace the texts with")
	}

	change := func(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
		return eachChunkOfStoredTexts(ctx, tx, dataset, u.Changes, missing, func(changes map[string][]PropertyChange) error {
			changesOf := func(name string, _ storedProperties) []PropertyChange { return changes[name] }
			return textsTable.changeProperties(ctx, tx, dataset, slices.Collect(maps.Keys(changes)), u.Reserve, changesOf)
		})
	}

	l := loader{kind: KindTexts, table: textsTable.name, exclusive: true, fill: change}
	l.merge = func(ctx context.Context, tx pgx.Tx, dataset int64) (stored, added int64, err error) {
		stored, err = change(ctx, tx, dataset)
		return stored, 0, err
	}

	return s.upload(ctx, u.Upload, u.withProperties(textsTable, l))
}

// PreviewTextProperties reads changes as UploadTextProperties would. It stores nothing and takes no lock.
func (s *Store) PreviewTextProperties(
	ctx context.Context, dataset string, changes iter.Seq2[TextChange, error], missing func(names []string) error,
) error {
	return pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		id, err := findDatasetForPreview(ctx, tx, dataset)
		if err != nil {
			return err
		}

		_, err = eachChunkOfStoredTexts(ctx, tx, id, changes, missing, func(map[string][]PropertyChange) error { return nil })
		return err
	})
}

// eachChunkOfStoredTexts calls visit with the changes to texts that exist, by name, and returns how many those are.
func eachChunkOfStoredTexts(
	ctx context.Context, tx pgx.Tx, dataset int64, changes iter.Seq2[TextChange, error],
	missing func(names []string) error, visit func(map[string][]PropertyChange) error,
) (stored int64, err error) {
	_, err = textRows(changes).eachChunk(func(chunk []TextChange) error {
		byName := make(map[string][]PropertyChange, len(chunk))
		for _, text := range chunk {
			byName[text.Name] = text.Properties
		}

		rows, _ := tx.Query(ctx, `
			SELECT unnest($2::text[]) COLLATE "C" AS name
			EXCEPT SELECT name FROM covisit.named_texts WHERE dataset_id = (SELECT $1::bigint) AND name = ANY ($2)
			ORDER BY name`, dataset, slices.Collect(maps.Keys(byName)))
		unknown, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return fmt.Errorf("looking for the texts: %w", err)
		}

		if len(unknown) > 0 {
			if err := missing(unknown); err != nil {
				return err
			}
		}

		for _, name := range unknown {
			delete(byName, name)
		}
		stored += int64(len(byName))

		return visit(byName)
	})
	return stored, err
}

// TextSize is a text's name and length.
type TextSize struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// Texts lists a dataset's texts by name.
func (s *Store) Texts(ctx context.Context, dataset int64, page Page) ([]TextSize, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT name, octet_length(content) FROM covisit.named_texts WHERE dataset_id = $1 ORDER BY name LIMIT $2 OFFSET $3`,
		dataset, page.Limit, page.Offset)
	texts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[TextSize])
	if err != nil {
		return nil, fmt.Errorf("listing texts: %w", err)
	}
	return texts, nil
}

// TextSummary is a stored text without its content.
type TextSummary struct {
	Name  string
	Bytes int64
	// Properties are a JSON object or empty, and are valid only during the call that is given the summary.
	Properties []byte
}

// ScanTexts calls begin with the overrides of the dataset's settings, and then visit with the summary of each text, in order
// of name, until that returns false.
func (s *Store) ScanTexts(
	ctx context.Context, dataset int64, begin func(json.RawMessage) error, visit func(TextSummary) (more bool, err error),
) error {
	return pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		if err := beginOrderedRead(ctx, tx, dataset, begin); err != nil {
			return err
		}

		// A caller that stops early has had little more sent than it took.
		const chunkTexts = 1000

		for after, more := "", true; more; {
			rows, _ := tx.Query(ctx, `
				SELECT name, octet_length(content)::bigint, properties FROM covisit.named_texts
				WHERE dataset_id = $1 AND name > $2 ORDER BY name LIMIT $3`, binaryResults, dataset, after, chunkTexts)

			read := 0
			err := eachRawRow(rows, "listing texts", func(row [][]byte) (err error) {
				read++
				after = string(row[0])
				if more {
					more, err = visit(TextSummary{Name: after, Bytes: wire.Int8(row[1]), Properties: row[2]})
				}
				return err
			})
			if err != nil || read < chunkTexts {
				return err
			}
		}
		return nil
	})
}

// LargestText returns the size in bytes of a dataset's longest text, which is read whole by a build or an export.
func (s *Store) LargestText(ctx context.Context, dataset int64) (int64, error) {
	var size int64
	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			SELECT coalesce(max(octet_length(content)), 0) FROM covisit.named_texts WHERE dataset_id = $1`, dataset).Scan(&size)
	})
	if err != nil {
		return 0, fmt.Errorf("measuring the texts: %w", err)
	}
	return size, nil
}

// EachText calls visit with each text, which is valid only during the call.
func (b *Build) EachText(ctx context.Context, visit func(text []byte) error) error {
	return pg.ReadSlowly(ctx, b.tx, func() error {
		rows, _ := b.tx.Query(ctx, `SELECT content FROM covisit.named_texts WHERE dataset_id = $1`, binaryResults, b.DatasetID)
		return eachRawRow(rows, "reading named_texts", func(row [][]byte) error { return visit(row[0]) })
	})
}

// EachTextPart calls visit with every text in parts, which may end within a character and are valid only during
// the call.
func (b *Build) EachTextPart(ctx context.Context, visit func(part []byte, last bool) error) error {
	// Parallel workers would interleave the parts of different texts.
	if _, err := b.tx.Exec(ctx, `SET LOCAL max_parallel_workers_per_gather = 0`); err != nil {
		return fmt.Errorf("turning parallel queries off: %w", err)
	}

	// Each text is converted to bytes, because Postgres finds a part of a text by counting characters from its start.
	// OFFSET keeps the planner from repeating the conversion for every part.
	const query = `
		SELECT substring(bytes FROM start FOR $2), start + $2 > length(bytes)
		FROM (SELECT convert_to(content, 'UTF8') AS bytes FROM covisit.named_texts WHERE dataset_id = $1 OFFSET 0) t
		CROSS JOIN generate_series(1, greatest(length(bytes), 1), $2::integer) AS start`

	return pg.ReadSlowly(ctx, b.tx, func() error {
		rows, _ := b.tx.Query(ctx, query, binaryResults, b.DatasetID, textPartBytes)
		return eachRawRow(rows, "reading named_texts", func(row [][]byte) error { return visit(row[0], wire.Bool(row[1])) })
	})
}

// A TextReader is shown a dataset's texts in two passes by order of name, so that it need read only those that have changed.
// A hash is of a text's content.
type TextReader struct {
	// Wants is shown every text, and says whether its content is needed.
	Wants func(text TextSummary, hash int64) (bool, error)
	// Read is called after that, with a function that passes on the wanted texts. A content is valid only during its call.
	Read func(each func(visit func(name string, hash int64, content []byte) error) error) error
}

// ReadTexts shows r the dataset's texts. One that is written between the two passes has its new content and hash in the
// second, and one that is erased between them is left out.
func (b *Build) ReadTexts(ctx context.Context, r TextReader) error {
	return b.readInOrder(ctx, func() error { return r.read(ctx, b.tx, b.DatasetID) })
}

// ReadTexts shows r a dataset's texts as of one moment.
func (s *Store) ReadTexts(ctx context.Context, dataset int64, r TextReader) error {
	return pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		if err := preferIndexOrder(ctx, tx); err != nil {
			return err
		}
		return r.read(ctx, tx, dataset)
	})
}

const contentHash = `hashtextextended(content COLLATE "C", 0)`

func (r TextReader) read(ctx context.Context, tx pgx.Tx, dataset int64) error {
	var wanted []string

	rows, _ := tx.Query(ctx, `
		SELECT name, octet_length(content)::bigint, properties, `+contentHash+`
		FROM covisit.named_texts WHERE dataset_id = $1 ORDER BY name`, binaryResults, dataset)
	err := eachRawRow(rows, "listing named_texts", func(row [][]byte) error {
		summary := TextSummary{Name: string(row[0]), Bytes: wire.Int8(row[1]), Properties: row[2]}

		isWanted, err := r.Wants(summary, wire.Int8(row[3]))
		if isWanted {
			wanted = append(wanted, summary.Name)
		}
		return err
	})
	if err != nil {
		return err
	}

	return r.Read(func(visit func(string, int64, []byte) error) error {
		return eachContent(ctx, tx, dataset, wanted, visit)
	})
}

// eachContent calls visit with those of some texts that exist. Their names are in order.
func eachContent(
	ctx context.Context, tx pgx.Tx, dataset int64, names []string, visit func(name string, hash int64, content []byte) error,
) error {
	for chunk := range slices.Chunk(names, chunkRows) {
		// The subquery is as in keyedRows.takeStored.
		rows, _ := tx.Query(ctx, `
			SELECT name, `+contentHash+`, content FROM covisit.named_texts
			WHERE dataset_id = (SELECT $1::bigint) AND name = ANY ($2) ORDER BY name`, binaryResults, dataset, chunk)

		err := eachRawRow(rows, "reading named_texts", func(row [][]byte) error { return visit(string(row[0]), wire.Int8(row[1]), row[2]) })
		if err != nil {
			return err
		}
	}
	return nil
}
