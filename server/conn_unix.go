//go:build unix && !linux

package server

import (
	"errors"
	"net"
	"syscall"
)

// hasHungUp peeks at a socket, which does not block, for the end of its input.
func hasHungUp(c *net.TCPConn) (gone bool) {
	raw, err := c.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
			gone = err == nil && n == 0 || errors.Is(err, syscall.ECONNRESET)
		})
	}
	return gone || err != nil
}
