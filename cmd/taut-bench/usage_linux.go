package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuOf reads the clock of a process's processor time, which is far finer than the ticks in /proc.
func cpuOf(pid int) time.Duration {
	const schedulerClock = 2 // the id is put together as clock_getcpuclockid(3) does
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|schedulerClock), &used) // a process that has ended reads as zero
	return time.Duration(used.Nano())
}
