//go:build !purego

package neural

import "golang.org/x/sys/cpu"

//go:generate go run ./generate -out avx2_amd64.s -stubs avx2_amd64.go -pkg neural

// fastest is the fastest version of the kernels that this processor runs.
var fastest = chooseKernels()

func chooseKernels() kernels {
	if !cpu.X86.HasAVX2 {
		return portable
	}

	return kernels{
		addHits: func(features []float32, hits []Hit, weights *[Lanes]float32) {
			if len(hits) > 0 {
				addHitsAVX2(features, &hits[0].Offset, len(hits), weights)
			}
		},
		logs: logsAVX2, widen: widenAVX2, gate: gateAVX2,
		mulAdd: func(c, a, b []float32, columns, rowStride, columnStride int) {
			if len(c) > 0 && len(b) > 0 {
				mulAddAVX2(c, a, b, columns, rowStride, columnStride)
			}
		},
	}
}
