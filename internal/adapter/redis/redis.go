// Package redis publishes related items as sorted sets.
//
// What has been published is recorded in Redis itself, in the same transactions. So any server can take over,
// and a Redis that loses data loses the record of it too.
package redis

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/covisit/covisit/service"
)

// The parser's own errors quote the URL, and with it the password.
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

	// doubted has the names of the datasets whose last round failed, and whose records are not to be trusted.
	doubted sync.Map
}

// New checks the URL. It does not reach for Redis.
func New(o Options) (*Publisher, error) {
	// An @ that does not end the password means that part of the password would be taken for the host.
	address, err := url.Parse(o.URL)
	if err != nil || strings.Contains(address.Path+address.RawQuery+address.Fragment+address.Opaque, "@") {
		return nil, errBadURL
	}
	options, err := goredis.ParseURL(o.URL)
	if err != nil {
		return nil, errBadURL
	}
	options.ContextTimeoutEnabled = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	logging.Disable() // The client would print each failed dial, past our logger. The errors come back to us anyway.

	with := promauto.With(o.Registry)
	return &Publisher{
		client: goredis.NewClient(options),
		published: with.NewCounter(prometheus.CounterOpts{
			Name: "covisit_redis_keys_published_total", Help: "Lists of related items written to Redis.",
		}),
		removed: with.NewCounter(prometheus.CounterOpts{
			Name: "covisit_redis_keys_removed_total", Help: "Lists of related items removed from Redis.",
		}),
		failures: with.NewCounter(prometheus.CounterOpts{
			Name: "covisit_redis_failures_total", Help: "Rounds of publishing that failed.",
		}),
	}, nil
}

// Close drops the connections.
func (p *Publisher) Close() error { return p.client.Close() }

// Publish makes Redis hold exactly these lists for the dataset, and writes only those that differ.
func (p *Publisher) Publish(ctx context.Context, dataset, version string, lists func() (iter.Seq2[string, []service.RelatedItem], error)) error {
	held, err := p.client.Get(ctx, keys(dataset).version()).Result()
	if err != nil && !errors.Is(err, goredis.Nil) {
		return p.record(ctx, dataset, err)
	}
	_, doubted := p.doubted.Load(dataset)
	if err == nil && held == version && !doubted {
		return nil
	}
	all, err := lists()
	if err != nil {
		return err
	}
	return p.record(ctx, dataset, p.publish(ctx, dataset, version, all, doubted))
}

func (p *Publisher) publish(ctx context.Context, dataset, version string, lists iter.Seq2[string, []service.RelatedItem], doubted bool) error {
	r, err := p.begin(ctx, dataset)
	if err != nil {
		return err
	}
	for item, list := range lists {
		if err := r.put(ctx, item, list, doubted); err != nil {
			return err
		}
	}
	return r.finish(ctx, func(tx goredis.Pipeliner) { tx.Set(ctx, r.keys.version(), version, 0) })
}

// Remove deletes all of a dataset's keys.
func (p *Publisher) Remove(ctx context.Context, dataset string) error {
	r, err := p.begin(ctx, dataset)
	if err == nil {
		err = r.finish(ctx, func(tx goredis.Pipeliner) { tx.Del(ctx, r.keys.version()) })
	}
	return p.record(ctx, dataset, err)
}

// record notes how a round ended.
func (p *Publisher) record(ctx context.Context, dataset string, err error) error {
	if err == nil {
		p.doubted.Delete(dataset)
		return nil
	}
	p.doubted.Store(dataset, true)
	if !errors.Is(ctx.Err(), context.Canceled) {
		p.failures.Inc()
	}
	return fmt.Errorf("write to Redis at %s: %w", p.client.Options().Addr, err)
}

// keys names the keys of a dataset.
type keys string

func (k keys) related(item string) string { return "covisit:" + string(k) + ":related:" + item }

// digests is a hash from each published item to a digest of its list.
func (k keys) digests() string { return "covisit:" + string(k) + ":published" }

// version holds the version of the lists or, during a round, that round's token.
func (k keys) version() string { return "covisit:" + string(k) + ":version" }
