package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"seamwire.local/rig"
	"seamwire.local/rig/seamwire"
)

var connectingCases = map[string]func(){
	"other_major": func() {
		fmt.Println(failure(errorOf(rig.Connect(ctx, socket))))
	},
	"wrong_token": func() {
		fmt.Println(failure(errorOf(rig.Connect(ctx, socket, seamwire.WithToken("wrong")))))
	},
	"dead_socket": func() {
		_, err := rig.Connect(ctx, socket)
		fmt.Println(failure(err), mentions(err, socket))
	},
	"long_path": func() {
		limit := 103
		if runtime.GOOS == "linux" {
			limit = 107
		}
		_, err := rig.Connect(ctx, socket)
		fmt.Println(failure(err), mentions(err, socket), mentions(err, len(socket)), mentions(err, limit))
	},
	"dead_reader": func() {
		rigCase(func(c *rig.Client) {
			hang := func() error { return c.RigHang(ctx) }
			one, other := inBackground(hang), inBackground(hang)
			awaitRuns(c, 2)
			for _, err := range []error{c.RigVanish(ctx), one(), other(), errorOf(c.RigBump(ctx))} {
				fmt.Println(failure(err))
			}
		}).runWith(seamwire.WithReconnectFor(200 * time.Millisecond))
	},
	"closing": func() {
		var last uint32
		for range 40 {
			rigCase(func(c *rig.Client) { last = must(c.RigBump(ctx)) }).run()
		}
		fmt.Println(last)
	},
}

var sessionCases = map[string]rigCase{
	"pipelining": func(c *rig.Client) {
		results := distinctBumps(c, 200, 1)
		fmt.Println(len(results), slices.Max(results))
	},
	"random_disconnects": func(c *rig.Client) {
		fmt.Println(len(distinctBumps(c, 10, 20)), must(c.RigRuns(ctx)))
	},
	"lost_reply": func(c *rig.Client) {
		fmt.Println(must(c.RigCut(ctx)))
		fmt.Println(must(c.RigRuns(ctx)))
	},
	"forgotten_outcome": func(c *rig.Client) {
		fmt.Println(failure(errorOf(c.RigCut(ctx))))
		fmt.Println(must(c.RigRuns(ctx)))
	},
	"restarted_server": func(c *rig.Client) {
		fmt.Println(failure(c.RigRestart(ctx)))
		fmt.Println(failure(errorOf(c.RigBump(ctx))))
	},
	"timeout": func(c *rig.Client) {
		second, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		fmt.Println(failure(c.RigHang(second)))
		fmt.Println(must(c.RigRuns(ctx)))
	},
	"keepalive": func(c *rig.Client) {
		check(c.RigListen(ctx))
		fmt.Println("heard")
	},
	"between_two_writes": func(c *rig.Client) {
		fmt.Println(failure(c.RigTwoWrites(ctx)))
		fmt.Println(must(c.RigRuns(ctx)))
	},
}

func awaitRuns(c *rig.Client, runs uint32) {
	for must(c.RigRuns(ctx)) != runs {
	}
}

func distinctBumps(c *rig.Client, callers, each int) []uint32 {
	var all sync.WaitGroup
	results := make([]uint32, callers*each)
	for share := range slices.Chunk(results, each) {
		all.Add(1)
		go func() {
			defer all.Done()
			for i := range share {
				share[i] = must(c.RigBump(ctx))
			}
		}()
	}
	all.Wait()
	slices.Sort(results)
	return slices.Compact(results)
}
