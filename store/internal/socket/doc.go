// Package socket asks the operating system whether a connection has input waiting, without reading any.
package socket
