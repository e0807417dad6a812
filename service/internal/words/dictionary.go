package words

import (
	"context"
	"sync"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/tokenize"
)

// A dictionaryCache loads the dictionary of Chinese when a build or a query first needs it, and keeps it until other work
// needs the memory. It is safe for concurrent use.
type dictionaryCache struct {
	reservation *memory.Reservation

	// loading lets one user load at a time. It cannot be mu, which the budget takes while a load waits for memory.
	loading sync.Mutex

	mu     sync.Mutex
	loaded *tokenize.Dictionary
	// users counts the builds and queries that have been given the dictionary, or are about to be.
	users int
}

func newDictionaryCache(budget *memory.Budget) *dictionaryCache {
	c := &dictionaryCache{reservation: budget.NewReservation("Loading the dictionary of Chinese",
		"Put spaces between the words and set texts.tokenizer to whitespace")}
	budget.AddCache(c)

	return c
}

// use returns a function for tokenize.Options.Dictionary. Once that has been called, the dictionary is not evicted
// until release is.
func (c *dictionaryCache) use(ctx context.Context) (get func() (*tokenize.Dictionary, error), release func()) {
	used := false

	get = sync.OnceValues(func() (*tokenize.Dictionary, error) {
		used = true
		c.addUsers(1)

		return c.load(ctx)
	})

	return get, func() {
		if used {
			c.addUsers(-1)
		}
	}
}

func (c *dictionaryCache) addUsers(users int) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.users += users
}

// load is called by a user, so nothing is evicted meanwhile.
func (c *dictionaryCache) load(ctx context.Context) (*tokenize.Dictionary, error) {
	c.loading.Lock()
	defer c.loading.Unlock()

	c.mu.Lock()
	dictionary := c.loaded
	c.mu.Unlock()

	if dictionary != nil {
		return dictionary, nil
	}

	if err := c.reservation.Resize(ctx, tokenize.DictionaryLoadBytes); err != nil {
		return nil, err
	}
	dictionary = tokenize.LoadDictionary()
	c.reservation.TryResize(int64(dictionary.Bytes()))

	c.mu.Lock()
	defer c.mu.Unlock()
	c.loaded = dictionary

	return dictionary, nil
}

// Evictable implements memory.Cache.
func (c *dictionaryCache) Evictable() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.users > 0 {
		return 0
	}

	return c.reservation.Bytes()
}

// Evict implements memory.Cache.
func (c *dictionaryCache) Evict(int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.users == 0 {
		c.loaded = nil
		c.reservation.Release()
	}
}
