package neural

import "math"

const (
	// Lanes is how many values the kernels take at a time. It must divide the width of a row of features.
	Lanes = 8
	// RowUnit and columnUnit are the shape of the blocks in which a product of matrices is made. They must divide its own.
	RowUnit    = 4
	columnUnit = 16

	oneBits = 127 << 23
	logUnit = 1.0 / (1 << 19) // turns the difference of two floats' bits into sixteenths of a doubling
)

// Hit adds signals, each a [Code], to the row of features that starts at Offset.
type Hit struct {
	Offset int64
	Codes  [Lanes]uint8
}

// addHitsPortable adds each hit's values, times each weight but the last, to a group of Lanes features for that weight.
// The group for the last weight keeps the largest product instead.
func addHitsPortable(features []float32, hits []Hit, weights *[Lanes]float32) {
	for _, hit := range hits {
		row := features[hit.Offset:][:Lanes*Lanes]
		for lane, code := range hit.Codes {
			value := Value(code)
			for group, weight := range weights[:Lanes-1] {
				row[group*Lanes+lane] += float32(weight * value)
			}

			last := &row[(Lanes-1)*Lanes+lane]
			*last = max(*last, weights[Lanes-1]*value)
		}
	}
}

// logsPortable replaces each x, which is not negative, by about 16·log₂(1 + x), and clamps that to its column's range.
// The bits of a float are its logarithm, but for being linear between powers of two.
func logsPortable(rows, low, high []float32) {
	for ; len(rows) > 0; rows = rows[len(low):] {
		for column := range low {
			log := float32(int32(math.Float32bits(rows[column]+1)-oneBits)) * logUnit
			rows[column] = min(max(log, low[column]), high[column])
		}
	}
}

// widenPortable turns rows of bytes into floats, with a scale and a shift for each column.
func widenPortable(rows []float32, bytes []uint8, scales, shifts []float32) {
	for ; len(bytes) > 0; rows, bytes = rows[len(scales):], bytes[len(scales):] {
		for column, scale := range scales {
			rows[column] = float32(float32(bytes[column])*scale) + shifts[column]
		}
	}
}

// gatePortable zeroes each value whose gate is not above 0. With the values as their own gates, that is the rectifier.
func gatePortable(values, gates []float32) {
	for i, gate := range gates {
		if !(gate > 0) {
			values[i] = 0
		}
	}
}

// mulAddPortable adds a·b to c. The matrices b and c have the given number of columns, and are stored by rows. The cell
// of a in row i and column k is a[i*rowStride+k*columnStride].
func mulAddPortable(c, a, b []float32, columns, rowStride, columnStride int) {
	depth := len(b) / columns

	for i := range len(c) / columns {
		for first := 0; first < columns; first += Lanes {
			// The sums are separate variables, since an array would not be kept in registers.
			out := (*[Lanes]float32)(c[i*columns+first:])
			s0, s1, s2, s3, s4, s5, s6, s7 := out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7]

			for k := range depth {
				factor := a[i*rowStride+k*columnStride]
				row := (*[Lanes]float32)(b[k*columns+first:])
				s0 += float32(factor * row[0])
				s1 += float32(factor * row[1])
				s2 += float32(factor * row[2])
				s3 += float32(factor * row[3])
				s4 += float32(factor * row[4])
				s5 += float32(factor * row[5])
				s6 += float32(factor * row[6])
				s7 += float32(factor * row[7])
			}

			*out = [Lanes]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

// kernels is one version of the inner loops.
type kernels struct {
	addHits func(features []float32, hits []Hit, weights *[Lanes]float32)
	logs    func(rows, low, high []float32)
	widen   func(rows []float32, bytes []uint8, scales, shifts []float32)
	gate    func(values, gates []float32)
	mulAdd  func(c, a, b []float32, columns, rowStride, columnStride int)
}

var portable = kernels{addHitsPortable, logsPortable, widenPortable, gatePortable, mulAddPortable}

// AddHits adds each hit's values, times each weight but the last, to a group of [Lanes] features for that weight. The
// group for the last weight keeps the largest product instead. Every hit's groups must lie within the features.
func AddHits(features []float32, hits []Hit, weights *[Lanes]float32) {
	fastest.addHits(features, hits, weights)
}
