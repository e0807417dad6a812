package store

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// ModelName names a model. It is stored with the model's versions and jobs, so it must never change.
type ModelName string

// Model describes results that are derived from a dataset's data. A kind of data can feed several models, and
// a model can read several kinds.
//
// Every kind has one model of its own name, which reads that kind alone. That is the model that a Holding describes,
// and whose build an upload's Receipt names.
type Model struct {
	Name ModelName
	// Inputs are the kinds of data that the model reads. A write to any of them makes it stale.
	// The first is the Kind of its jobs and Builds.
	Inputs []Kind
	// Tables hold its results, and are cleared when the dataset is deleted. Each is in the schema covisit,
	// is named here without that, and has a column dataset_id.
	Tables []string
	// Instant says that the data is its own result, as the catalog is, so that the model needs no build job.
	Instant bool
	// Spark says that the Spark worker builds the model for datasets whose engine is Spark.
	Spark bool
	// Trained says that a dataset has the model only after RequestTraining, and that a write does not queue its build.
	// The setting for_you.retrain_seconds says when that follows.
	Trained bool
}

// builtinModels are the models that are named after the kinds. Every Store has them, so that a Go program can use this
// package without package service. Any other model goes to RegisterModels.
var builtinModels = []Model{
	{Name: KindRatings.model(), Inputs: []Kind{KindRatings}, Tables: []string{"rated_items"}, Spark: true},
	{Name: KindItems.model(), Inputs: []Kind{KindItems}, Instant: true},
	{Name: KindTexts.model(), Inputs: []Kind{KindTexts}, Tables: []string{"counted_words", tokenStreamTable}, Spark: true},
	{Name: KindRestaurants.model(), Inputs: []Kind{KindRestaurants}, Tables: []string{"ranked_restaurants"}, Spark: true},
	{Name: KindEvents.model(), Inputs: []Kind{KindEvents}, Tables: []string{"related_lists"}},
	{Name: KindShops.model(), Inputs: []Kind{KindShops}, Instant: true},
}

// model returns the name of the kind's own model.
func (k Kind) model() ModelName { return ModelName(k) }

// RegisterModels tells the Store of models, each of which replaces any earlier one of its name. Those that are
// named after the kinds need not be registered. Work then builds a new model for the datasets that already hold any
// of its inputs.
//
// All servers of a database should register the same models, since a write makes stale only those that its server
// knows. RegisterModels panics if a model is malformed, which is a mistake in the program.
func (s *Store) RegisterModels(models ...Model) {
	for _, model := range models {
		if err := model.validate(); err != nil {
			panic(fmt.Sprintf("store: registering the model %q: %v", model.Name, err))
		}
	}

	for {
		current := s.models.Load()
		if s.models.CompareAndSwap(current, newRegistry(slices.Concat(current.models, models))) {
			return
		}
	}
}

// tableName matches the names that can go into SQL without quotes.
var tableName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

func (m Model) validate() error {
	if m.Name == "" || len(m.Inputs) == 0 {
		return errors.New("it needs a name and an input")
	}

	for _, input := range m.Inputs {
		if !slices.Contains(allKinds, input) {
			return fmt.Errorf("%q is no kind of data", input)
		}
	}

	for _, builtin := range builtinModels {
		if m.Name == builtin.Name && (!slices.Equal(m.Inputs, builtin.Inputs) || m.Instant != builtin.Instant) {
			return errors.New("a kind's own model must keep its inputs, and whether it is Instant")
		}
	}

	for _, table := range m.Tables {
		if !tableName.MatchString(table) {
			return fmt.Errorf("%q is no bare name of a table", table)
		}
	}
	return nil
}

// A registry is the models that a Store knows. It never changes, so it can be read without a lock.
type registry struct {
	// models are sorted by name, which is the order in which their rows are locked.
	models []Model
}

// newRegistry returns a registry of the models. Of two with one name, it keeps the later.
func newRegistry(models []Model) *registry {
	byName := map[ModelName]Model{}
	for _, model := range models {
		model.Inputs = slices.Clone(model.Inputs)
		model.Tables = slices.Clone(model.Tables)
		byName[model.Name] = model
	}

	r := &registry{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		r.models = append(r.models, byName[name])
	}
	return r
}

// find returns the model of that name, if there is one.
func (r *registry) find(name ModelName) (Model, bool) {
	i := slices.IndexFunc(r.models, func(m Model) bool { return m.Name == name })
	if i < 0 {
		return Model{}, false
	}
	return r.models[i], true
}

func (r *registry) isTrained(name ModelName) bool {
	model, _ := r.find(name)
	return model.Trained
}

// names returns the names of the models that pass a test, in order.
func (r *registry) names(keep func(Model) bool) []ModelName {
	var names []ModelName
	for _, model := range r.models {
		if keep(model) {
			names = append(names, model.Name)
		}
	}
	return names
}

// all returns the names of all the models, in order.
func (r *registry) all() []ModelName {
	return r.names(func(Model) bool { return true })
}

// trained returns the names of the Trained models, in order.
func (r *registry) trained() []ModelName {
	return r.names(func(m Model) bool { return m.Trained })
}

// readersOf returns the names of the models that read any of the kinds, in order.
func (r *registry) readersOf(kinds ...Kind) []ModelName {
	return r.names(func(m Model) bool {
		return slices.ContainsFunc(m.Inputs, func(input Kind) bool { return slices.Contains(kinds, input) })
	})
}

// staleAfterExpiry returns the names of the models that must be built again when events expire, in order. Those are
// all that read events, but for the events' own model, whose counts never include an event that is old enough to expire.
func (r *registry) staleAfterExpiry() []ModelName {
	return r.names(func(m Model) bool { return m.Name != KindEvents.model() && slices.Contains(m.Inputs, KindEvents) })
}

// resultTables returns every table that holds results. The store itself writes to those of the built-in models,
// so they are included whatever has been registered under their names.
func (r *registry) resultTables() []string {
	var tables []string
	for _, model := range slices.Concat(builtinModels, r.models) {
		tables = append(tables, model.Tables...)
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}
