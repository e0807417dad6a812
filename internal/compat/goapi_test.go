package main

import (
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// files maps the paths in a repository to their contents.
type files map[string]string

// An edit replaces text in one file. Without old text it appends, or makes the file.
type edit struct{ path, old, new string }

func (f files) with(t *testing.T, edits ...edit) files {
	t.Helper()
	edited := maps.Clone(f)
	for _, e := range edits {
		if e.old == "" {
			edited[e.path] += e.new
			continue
		}
		require.Contains(t, edited[e.path], e.old)
		edited[e.path] = strings.Replace(edited[e.path], e.old, e.new, 1)
	}
	return edited
}

func (f files) inMemory() fstest.MapFS {
	tree := fstest.MapFS{}
	for path, content := range f {
		tree[path] = &fstest.MapFile{Data: []byte(content)}
	}
	return tree
}

func (f files) onDisk(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, f.inMemory()))
	return root
}

// requireVerdict checks that some change mentions the wanted text or, if that is empty, that there is no change.
func requireVerdict(t *testing.T, want string, changes []string) {
	t.Helper()
	if want == "" {
		require.Empty(t, changes)
		return
	}
	require.Contains(t, strings.Join(changes, "\n"), want)
}

const (
	shop   = "shop/shop.go"
	paging = "shop/internal/paging/paging.go"
	store  = "store/store.go"
)

var releasedModule = files{
	"go.mod": "module example.com/m\n\ngo 1.26\n",
	store: `package store
		type Job struct{ ID int }
		func Open() Job { return Job{} }`,
	shop: `package shop
		import ("iter"; "example.com/m/store")
		const Third = 1.0 / 3
		type Job = store.Job
		type Page struct { Limit int; cursor string }
		func (Page) Next() Page { return Page{} }
		type Listing[T any] struct{ Results []T }
		func (Listing[T]) Len() int { return 0 }
		type Query struct{ Page }
		type Publisher interface{ Publish(Page) error }
		type Role string
		const Admin Role = "admin"
		func List(q Query) Listing[Job] { panic(0) }
		func Pages() iter.Seq[Page] { return nil }`,
}

// movedModule has the API of releasedModule, with its types behind aliases and some of them renamed.
var movedModule = files{
	"go.mod": releasedModule["go.mod"],
	"store/internal/jobs/jobs.go": `package jobs
		type Row struct{ ID int }`,
	store: `package store
		import "example.com/m/store/internal/jobs"
		type Job = jobs.Row
		func Open() Job { return Job{} }`,
	paging: `package paging
		type Window struct { Limit int; cursor string }
		func (Window) Next() Window { return Window{} }
		type Page = Window
		type List[T any] struct{ Results []T }
		func (List[T]) Len() int { return 0 }
		type Query struct{ Page }
		type Publisher interface{ Publish(Window) error }
		type Role string`,
	shop: `package shop
		import ("iter"; "example.com/m/shop/internal/paging"; "example.com/m/store")
		const Third = 1.0 / 3
		type Job = store.Job
		type Page = paging.Window
		type Listing[T any] = paging.List[T]
		type Query = paging.Query
		type Publisher = paging.Publisher
		type Role = paging.Role
		const Admin Role = "admin"
		func List(q paging.Query) paging.List[store.Job] { panic(0) }
		func Pages() iter.Seq[Page] { return nil }`,
}

// A goChange is a change to a module, and part of the message that it must cause: none if it is compatible.
type goChange struct {
	name string
	edit edit
	want string
}

func testGoChanges(t *testing.T, released, base files, changes []goChange) {
	t.Helper()
	baseline, err := newGoModule(released.onDisk(t)).stubs()
	require.NoError(t, err)

	for _, change := range changes {
		t.Run(change.name, func(t *testing.T) {
			t.Parallel()
			module := newGoModule(base.with(t, change.edit).onDisk(t))
			current, err := module.stubs()
			require.NoError(t, err)

			found, err := module.compareStubs(baseline, current)
			require.NoError(t, err)
			requireVerdict(t, change.want, found)
		})
	}
}

func TestChangesToGoNames(t *testing.T) {
	t.Parallel()
	testGoChanges(t, releasedModule, releasedModule, []goChange{
		{"a new name", edit{shop, "", "\nfunc Count() {}"}, ""},
		{"a new field", edit{shop, "Limit int", "Limit int; Sort *[]string"}, ""},
		{"a renamed private field", edit{shop, "cursor string", "token int"}, ""},
		{"a removed name", edit{store, "func Open", "func open"}, "Store_Open: removed"},
		{"a changed signature", edit{shop, "List(q Query)", "List(q Query, n int)"}, "Shop_List: changed"},
		{"a changed constant", edit{shop, "1.0 / 3", "1.0 / 4"}, "Shop_Third: value changed"},
		{"a slice in a comparable struct", edit{shop, "Limit int", "Limit int; Sort []string"}, "Page: old is comparable"},
		{"a private map in a comparable struct", edit{shop, "cursor string", "m map[int]int"}, "Page: old is comparable"},
		{"a method added to an interface", edit{shop, "Publish(Page) error", "Publish(Page) error; Close()"}, "Close: added"},
		{"a sealed interface", edit{shop, "Publish(Page) error", "Publish(Page) error; seal()"}, "added unexported method"},
		{"a pointer receiver", edit{shop, "(Page) Next", "(*Page) Next"}, "Next: removed"},
		{"a field no longer embedded", edit{shop, "struct{ Page }", "struct{ Page Page }"}, "Query.Limit: removed"},
		{"another argument to iter.Seq", edit{shop, "iter.Seq[Page]", "iter.Seq[string]"}, "Shop_Pages: changed"},
	})
}

func TestChangesToTypesBehindAliases(t *testing.T) {
	t.Parallel()
	changes := []goChange{
		{"the move alone", edit{shop, "", "\n"}, ""},
		{"a new internal name", edit{paging, "", "\nfunc Cut() {}"}, ""},
		{"a removed field", edit{paging, "Limit int; ", ""}, "Limit: removed"},
		{"a changed field", edit{paging, "Limit int", "Limit int64"}, "Limit: changed"},
		{"a changed method", edit{paging, "Next()", "Next(int)"}, "Next: changed"},
		{"a removed method", edit{paging, "Next()", "next()"}, "Next: removed"},
		{"a changed field of a generic type", edit{paging, "Results []T", "Results []*T"}, "Results: changed"},
		{"a changed method of a generic type", edit{paging, "Len() int", "Len() uint"}, "Len: changed"},
		{"a narrower constraint", edit{shop, "Listing[T any]", "Listing[T comparable]"}, "Shop_Listing"},
		{"a struct made incomparable", edit{paging, "cursor string", "cursor []byte"}, "old is comparable"},
		{"a method added to an interface", edit{paging, "Window) error", "Window) error; Close()"}, "Close: added"},
		{"an embedded field renamed", edit{paging, "struct{ Page }", "struct{ Window }"}, "Query.Page: removed"},
		{"a field behind two aliases", edit{"store/internal/jobs/jobs.go", "ID int", "ID string"}, "ID: changed"},
		{"an alias made a copy", edit{shop, "Job = store.Job", "Job store.Job"}, "changed from"},
	}
	t.Run("moved since the release", func(t *testing.T) {
		t.Parallel()
		testGoChanges(t, releasedModule, movedModule, changes)
	})
	t.Run("released behind aliases", func(t *testing.T) {
		t.Parallel()
		testGoChanges(t, movedModule, movedModule, changes)
	})
}

func TestStubsHoldOnlyWhatUsersCanReach(t *testing.T) {
	t.Parallel()
	module := releasedModule.with(t,
		edit{shop, "", "\ntype Cart struct{ private privateHidden }\ntype privateHidden int"},
		edit{"internal/tool/tool.go", "", "package tool\nfunc Hidden() {}"},
		edit{"cmd/m/main.go", "", "package main\nfunc Hidden() {}\nfunc main() {}"})

	stubs, err := newGoModule(module.onDisk(t)).stubs()
	require.NoError(t, err)
	assert.NotContains(t, stubs, "Hidden")
}
