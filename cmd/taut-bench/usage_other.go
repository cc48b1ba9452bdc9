//go:build !linux

package main

import "time"

func cpuOf(int) time.Duration { return 0 }
