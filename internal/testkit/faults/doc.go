// Package faults tests what covisit keeps when its processes, memory, database, disks, network or clients fail.
// docs/reliability.md describes the faults and the checks. By default each kind is tried once; for more:
//
//	go test ./internal/testkit/faults -v -run TestFaults -timeout 0 -faults 1000 -seed 1 -parallel 6
//
// It also tests that no legal request is a fault, by sending extreme ones to a server with little memory:
//
//	go test ./internal/testkit/faults -v -run TestExtremes -timeout 0 -requests 5000 -seed 1
package faults
