package main

import (
	"context"
	"fmt"

	"seamwire.local/rig"
)

func tick(c *rig.Client, times uint32) { check(c.RigTick(ctx, rig.RigTickParams{Times: times})) }

var streamCases = map[string]rigCase{
	"streamed_reply": func(c *rig.Client) {
		counting := c.RigCount(ctx, rig.RigCountParams{To: 100})
		count, isInOrder := uint32(0), true
		for item, err := range counting.Items() {
			isInOrder = must(item, err) == count && isInOrder
			count++
		}
		fmt.Println(count, isInOrder, must(counting.Wait()).Sent)
		fmt.Println(must(c.RigCount(ctx, rig.RigCountParams{To: 100}).Wait()).Sent)
	},
	"slow_reader": func(c *rig.Client) {
		for _, err := range c.RigCount(ctx, rig.RigCountParams{To: 100_000}).Items() {
			check(err)
			var runs uint32
			for range 20 {
				runs = must(c.RigRuns(ctx))
			}
			fmt.Println(runs <= 10)
			break
		}
		check(c.RigAwaitCancel(ctx))
		fmt.Println("cancelled")
	},
	"cancel": func(c *rig.Client) {
		running, cancel := context.WithCancel(ctx)
		go c.RigForever(running)
		awaitRuns(c, 1)
		cancel()
		check(c.RigAwaitCancel(ctx))
		fmt.Println("cancelled")
	},
	"lost_stream": func(c *rig.Client) {
		for item, err := range c.RigCount(ctx, rig.RigCountParams{To: 100_000}).Items() {
			if err != nil {
				fmt.Println(failure(err))
			} else if item == 0 {
				must(c.RigCut(ctx))
			}
		}
	},
	"events": func(c *rig.Client) {
		events := must(c.Connection.WatchRigTicked(ctx))
		tick(c, 20)
		count, isInOrder := uint64(0), true
		for event, err := range events {
			count++
			isInOrder = must(event, err).N == count && isInOrder
			if count == 3 {
				must(c.RigCut(ctx))
				tick(c, 20)
			}
			if count == 40 {
				break
			}
		}
		fmt.Println(isInOrder && count == 40)
	},
	"stalled_subscriber": func(c *rig.Client) {
		events := must(c.Connection.WatchRigTicked(ctx))
		tick(c, 5000)
		fmt.Println(must(c.RigBump(ctx)))
		count, isInOrder := uint64(0), true
		for event, err := range events {
			if err != nil {
				fmt.Println(isInOrder && count < 5000)
				fmt.Println(failure(err))
			}
			count++
			isInOrder = event.N == count && isInOrder
		}
	},
	"notifications": func(c *rig.Client) {
		check(c.RigPoke(ctx, rig.RigPokeNotification{N: 5}))
		fmt.Println(first(c.Connection.ReceiveRigPoked(ctx)).N)
	},
	"exports": func(c *rig.Client) {
		tick(c, 3)
		fmt.Println(must(c.Connection.ReadRigTicks(ctx)).Value)
		sum := must(c.Connection.ReadRigSum(ctx))
		fmt.Println(sum.Value, sum.Dirty)
		items := must(c.Connection.ReadRigItems(ctx)).Value
		fmt.Println(len(items), items[len(items)-1][:4])
	},
	"following": func(c *rig.Client) {
		var last *uint64
		isRising := true
		for ticks, err := range c.Connection.FollowRigTicks(ctx) {
			if check(err); last == nil {
				fmt.Println(ticks.Value)
				tick(c, 100)
				must(c.RigCut(ctx))
				tick(c, 100)
			}
			isRising, last = isRising && (last == nil || ticks.Value > *last), &ticks.Value
			if ticks.Value == 200 {
				fmt.Println(isRising)
				break
			}
		}
	},
}
