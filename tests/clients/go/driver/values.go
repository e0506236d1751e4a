package main

import (
	"fmt"
	"log/slog"
	"math"
	"strings"

	"seamwire.local/rig"
	"seamwire.local/rig/seamwire"
)

type rigCase func(*rig.Client)

func (steps rigCase) run() { steps.runWith() }

func (steps rigCase) runWith(options ...seamwire.Option) {
	client := must(rig.Connect(ctx, socket, options...))
	defer client.Connection.Close()
	steps(client)
}

var valueCases = map[string]rigCase{
	"wide_integers": func(c *rig.Client) {
		for _, big := range []uint64{9007199254740993, math.MaxUint64} {
			fmt.Println(*must(c.RigEcho(ctx, rig.Values{Big: &big})).Big)
		}
		fmt.Println(*must(c.RigEcho(ctx, rig.Values{Least: seamwire.Ptr[int64](math.MinInt64)})).Least)
	},
	"three_states": func(c *rig.Client) {
		for _, values := range []rig.Values{{}, {State: seamwire.Null[string]()}, {State: seamwire.Set("x")}} {
			fmt.Println(must(c.RigSee(ctx, values)))
			switch state := must(c.RigEcho(ctx, values)).State; {
			case !state.Present:
				fmt.Println("absent")
			case state.Value == nil:
				fmt.Println("null")
			default:
				fmt.Println(*state.Value)
			}
		}
	},
	"zero_and_false": func(c *rig.Client) {
		values := rig.Values{Number: seamwire.Ptr[uint32](0), Flag: seamwire.Ptr(false)}
		fmt.Println(must(c.RigSee(ctx, values)))
		echoed := must(c.RigEcho(ctx, values))
		fmt.Println(*echoed.Number, *echoed.Flag)
	},
	"empty_collections": func(c *rig.Client) {
		fmt.Println(must(c.RigSizes(ctx, rig.RigSizesParams{})))
	},
	"not_finite": func(c *rig.Client) {
		fmt.Println(failure(errorOf(c.RigNan(ctx))))
		fmt.Println(failure(errorOf(c.RigEcho(ctx, rig.Values{Real: seamwire.Ptr(math.Inf(1))}))))
	},
	"constraints": func(c *rig.Client) {
		fmt.Println(*must(c.RigEcho(ctx, rig.Values{Note: seamwire.Ptr("🦀🦀🦀")})).Note)
		_, err := c.RigEcho(ctx, rig.Values{Note: seamwire.Ptr("abcd")})
		fmt.Println(failure(err), mentions(err, "note"))
	},
	"secrets": func(c *rig.Client) {
		echoed := must(c.RigEcho(ctx, rig.Values{Password: seamwire.Ptr("hunter2")}))
		var shown strings.Builder
		fmt.Fprintf(&shown, "%v %+[1]v %#[1]v %v", echoed, &echoed)
		slog.New(slog.NewJSONHandler(&shown, nil)).Info("echoed", "values", echoed)
		fmt.Println(*echoed.Password == "hunter2", strings.Contains(shown.String(), "hunter2"))
	},
	"errors": func(c *rig.Client) {
		err := c.RigRefuse(ctx)
		refused, _ := as[*rig.RigRefused](err)
		answer, _ := as[*seamwire.ServerError](err)
		fmt.Println(failure(err), refused.Why, answer.Detail)
		fmt.Println(failure(c.RigForbidden(ctx)))
	},
	"random_values": func(c *rig.Client) {
		same := 0
		for seed := range uint32(100) {
			value := must(c.RigRandom(ctx, rig.RigRandomParams{Seed: seed}))
			if difference := must(c.RigCompare(ctx, rig.RigCompareParams{Seed: seed, Value: value})); difference != nil {
				fmt.Println(*difference)
			} else {
				same++
			}
		}
		fmt.Println(same)
	},
	"newer_server": func(c *rig.Client) {
		report := must(c.RigReport(ctx))
		_, isUnrecognized := report.Growing.(rig.Growing_Unrecognized)
		fmt.Println(report.Level != rig.Level_Info && report.Level != rig.Level_Warning, isUnrecognized)
		fmt.Println(must(c.RigNameLevel(ctx, rig.RigNameLevelParams{Level: report.Level})))
		events := must(c.Connection.Subscribe(ctx, seamwire.Filter{}))
		tick(c, 1)
		fmt.Println(first(events).Value.(rig.RigTickedEvent).N)
		_, err := c.RigBump(ctx)
		fmt.Println(failure(err), mentions(err, "another version of the schema"))
	},
	"byte_by_byte": func(c *rig.Client) {
		fmt.Println(must(c.RigText(ctx, rig.RigTextParams{Chars: 8})))
	},
	"large_reply": func(c *rig.Client) {
		fmt.Println(len(must(c.RigText(ctx, rig.RigTextParams{Chars: 1_600_000}))))
		fmt.Println(failure(errorOf(c.RigText(ctx, rig.RigTextParams{Chars: 2_000_000}))))
		fmt.Println(must(c.RigBump(ctx)))
	},
}
