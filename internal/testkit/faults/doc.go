// Package faults tests what covisit keeps when its processes, database, disks or clients fail.
// docs/reliability.md describes the faults and the checks. By default each kind is tried once; for more:
//
//	go test ./internal/testkit/faults -v -run TestFaults -timeout 0 -faults 1000 -seed 1 -parallel 6
package faults
