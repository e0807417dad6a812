package service

import (
	"context"
	"time"

	"github.com/covisit/covisit/service/internal/cluster"
	"github.com/covisit/covisit/store"
)

type (
	// SparkOptions configures RunSpark.
	SparkOptions = cluster.Options
	// SparkSession runs the steps of one build, one at a time.
	SparkSession = cluster.Session
	// SparkStep asks a cluster to fill one staged table from those before it.
	SparkStep = cluster.Step
)

// RunSpark works on the builds of datasets whose engine is Spark, and on no other jobs, until ctx ends.
func (s *Service) RunSpark(ctx context.Context, o SparkOptions) error {
	// The worker has no metrics, and so logs each build.
	build := func(ctx context.Context, b *store.Build) (store.Outcome, error) {
		started := time.Now()
		log := s.options.Logger.With("dataset", b.Dataset, "kind", b.Kind, "version", b.Version)
		log.InfoContext(ctx, "building")

		outcome, err := s.models.BuildOnSpark(ctx, b, o)
		if err != nil {
			return store.Outcome{}, err
		}

		outcome.Serving = func(store.Built) { log.InfoContext(ctx, "built", "took", time.Since(started)) }

		return outcome, nil
	}

	return s.store.Work(ctx, store.Work{Workers: s.options.Builds, Spark: true, Build: build})
}
