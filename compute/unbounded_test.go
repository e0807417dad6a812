package compute

import (
	"context"

	"github.com/stretchr/testify/require"
)

// These make the parts of a build with no bound on memory or time.

func indexOf(t require.TestingT, b *Baskets, costs costModel) *pairIndex {
	x, err := newPairIndex(context.Background(), b, costs, &ledger{})
	require.NoError(t, err)

	return x
}

func builderOn(x *pairIndex, workers int) *builder {
	return &builder{pairIndex: x, workers: workers, work: account{ledger: x.shortcuts.ledger}}
}

func builderOf(t require.TestingT, b *Baskets, measure Measure, workers int) *builder {
	built, err := newBuilder(context.Background(), b, measure, workers, &ledger{})
	require.NoError(t, err)

	return built
}

func canonicalOf(t require.TestingT, b *Baskets) *Baskets {
	canonical, err := inCanonicalOrder(context.Background(), b, &account{ledger: &ledger{}})
	require.NoError(t, err)

	return canonical
}

func rolesOf(t require.TestingT, h Holdout, r Ratings, fold int) []role {
	roles, err := h.roles(context.Background(), r, fold)
	require.NoError(t, err)

	return roles
}
