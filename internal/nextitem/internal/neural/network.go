package neural

import "math"

// The widths of the hidden layers, which are rectified. Each is a multiple of columnUnit.
const firstWidth, secondWidth = 48, 16

// Network scores rows of features that are not negative. It takes their logarithms, clamps those to the ranges that it
// was fitted on, and passes them through two hidden layers.
type Network struct {
	low, high []float32
	weights
	all []float32
}

// weights are a network's parameters, or their gradients, as parts of one slice.
type weights struct {
	layers [2]layer
	output []float32
}

// layer has a row of cells for each input, and a column for each output.
type layer struct{ cells, biases []float32 }

func weightCount(features int) int {
	return (features+1)*firstWidth + (firstWidth+1)*secondWidth + secondWidth
}

func splitWeights(all []float32, features int) weights {
	var w weights

	inputs := features
	for i, outputs := range []int{firstWidth, secondWidth} {
		w.layers[i] = layer{cells: all[:inputs*outputs], biases: all[inputs*outputs:][:outputs]}
		all = all[(inputs+1)*outputs:]
		inputs = outputs
	}
	w.output = all

	return w
}

// ParameterCount returns the number of parameters of a network for so many features, a multiple of [Lanes].
func ParameterCount(features int) int { return 2*features + weightCount(features) }

// NewNetwork returns the network that has these parameters, of which there must be [ParameterCount].
func NewNetwork(features int, parameters []float32) *Network {
	return &Network{
		low: parameters[:features], high: parameters[features : 2*features],
		weights: splitWeights(parameters[2*features:], features), all: parameters,
	}
}

// Parameters returns what [NewNetwork] takes.
func (n *Network) Parameters() []float32 { return n.all }

// Activations is scratch space for the outputs of the layers.
type Activations struct {
	hidden [2][]float32
	scores []float32
}

// NewActivations makes room for so many rows, a multiple of [RowUnit].
func NewActivations(rows int) *Activations {
	return &Activations{
		hidden: [2][]float32{make([]float32, rows*firstWidth), make([]float32, rows*secondWidth)},
		scores: make([]float32, rows),
	}
}

// PadRows rounds a number of rows up to a multiple of [RowUnit].
func PadRows(rows int) int { return (rows + RowUnit - 1) / RowUnit * RowUnit }

// Score returns a logit for each row, of which there are a multiple of [RowUnit]. It overwrites the features.
func (n *Network) Score(features []float32, a *Activations) []float32 {
	fastest.logs(features, n.low, n.high)

	return n.forward(features, len(features)/len(n.low), a)
}

func (w *weights) forward(inputs []float32, rows int, a *Activations) []float32 {
	for i, l := range w.layers {
		width := len(l.biases)
		outputs := a.hidden[i][:rows*width]
		for row := range rows {
			copy(outputs[row*width:], l.biases)
		}

		fastest.mulAdd(outputs, inputs, l.cells, width, len(l.cells)/width, 1)
		fastest.gate(outputs, outputs)
		inputs = outputs
	}

	scores := a.scores[:rows]
	for row := range scores {
		var sum float32
		for i, input := range inputs[row*len(w.output):][:len(w.output)] {
			sum += float32(input * w.output[i])
		}
		scores[row] = sum
	}

	return scores
}

// Softmax replaces logits by shares that sum to 1. None is below 10⁻²⁰ of the largest.
func Softmax(logits []float32) {
	const lowest = -46

	top := float32(math.Inf(-1))
	for _, logit := range logits {
		if logit > top {
			top = logit
		}
	}

	var total float32
	for i, logit := range logits {
		// The comparison also catches what is not a number.
		below := logit - top
		if !(below > lowest) {
			below = lowest
		}
		logits[i] = float32(math.Exp(float64(below)))
		total += logits[i]
	}

	for i := range logits {
		logits[i] /= total
	}
}
