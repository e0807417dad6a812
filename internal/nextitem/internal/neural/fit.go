package neural

import (
	"math"
	"math/rand/v2"
)

const (
	// A batch is cut into a fixed number of shards, whose gradients are added in order. So the result does not depend
	// on how many workers there are.
	shards        = 4
	listsPerShard = 16

	learningRate = 0.005
	// totalDecay is the weight decay of all steps together, so that a fit on more lists is held back less.
	totalDecay = 1.0
)

// List is the candidates of one case, some of which were right.
type List struct {
	Features []uint8   // by row, from [Pack]
	Offsets  []float32 // by row: the logarithm of how many candidates the row stands for, if they were sampled
	Right    int       // the first so many rows were right
}

// Pack appends a row of features to packed, as the logarithms that a network takes. It overwrites the row.
func Pack(packed []uint8, row []float32) []uint8 {
	fastest.logs(row, byteLows[:], byteHighs[:])
	for _, log := range row {
		packed = append(packed, uint8(log+0.5))
	}

	return packed
}

var (
	byteLows  [Lanes]float32
	byteHighs = [Lanes]float32{255, 255, 255, 255, 255, 255, 255, 255}
)

// Fit is the fitting of a network to lists, by AdamW on the cross-entropy of each list's softmax.
type Fit struct {
	Features int
	Lists    []List
	Epochs   int

	// Parallel calls do for each task, and returns an error if the work is no longer wanted.
	Parallel func(tasks int, do func(task int)) error
	// Progress is called before each batch with the share that is done. It returns the share to go on from, which is
	// larger if time is short.
	Progress func(done float64) float64
}

// FitBytes returns the memory that a fit takes beside its lists, if none has more than so many rows.
func FitBytes(features, lists, rows int) int64 {
	perShard := weightCount(features) + PadRows(rows)*(features+2*(firstWidth+secondWidth)+1)

	return int64(4*(shards*perShard+8*ParameterCount(features)) + 8*lists)
}

// Run returns the fitted network.
func (f Fit) Run() (*Network, error) {
	random := rand.New(rand.NewPCG(1, 2))
	network := NewNetwork(f.Features, make([]float32, ParameterCount(f.Features)))
	network.randomize(random)

	t := &trainer{weights: network.weights, flat: network.all[2*f.Features:]}
	t.standardize(f.Lists, network)
	t.prepare(f)

	order := random.Perm(len(f.Lists))
	left := order
	batches := f.Epochs * ((len(order) + shards*listsPerShard - 1) / (shards * listsPerShard))

	for step := range batches {
		done := f.Progress(float64(step) / float64(batches))
		if done >= 1 {
			break
		}

		if len(left) == 0 {
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			left = order
		}
		batch := left[:min(len(left), shards*listsPerShard)]
		left = left[len(batch):]

		t.transposeSecondLayer()
		err := f.Parallel(shards, func(number int) {
			s := &t.shards[number]
			clear(s.flat)
			for i := number; i < len(batch); i += shards {
				t.addGradient(s, &f.Lists[batch[i]])
			}
		})
		if err != nil {
			return nil, err
		}

		// The rate rises over the first steps, and then falls to 0.
		schedule := min(float64(step+1)/30, 1-done)
		t.update(step+1, schedule*learningRate, schedule*2*totalDecay/float64(max(batches, 500)))
	}

	t.foldStandardization()

	return network, nil
}

// randomize gives the weights their first values, with the variance that suits rectifiers.
func (w *weights) randomize(random *rand.Rand) {
	for _, l := range w.layers {
		deviation := math.Sqrt(float64(len(l.biases)) / float64(len(l.cells)))
		for i := range l.cells {
			l.cells[i] = float32(random.NormFloat64() * deviation)
		}
	}
	for i := range w.output {
		w.output[i] = float32(random.NormFloat64() / math.Sqrt(float64(len(w.output))))
	}
}

type trainer struct {
	weights
	flat []float32 // the same weights

	scales, shifts   []float32 // give each feature a mean of 0 and a variance of about 1
	secondTransposed []float32
	means, squares   []float32 // Adam's running averages of the gradients
	shards           [shards]shard
}

// shard is the gradient of a part of a batch, with the scratch space for working it out.
type shard struct {
	gradient weights
	flat     []float32

	inputs      []float32
	activations *Activations
	errors      [2][]float32 // the gradients of the hidden layers' outputs
}

func (t *trainer) prepare(f Fit) {
	rows := 0
	for _, list := range f.Lists {
		rows = max(rows, PadRows(len(list.Offsets)))
	}

	t.means, t.squares = make([]float32, len(t.flat)), make([]float32, len(t.flat))
	t.secondTransposed = make([]float32, len(t.layers[1].cells))
	for i := range t.shards {
		flat := make([]float32, len(t.flat))
		t.shards[i] = shard{
			gradient: splitWeights(flat, f.Features), flat: flat,
			inputs: make([]float32, rows*f.Features), activations: NewActivations(rows),
			errors: NewActivations(rows).hidden,
		}
	}
}

// standardize measures the features on some of the lists, and sets the network's ranges.
func (t *trainer) standardize(lists []List, network *Network) {
	const (
		mostLists = 8000
		// leastVariance keeps a feature that is nearly always the same from being scaled up without bound.
		leastVariance = 16
	)

	features := len(network.low)
	histograms := make([][math.MaxUint8 + 1]int32, features)
	for i := 0; i < len(lists); i += len(lists)/mostLists + 1 {
		for rows := lists[i].Features; len(rows) > 0; rows = rows[features:] {
			for column, value := range rows[:features] {
				histograms[column][value]++
			}
		}
	}

	t.scales, t.shifts = make([]float32, features), make([]float32, features)
	for column := range histograms {
		var rows, sum, squares float64
		for value, count := range histograms[column] {
			if count == 0 {
				continue
			}
			if rows == 0 {
				network.low[column] = float32(value)
			}
			network.high[column] = float32(value)

			rows += float64(count)
			sum += float64(count) * float64(value)
			squares += float64(count) * float64(value*value)
		}

		if network.low[column] < network.high[column] {
			mean := sum / rows
			scale := 1 / math.Sqrt(squares/rows-mean*mean+leastVariance)
			t.scales[column], t.shifts[column] = float32(scale), float32(-mean*scale)
		}
	}
}

// foldStandardization makes the first layer take features as they are.
func (t *trainer) foldStandardization() {
	first := t.layers[0]
	for feature, scale := range t.scales {
		row := first.cells[feature*len(first.biases):][:len(first.biases)]
		for i := range row {
			first.biases[i] += row[i] * t.shifts[feature]
			row[i] *= scale
		}
	}
}

func (t *trainer) transposeSecondLayer() {
	for i, cell := range t.layers[1].cells {
		t.secondTransposed[i%secondWidth*firstWidth+i/secondWidth] = cell
	}
}

// addGradient adds the gradient of one list's loss to a shard's, by backpropagation.
func (t *trainer) addGradient(s *shard, list *List) {
	features, rows := len(t.scales), PadRows(len(list.Offsets))
	inputs := s.inputs[:rows*features]
	fastest.widen(inputs, list.Features, t.scales, t.shifts)

	// The gradient of a logit is its share less its target. That of a row of padding is 0.
	slopes := t.forward(inputs, rows, s.activations)
	for row, offset := range list.Offsets {
		slopes[row] += offset
	}
	Softmax(slopes[:len(list.Offsets)])
	clear(slopes[len(list.Offsets):])
	for row := range list.Right {
		slopes[row] -= 1 / float32(list.Right)
	}

	first, second := s.activations.hidden[0][:rows*firstWidth], s.activations.hidden[1][:rows*secondWidth]
	firstErrors, secondErrors := s.errors[0][:len(first)], s.errors[1][:len(second)]

	for row, slope := range slopes {
		outputs, rowErrors := second[row*secondWidth:][:len(t.output)], secondErrors[row*secondWidth:][:len(t.output)]
		for i, weight := range t.output {
			s.gradient.output[i] += slope * outputs[i]
			rowErrors[i] = slope * weight
		}
	}
	fastest.gate(secondErrors, second)
	s.gradient.layers[1].add(first, secondErrors)

	clear(firstErrors)
	fastest.mulAdd(firstErrors, secondErrors, t.secondTransposed, firstWidth, secondWidth, 1)
	fastest.gate(firstErrors, first)
	s.gradient.layers[0].add(inputs, firstErrors)
}

// add adds to a layer's gradient, given its inputs and the gradients of its outputs.
func (l layer) add(inputs, errors []float32) {
	width := len(l.biases)
	fastest.mulAdd(l.cells, inputs, errors, width, 1, len(l.cells)/width)

	for ; len(errors) > 0; errors = errors[width:] {
		for i, e := range errors[:width] {
			l.biases[i] += e
		}
	}
}

// update takes a step of AdamW.
func (t *trainer) update(step int, rate, decay float64) {
	const (
		meanDecay, squareDecay = 0.9, 0.995
		// tiny keeps the averages away from subnormal numbers, which are slow.
		tiny = 1e-12
	)

	correction := math.Sqrt(1-math.Pow(squareDecay, float64(step))) / (1 - math.Pow(meanDecay, float64(step)))
	size, kept := float32(rate*correction), float32(1-decay)

	for i := range t.flat {
		gradient := float32(tiny)
		for s := range t.shards {
			gradient += t.shards[s].flat[i]
		}

		t.means[i] = meanDecay*t.means[i] + (1-meanDecay)*gradient
		t.squares[i] = squareDecay*t.squares[i] + (1-squareDecay)*gradient*gradient
		t.flat[i] = kept*t.flat[i] - size*t.means[i]/(float32(math.Sqrt(float64(t.squares[i])))+1e-5)
	}
}
