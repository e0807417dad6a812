//go:build !amd64 || purego

package neural

// fastest is the fastest version of the kernels that this processor runs.
var fastest = portable
