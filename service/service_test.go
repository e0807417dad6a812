package service_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service"
)

func TestAServiceWithoutAStoreChecksParameters(t *testing.T) {
	s := service.New(nil, service.Options{})
	defer s.Drain()

	_, err := s.Dataset(t.Context(), "Not a name")

	require.Error(t, err)
	assert.Equal(t, "bad_parameter", service.Explain(err).Code)
}
