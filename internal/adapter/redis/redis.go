// Package redis publishes each item's related items to Redis, as a sorted set.
//
// The record of what has been published is kept in Redis itself, and written in the same transactions. So any server
// can take over from another, and a Redis that loses data loses the record of that data too.
//
// Start at Publisher.Publish, which decides whether anything is to be written. round.go does the writing, prune.go
// the deleting when Redis refuses that, and digests.go tells both which lists have changed.
package redis

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/covisit/covisit/service"
)

// errBadURL stands in for the parser's errors, which quote the URL and with it the password.
var errBadURL = errors.New("cannot read the Redis URL; write redis://[USER:PASSWORD@]HOST[:PORT][/DB], " +
	"or rediss:// for TLS, and percent-encode the password")

// Options configures a Publisher.
type Options struct {
	URL string
	// Registry takes the publisher's metrics, if it is not nil.
	Registry prometheus.Registerer
}

// Publisher is a service.Publisher for one Redis. It is safe for concurrent use.
type Publisher struct {
	client *goredis.Client

	published, removed, failures prometheus.Counter

	// lastRoundFailed is a set of datasets' names. Redis may be in any state after a failure, so the next round for
	// such a dataset writes every list, whatever the record says.
	lastRoundFailed sync.Map
}

// New checks the URL. It does not connect to Redis.
func New(o Options) (*Publisher, error) {
	options, err := parseURL(o.URL)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	// The client would print each failed dial to standard error. The same errors are returned, and logged by the caller.
	logging.Disable()

	factory := promauto.With(o.Registry)
	return &Publisher{
		client: goredis.NewClient(options),
		published: factory.NewCounter(prometheus.CounterOpts{
			Name: "covisit_redis_keys_published_total",
			Help: "Lists of related items written to Redis.",
		}),
		removed: factory.NewCounter(prometheus.CounterOpts{
			Name: "covisit_redis_keys_removed_total",
			Help: "Lists of related items removed from Redis.",
		}),
		failures: factory.NewCounter(prometheus.CounterOpts{
			Name: "covisit_redis_failures_total",
			Help: "Rounds of publishing that failed.",
		}),
	}, nil
}

func parseURL(text string) (*goredis.Options, error) {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil, errBadURL
	}

	// An @ after the host means that the password holds an unescaped character such as / or #. The start of the password
	// would then be taken for the host, and appear in error messages.
	afterHost := parsed.Path + parsed.RawQuery + parsed.Fragment + parsed.Opaque
	if strings.Contains(afterHost, "@") {
		return nil, errBadURL
	}

	options, err := goredis.ParseURL(text)
	if err != nil {
		return nil, errBadURL
	}
	return options, nil
}

// Close drops the connections.
func (p *Publisher) Close() error {
	return p.client.Close()
}

// relatedLists yields each item with its related items.
type relatedLists = iter.Seq2[string, []service.RelatedItem]

// Publish makes Redis hold exactly these lists for the dataset, and writes only those that differ. If Redis already
// holds this version, it does not even call loadLists.
//
// If Redis refuses to write, as it does when it is full, the lists that differ are deleted, since they may hold something
// that has been erased. The error then has a method Pruned.
func (p *Publisher) Publish(ctx context.Context, dataset, version string, loadLists func() (relatedLists, error)) error {
	return p.publish(ctx, dataset, version, loadLists, false)
}

// Refresh is Publish for a dataset from which nothing has been erased or hidden since it was last published. A list that
// cannot be written again is kept, since an old one is of more use than none.
func (p *Publisher) Refresh(ctx context.Context, dataset, version string, loadLists func() (relatedLists, error)) error {
	return p.publish(ctx, dataset, version, loadLists, true)
}

func (p *Publisher) publish(
	ctx context.Context, dataset, version string, loadLists func() (relatedLists, error), keepOutdated bool,
) error {
	keys := datasetKeys(dataset)

	publishedVersion, err := p.client.Get(ctx, keys.version()).Result()
	if err != nil && !errors.Is(err, goredis.Nil) {
		return p.recordResult(ctx, dataset, err)
	}
	isCurrent := err == nil && publishedVersion == version

	_, rewriteAll := p.lastRoundFailed.Load(dataset)
	if isCurrent && !rewriteAll {
		return nil
	}

	// A round and the pruning that follows it share the lists.
	var loadErr error
	loadOnce := sync.OnceValues(func() (relatedLists, error) {
		lists, err := loadLists()
		loadErr = err
		return lists, err
	})

	err = p.writeLists(ctx, keys, version, loadOnce, rewriteAll)
	if _, refused := errors.AsType[goredis.Error](err); refused {
		pruneErr := p.prune(ctx, keys, loadOnce, keepOutdated)
		if pruneErr == nil && !keepOutdated {
			err = prunedError{err}
		}
	}

	if loadErr != nil {
		return loadErr // This is no failure of Redis's.
	}
	return p.recordResult(ctx, dataset, err)
}

// Remove deletes all of a dataset's keys, even from a Redis that is full.
func (p *Publisher) Remove(ctx context.Context, dataset string) error {
	return p.recordResult(ctx, dataset, p.prune(ctx, datasetKeys(dataset), noLists, false))
}

// Versions returns the version that Redis holds in full of each dataset. Where it holds none, the text is no version.
func (p *Publisher) Versions(ctx context.Context, datasets []string) ([]string, error) {
	versions := make([]string, 0, len(datasets))
	for chunk := range slices.Chunk(datasets, chunkSize) {
		names := make([]string, len(chunk))
		for i, dataset := range chunk {
			names[i] = datasetKeys(dataset).version()
		}

		values, err := p.client.MGet(ctx, names...).Result()
		if err != nil {
			return nil, p.failure(ctx, err)
		}

		for _, value := range values {
			version, _ := value.(string) // A missing key is nil.
			versions = append(versions, version)
		}
	}

	return versions, nil
}

// recordResult notes how a round ended, and returns its error as failure does.
func (p *Publisher) recordResult(ctx context.Context, dataset string, err error) error {
	if err == nil {
		p.lastRoundFailed.Delete(dataset)
		return nil
	}

	p.lastRoundFailed.Store(dataset, true)
	return p.failure(ctx, err)
}

// failure counts an error, and returns it with Redis's address added.
func (p *Publisher) failure(ctx context.Context, err error) error {
	if !errors.Is(ctx.Err(), context.Canceled) {
		p.failures.Inc()
	}
	return fmt.Errorf("write to Redis at %s: %w", p.client.Options().Addr, err)
}

// datasetKeys is a dataset's name, with methods that name the dataset's keys in Redis.
type datasetKeys string

// related names the sorted set of an item's related items.
func (k datasetKeys) related(item string) string {
	return "covisit:" + string(k) + ":related:" + item
}

// digests names the hash that maps each published item to a digest of its list.
func (k datasetKeys) digests() string {
	return "covisit:" + string(k) + ":published"
}

// version names the string that holds the version of the published lists or, during a round, that round's token.
func (k datasetKeys) version() string {
	return "covisit:" + string(k) + ":version"
}
