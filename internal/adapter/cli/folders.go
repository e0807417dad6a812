package cli

import (
	"archive/zip"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/covisit/covisit/internal/format"
)

// A folder is sent as a zip archive, so that the server treats the two alike.

// A folderFile is a file in a folder, or in one within it.
type folderFile struct {
	path string
	// name is its path within the folder, with slashes.
	name string
	size int64
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// listFolder returns the files that --include chooses, without hidden ones. There is one at least.
func listFolder(folder, include string) ([]folderFile, error) {
	var files []folderFile
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case format.IsSystemFile(name) && entry.IsDir():
			return fs.SkipDir
		case format.IsSystemFile(name) || entry.IsDir() || !format.IsIncluded(name, include):
			return nil
		}

		// Unlike the entry, this follows a link to a file.
		path := filepath.Join(folder, filepath.FromSlash(name))
		info, err := os.Stat(path)
		if err != nil {
			return err
		}

		if info.Mode().IsRegular() {
			files = append(files, folderFile{path: path, name: name, size: info.Size()})
		}
		return nil
	})

	switch {
	case err != nil:
		return nil, exitErrorf(exitUsage, "cannot read the folder %s: %s", printable(folder), printable(err.Error()))
	case len(files) == 0 && include != "":
		return nil, exitErrorf(exitUsage, "no file in the folder %s matches --include", printable(folder))
	case len(files) == 0:
		return nil, exitErrorf(exitUsage, "the folder %s has no files", printable(folder))
	default:
		return files, nil
	}
}

func folderSize(folder, include string) (int64, error) {
	files, err := listFolder(folder, include)

	var total int64
	for _, file := range files {
		total += file.size
	}
	return total, err
}

// writeFolder writes a folder's files as a zip archive, without compressing them. progress is given their content.
func writeFolder(w io.Writer, folder, include string, progress io.Writer) error {
	files, err := listFolder(folder, include)
	if err != nil {
		return err
	}

	archive := zip.NewWriter(w)
	for _, file := range files {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: file.name, Method: zip.Store})
		if err != nil {
			return err
		}

		if err := copyFile(io.MultiWriter(member, progress), file.path); err != nil {
			return err
		}
	}
	return archive.Close()
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	_, err = io.Copy(w, file)
	return err
}
