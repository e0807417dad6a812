package live

import (
	"math"
	"math/bits"
	"slices"
)

// weighted is a node of a graph with a weight: that of a step to it, or of the walks that end at it.
type weighted struct {
	node   int
	weight float64
}

// edges holds a graph's steps in compressed sparse rows: those out of node n are steps[offsets[n]:offsets[n+1]].
// A node past the end of the offsets has none.
type edges struct {
	offsets []int
	steps   []weighted
}

func (e edges) from(node int) []weighted {
	if node+1 >= len(e.offsets) {
		return nil
	}

	return e.steps[e.offsets[node]:e.offsets[node+1]]
}

// reversed turns every step around, by a counting sort. Each node's steps come out in ascending order of node.
func (e edges) reversed(nodes int) edges {
	offsets := make([]int, nodes+1)
	for _, step := range e.steps {
		offsets[step.node+1]++
	}
	for node := range nodes {
		offsets[node+1] += offsets[node]
	}

	steps := make([]weighted, len(e.steps))
	nextFree := slices.Clone(offsets)
	for node := range nodes {
		for _, step := range e.from(node) {
			steps[nextFree[step.node]] = weighted{node, step.weight}
			nextFree[step.node]++
		}
	}

	return edges{offsets: offsets, steps: steps}
}

// walker sums the weights of all walks through a graph. It never follows a single walk: after each step it merges
// those that have reached the same node, so its work grows with the edges and not with the number of walks.
type walker struct {
	edges    edges
	thisStep accumulator // the walks that the current step has extended
	total    accumulator // the walks of every length so far
	frontier []weighted  // where the walks stand before the next step
	ends     []weighted
}

func newWalker(e edges, nodes int) *walker {
	return &walker{
		edges:    e,
		thisStep: accumulator{sums: make([]fixedPoint, nodes)},
		total:    accumulator{sums: make([]fixedPoint, nodes)},
	}
}

// walk returns, for each node, the weight of the walks of 1 to hops steps that end there. The slice is valid until
// the next call.
//
// nodeLimits, unless nil, prunes the walks: one that has d steps left may stand only on a node below nodeLimits[d].
// Each node's steps must then be in ascending order. [Walks.Explain] uses this to drop the walks that are too far from
// the played items to reach one in time.
func (w *walker) walk(starts []weighted, hops int, nodeLimits []int) []weighted {
	w.frontier = append(w.frontier[:0], starts...)

	for stepsLeft := hops - 1; stepsLeft >= 0; stepsLeft-- {
		nodeLimit := math.MaxInt
		if nodeLimits != nil {
			nodeLimit = nodeLimits[stepsLeft]
		}
		w.step(nodeLimit)

		for i, at := range w.frontier {
			w.total.add(at.node, at.weight)
			w.frontier[i].weight *= stepDecay
		}
	}

	w.ends = w.total.drain(w.ends[:0])

	return w.ends
}

// step moves the frontier along every edge that leads to a node below the limit.
func (w *walker) step(nodeLimit int) {
	for _, at := range w.frontier {
		for _, to := range w.edges.from(at.node) {
			if to.node >= nodeLimit {
				break
			}
			w.thisStep.add(to.node, at.weight*to.weight)
		}
	}

	w.frontier = w.thisStep.drain(w.frontier[:0])
}

// accumulator sums weights by node. It lists the nodes that it has touched, so that draining need not visit the rest.
type accumulator struct {
	sums    []fixedPoint
	touched []int
}

func (a *accumulator) add(node int, weight float64) {
	before := a.sums[node]
	a.sums[node] = before.plus(weight)

	// A weight can be so small that the sum stays zero, and the node must not be listed twice.
	if before == (fixedPoint{}) && a.sums[node] != before {
		a.touched = append(a.touched, node)
	}
}

// drain appends the sums to dst, and clears them.
func (a *accumulator) drain(dst []weighted) []weighted {
	for _, node := range a.touched {
		dst = append(dst, weighted{node, a.sums[node].float()})
		a.sums[node] = fixedPoint{}
	}
	a.touched = a.touched[:0]

	return dst
}

// fixedPoint is a number from 0 to 2³¹ with 95 binary places: high counts units of 2⁻³², and low units of 2⁻⁹⁶.
// A sum of floats depends on the order of its terms, which here follows the order in which events arrived. A sum of
// these does not, so every server gives the same scores, and items that are alike tie exactly.
type fixedPoint struct{ high, low uint64 }

func (f fixedPoint) plus(x float64) fixedPoint {
	// Converting a float to int64 is quicker than to uint64, so the fraction is taken to 63 bits and then shifted.
	x *= 0x1p32
	whole := int64(x)
	fraction := uint64(int64((x-float64(whole))*0x1p63)) << 1

	low, carry := bits.Add64(f.low, fraction, 0)

	return fixedPoint{high: f.high + uint64(whole) + carry, low: low}
}

func (f fixedPoint) float() float64 { return (float64(f.high) + float64(f.low)*0x1p-64) * 0x1p-32 }
