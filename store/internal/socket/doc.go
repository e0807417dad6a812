// Package socket does with a connection what package net cannot: it looks for input without reading any, and sets
// TCP's user timeout.
package socket
