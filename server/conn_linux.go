package server

import (
	"net"

	"golang.org/x/sys/unix"
)

// hasHungUp asks whether a socket's input has ended, even behind the unread farewell of TLS.
func hasHungUp(c *net.TCPConn) (gone bool) {
	raw, err := c.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0)
			gone = err == nil && ready > 0
		})
	}
	return gone || err != nil
}
