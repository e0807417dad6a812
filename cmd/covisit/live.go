package main

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/adapter/kafka"
	"github.com/covisit/covisit/internal/adapter/redis"
	"github.com/covisit/covisit/service"
)

// liveFlags say where events come from and where related items go to, besides HTTP.
type liveFlags struct {
	RedisURL string     `help:"Publish related items to this Redis (redis:// or rediss://)." placeholder:"URL"`
	Kafka    kafkaFlags `embed:"" group:"Kafka" prefix:"kafka-"`
}

// liveAdapters are a server's Kafka reader and Redis publisher. They are made in two steps, so that a wrong flag is
// refused as early as can be: newAdapters runs before the database is started, and attach once there is a service.
type liveAdapters struct {
	kafkaFlags      kafkaFlags
	kafkaConnection kafka.Connection
	registry        prometheus.Registerer

	// reader and publisher are each nil unless the flags ask for it.
	reader    *kafka.Reader
	publisher *redis.Publisher
}

// newAdapters checks the flags that need no service. It opens no connection.
func (f liveFlags) newAdapters(registry prometheus.Registerer) (*liveAdapters, error) {
	adapters := &liveAdapters{kafkaFlags: f.Kafka, registry: registry}

	if f.Kafka.anySet() {
		connection, err := f.Kafka.connection()
		if err != nil {
			return nil, err
		}
		adapters.kafkaConnection = connection
	}

	if f.RedisURL != "" {
		publisher, err := redis.New(redis.Options{URL: f.RedisURL, Registry: registry})
		if err != nil {
			return nil, err
		}
		adapters.publisher = publisher
	}

	return adapters, nil
}

// attach makes the Kafka reader, if the flags ask for one.
func (a *liveAdapters) attach(svc *service.Service, log *slog.Logger) error {
	if !a.kafkaFlags.anySet() {
		return nil
	}

	feed, err := a.kafkaFlags.feed(svc)
	if err != nil {
		return err
	}

	a.reader, err = kafka.New(feed, kafka.Options{
		Connection: a.kafkaConnection,
		Topic:      a.kafkaFlags.Topic,
		Group:      a.kafkaFlags.consumerGroup(),
		Logger:     log,
		Registry:   a.registry,
	})
	return err
}

// run reads and publishes until ctx ends.
func (a *liveAdapters) run(ctx context.Context, svc *service.Service) error {
	var group errgroup.Group

	if a.reader != nil {
		group.Go(func() error {
			a.reader.Run(ctx)
			return nil
		})
	}

	if a.publisher != nil {
		group.Go(func() error {
			svc.PublishTo(ctx, a.publisher)
			return a.publisher.Close()
		})
	}

	return group.Wait()
}
