package rule

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"time"
)

// Work is counted in steps, so that the limits do not depend on the clock. A step is about the time to fetch a constant,
// a few nanoseconds. Every byte that is allocated is a step too, so the limits bound memory as well.
const (
	maxCompileSteps = 200_000
	maxRecordSteps  = 1_000_000
	maxBoundSteps   = 400_000_000
	// stepsBetweenChecks must not be above the limit for a record, or a record could pass its limit before a check.
	stepsBetweenChecks = 100_000
	// operationSteps is the least work of a node that has operands, and allocationSteps that of an allocation of any size.
	operationSteps  = 2
	allocationSteps = 8
	// comparedBytes is how many bytes of text are compared or hashed in one step.
	comparedBytes = 16
)

// boostCap keeps boosted scores far from overflow.
const boostCap = 1e12

// ErrTooCostly is wrapped by the error of an expression that was stopped for the work that it took.
var ErrTooCostly = errors.New("the expression is too costly")

var (
	errRecordTooCostly = fmt.Errorf("%w for a single item; use shorter lists and texts, or fewer loops inside loops", ErrTooCostly)
	errBoundTooCostly  = fmt.Errorf("%w for this many items; simplify it, or put a cheap condition first", ErrTooCostly)
)

// Inputs is what an expression sees of a request.
type Inputs struct {
	// Anchor is nil if the request names no item. It is read only during Bind.
	Anchor  Record
	Context Context
	Now     time.Time
}

// Bound is an expression with the inputs of one request. It is for one goroutine.
type Bound struct {
	expression *Expression
	inputs     Inputs
	record     Record
	// perRequest holds the results of the expression's nodes of that name.
	perRequest []value
	variables  []value

	ctx context.Context
	// steps counts the work so far. The limits and ctx are checked when it passes nextCheck.
	steps, nextCheck int
	// recordStart is what steps was when the present record began.
	recordStart int
	err         error
}

// Bind works out the parts of the expression that do not depend on the record. Together they have the limit of one record.
func (e *Expression) Bind(ctx context.Context, in Inputs) *Bound {
	parts := len(e.perRequest)
	values := make([]value, parts+e.variables)
	b := &Bound{expression: e, inputs: in, perRequest: values[:parts], variables: values[parts:], ctx: ctx}

	for i, part := range e.perRequest {
		b.perRequest[i] = b.evaluateOnce(part)
	}

	b.inputs = Inputs{}

	return b
}

// Passes reports whether a filter is true for a record.
func (b *Bound) Passes(r Record) bool { return b.evaluate(r).isTrue() }

// Boost returns a boost's value for a record, from 0 to 1e12. It is 1 where it cannot be worked out or is infinite.
func (b *Bound) Boost(r Record) float64 {
	result := b.evaluate(r)
	if result.kind() != number || math.IsInf(result.number, 0) {
		return 1
	}

	return min(max(result.number, 0), boostCap)
}

// Key returns a short string that two bindings of one Expression share only if they give equal results for every record.
func (b *Bound) Key() string {
	// A key's first byte tells its three forms apart.
	if b.err != nil {
		return "!"
	}

	key := append(make([]byte, 0, 128), '=')
	for _, part := range b.perRequest {
		key = part.appendKey(key)
	}

	if len(key) <= 2*sha256.Size {
		return string(key)
	}

	hash := sha256.Sum256(key)

	return "#" + string(hash[:])
}

// Err returns the error of the context, or one that wraps ErrTooCostly, once evaluation has stopped. From then on no record
// passes and every boost is 1, so a caller must ask for it before it uses or keeps any results.
func (b *Bound) Err() error { return b.err }

func (b *Bound) evaluate(r Record) value {
	root := b.expression.root
	b.record = r
	b.recordStart = b.steps

	if !b.spend(root.steps) {
		return value{}
	}

	result := root.eval(b)
	if b.err != nil {
		return value{}
	}

	return result
}

// evaluateOnce evaluates a node whose result is stored, and then serves every record.
func (b *Bound) evaluateOnce(n *node) value {
	if !b.spend(n.steps) {
		return value{}
	}

	// Every stored result goes into the key, even one that only passes another on. Hashing takes a step for a few bytes.
	result := n.eval(b)
	if !b.spend(result.bytes() / 4) {
		return value{}
	}

	// An index has about the size of its list.
	if result.lacksIndex() && b.spend(valueBytes*result.length()) {
		return result.indexed()
	}

	return result
}

// spend counts work that is about to be done, and reports whether it may be.
func (b *Bound) spend(steps int) bool {
	b.steps += steps

	return b.steps <= b.nextCheck || b.check()
}

func (b *Bound) check() bool {
	switch {
	case b.err != nil:
	case b.steps-b.recordStart > maxRecordSteps:
		b.err = errRecordTooCostly
	case b.steps > maxBoundSteps:
		b.err = errBoundTooCostly
	default:
		b.err = b.ctx.Err()
	}

	if b.err != nil {
		b.nextCheck = -1

		return false
	}

	b.nextCheck = min(b.steps+stepsBetweenChecks, b.recordStart+maxRecordSteps, maxBoundSteps)

	return true
}

// keep counts the size of a list or an object that was just made. A part that it shares with others counts in full, so that
// no value is too large to compare or to put in a key.
func (b *Bound) keep(v value) value {
	if !b.spend(v.bytes()) {
		return value{}
	}

	return v
}
