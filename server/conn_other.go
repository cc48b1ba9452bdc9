//go:build !unix

package server

import "net"

// hasHungUp cannot tell here, so a search runs until it is done or times out.
func hasHungUp(*net.TCPConn) bool { return false }
