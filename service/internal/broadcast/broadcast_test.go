package broadcast_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/service/internal/broadcast"
)

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestASendWakesThoseWhoListenedBeforeIt(t *testing.T) {
	t.Parallel()

	var signal broadcast.Signal
	signal.Send()

	first, second := signal.Listen(), signal.Listen()
	assert.False(t, isClosed(first), "a send with no listener is not remembered")

	signal.Send()
	assert.True(t, isClosed(first))
	assert.True(t, isClosed(second))
	assert.False(t, isClosed(signal.Listen()))
}
