package api

import (
	"context"
	"errors"
	"io"
	"iter"
	"mime"
	"mime/multipart"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

// uploadParams holds the parameters that uploads share. That of dishes has exactly these.
type uploadParams = oapi.UploadDishesParams

// readingParams holds all the parameters that say how to read a file. Each upload takes some, and inspect takes all.
type readingParams = oapi.InspectFileParams

func readingOf(p readingParams) service.Reading {
	return service.Reading{
		Columns:           valueOr(p.Columns, ""),
		Encoding:          valueOr(p.Encoding, ""),
		TimeFormat:        valueOr(p.TimeFormat, ""),
		Timezone:          valueOr(p.Timezone, ""),
		Separator:         valueOr(p.Separator, ""),
		Header:            p.Header,
		Sheet:             valueOr(p.Sheet, ""),
		Include:           valueOr(p.Include, ""),
		Missing:           p.Missing,
		Layout:            valueOr(p.Layout, ""),
		CategorySeparator: valueOr(p.CategorySeparator, ""),
		Type:              valueOr(p.Type, ""),
		Format:            valueOr(p.Format, ""),
		LogFormat:         valueOr(p.LogFormat, ""),
		ItemPattern:       valueOr(p.ItemPattern, ""),
		UserField:         valueOr(p.UserField, ""),
		IDField:           valueOr(p.IDField, ""),
		IgnoreRobots:      valueOr(p.IgnoreRobots, false),
	}
}

// An uploadFunc stores one kind of data.
type uploadFunc func(context.Context, service.Upload) (service.Report, error)

// respondToUpload passes a request's files to one of the service's upload methods, and answers with its report.
func respondToUpload[Params any](s *server, w http.ResponseWriter, r *http.Request, dataset string, params Params, store uploadFunc) {
	p := sharedParams[uploadParams](params)

	wait, err := waitDuration(p.Wait, p.Timeout)
	if err != nil {
		fail(w, r, err)
		return
	}

	content := s.openUpload(w, r)
	report, err := store(r.Context(), service.Upload{
		Dataset:        dataset,
		Files:          uploadedFiles(r.Header, &uploadBody{rest: content}),
		Reading:        readingOf(sharedParams[readingParams](params)),
		Mode:           valueOr(p.Mode, ""),
		OnError:        valueOr(p.OnError, ""),
		DryRun:         valueOr(p.DryRun, false),
		Wait:           wait,
		IdempotencyKey: valueOr(p.IdempotencyKey, ""),
	})

	content.drainUnlessTooLarge(err)
	respondOrAccept(w, r, report, report.Pending, err)
}

// uploadedFiles yields the files of a multipart form, or else the whole body as one file.
func uploadedFiles(header http.Header, content *uploadBody) iter.Seq2[service.File, error] {
	return func(yield func(service.File, error) bool) {
		contentType := header.Get("Content-Type")
		encoding := header.Get("Content-Encoding")
		mediaType, parameters, _ := mime.ParseMediaType(contentType)

		switch {
		case mediaType != "multipart/form-data":
			yield(service.File{ContentType: contentType, ContentEncoding: encoding, Body: content}, nil)
		case encoding != "" && encoding != "identity":
			yield(service.File{}, refusal(service.BadRequest, "bad_form",
				"A form cannot have a Content-Encoding. Compress the files in it instead."))
		default:
			yieldFormFiles(content, parameters["boundary"], yield)
		}
	}
}

func yieldFormFiles(content *uploadBody, boundary string, yield func(service.File, error) bool) {
	form := multipart.NewReader(content, boundary)
	for {
		part, err := form.NextPart()
		// Only a whole form ends with a bare EOF. One that is cut short wraps it.
		if err == io.EOF {
			_, _ = io.Copy(io.Discard, content) // Reaching the body's end lifts its deadline.
			return
		}
		if err != nil {
			yield(service.File{}, badForm(err))
			return
		}
		if part.FileName() == "" && part.FormName() != "file" {
			yield(service.File{},
				badParameter("The form's field %.80q is no file. Parameters go in the URL's query.", part.FormName()))
			return
		}

		partBody := formPart{part: part, form: content}
		file := service.File{Name: part.FileName(), ContentType: part.Header.Get("Content-Type"), Body: partBody}
		if !yield(file, nil) {
			return
		}
	}
}

// A formPart reads one part of a form. Its errors are fit to show to the caller.
type formPart struct {
	part io.Reader
	form *uploadBody
}

func (p formPart) Read(b []byte) (int, error) {
	n, err := p.part.Read(b)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, badForm(err)
	}
	return n, err
}

// ReadAhead reads the whole form ahead, and not only this part of it.
func (p formPart) ReadAhead(file io.ReadWriteSeeker) error { return p.form.ReadAhead(file) }

// badForm blames the form's syntax, unless the body beneath it failed and has said why.
func badForm(err error) error {
	if explained, ok := errors.AsType[*service.Error](err); ok {
		return explained
	}
	return refusal(service.BadRequest, "bad_form",
		"The body is not a whole multipart form (%.200v). "+
			"Send one with curl -F file=@FILE, or the file itself under another Content-Type.", err)
}
