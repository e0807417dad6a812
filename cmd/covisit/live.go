package main

import (
	"context"
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/covisit/covisit/internal/adapter/kafka"
	"github.com/covisit/covisit/internal/adapter/redis"
	"github.com/covisit/covisit/service"
)

type liveFlags struct {
	RedisURL string     `help:"Publish related items to this Redis (redis:// or rediss://)." placeholder:"URL"`
	Kafka    kafkaFlags `embed:"" group:"Kafka" prefix:"kafka-"`
}

// live is where events come from and related items go to, besides HTTP. Either end may be absent.
type live struct {
	flags    kafkaFlags
	brokers  kafka.Connection
	registry prometheus.Registerer

	reader    *kafka.Reader
	publisher *redis.Publisher
}

// prepare refuses wrong flags before any database is started. It opens no connection.
func (f liveFlags) prepare(registry prometheus.Registerer) (l *live, err error) {
	l = &live{flags: f.Kafka, registry: registry}
	if l.brokers, err = f.Kafka.connection(); err != nil {
		return nil, err
	}
	if f.RedisURL != "" {
		l.publisher, err = redis.New(redis.Options{URL: f.RedisURL, Registry: registry})
	}
	return l, err
}

// attach refuses the flags that only the service can judge.
func (l *live) attach(svc *service.Service, log *slog.Logger) (err error) {
	if l.flags.given() {
		l.reader, err = l.flags.reader(svc, l.brokers, log, l.registry)
	}
	return err
}

// run reads and publishes until ctx ends.
func (l *live) run(ctx context.Context, svc *service.Service) error {
	var running sync.WaitGroup
	defer running.Wait()
	if l.reader != nil {
		running.Go(func() { l.reader.Run(ctx) })
	}
	if l.publisher == nil {
		return nil
	}
	svc.PublishTo(ctx, l.publisher)
	return l.publisher.Close()
}
