package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"

	"seamwire.local/calc"
	"seamwire.local/drive"
	"seamwire.local/narrow"
	"seamwire.local/rig_rpc"
	"seamwire.local/rig_rpc/seamwire"
	"seamwire.local/rig_talk"
	"seamwire.local/waos"
)

func overRPC(steps func(*rig_rpc.Client)) func() {
	return func() {
		client := must(rig_rpc.Connect(ctx, socket))
		defer client.Connection.Close()
		steps(client)
	}
}

var otherCases = map[string]func(){
	"demo": func() {
		c := must(drive.Connect(ctx, socket))
		defer c.Connection.Close()
		draft, add, role, name := "draft", "add", "checkbox", "Water the plants"
		check(c.UiFill(ctx, drive.UiFillParams{Target: drive.Selector{Testid: &draft}, Text: name}))
		check(c.UiClick(ctx, drive.UiClickParams{Target: drive.Selector{Testid: &add}}))
		fmt.Println(must(c.UiFind(ctx, drive.UiFindParams{Target: drive.Selector{Role: &role, Name: &name}})).Total)
		fmt.Printf("%s\n", must(c.UiScreenshot(ctx, drive.UiScreenshotParams{})).Png[1:4])
	},
	"rpc_calls": overRPC(func(c *rig_rpc.Client) {
		fmt.Println(len(must(c.Text(ctx, rig_rpc.TextParams{Chars: 1_000_000}))))
		err := c.Refuse(ctx)
		refused, _ := as[*rig_rpc.Refused](err)
		fmt.Println(failure(err), refused.Why)
		fmt.Println(failure(errorOf(c.Text(ctx, rig_rpc.TextParams{Chars: 4_000_001}))))
		check(c.Poke(ctx, rig_rpc.PokeNotification{N: 5}))
		fmt.Println(first(c.Connection.ReceivePoked(ctx)).N)
	}),
	"rpc_byte_by_byte": overRPC(func(c *rig_rpc.Client) {
		fmt.Println(must(c.Text(ctx, rig_rpc.TextParams{Chars: 8})))
	}),
	"rpc_asked_back": overRPC(func(c *rig_rpc.Client) {
		askBack := func(question string) {
			fmt.Println(must(c.AskBack(ctx, rig_rpc.AskBackParams{Question: question})))
		}
		askBack("who")
		c.Connection.AnswerAsk(func(_ context.Context, params rig_rpc.AskParams) (string, error) {
			if params.Question == "no" {
				return "", &rig_rpc.Refused{Why: "never"}
			}
			return params.Question + "?", nil
		})
		askBack("who")
		askBack("no")
	}),
	"rpc_replica": overRPC(func(c *rig_rpc.Client) {
		snapshot := must(c.Subscribe(ctx))
		replica, count := seamwire.NewReplica(snapshot.Revision, snapshot.Total), 0
		for delta, err := range c.Connection.WatchDelta(ctx) {
			check(err)
			fmt.Println(replica.Receive(delta.Base, delta.Revision, func(total uint32) uint32 { return total + delta.Add }))
			if count++; count == 4 {
				snapshot = must(c.Snapshot(ctx))
				replica.Resynchronise(snapshot.Revision, snapshot.Total)
			} else if count == 5 {
				break
			}
		}
		fmt.Println(replica.Snapshot())
	}),
	"rpc_dead_reader": overRPC(func(c *rig_rpc.Client) {
		hang := inBackground(func() error { return c.Hang(ctx) })
		check(c.Vanish(ctx))
		fmt.Println(failure(hang()))
		fmt.Println(failure(errorOf(c.Text(ctx, rig_rpc.TextParams{Chars: 1}))))
	}),
	"rpc_lines": func() {
		c := must(calc.Connect(ctx, socket))
		defer c.Connection.Close()
		fmt.Println(must(c.Subtract(ctx, calc.SubtractParams{Minuend: 5, Subtrahend: 3})))
		fmt.Println(failure(c.Set(ctx, calc.SetParams{To: 1})))
		wait := inBackground(func() error { return c.Wait(ctx) })
		check(c.Open(ctx))
		check(wait())
		fmt.Println("passed")
	},
	"rpc_profile": func() {
		c := must(narrow.Connect(ctx, socket))
		defer c.Connection.Close()
		check(c.Greet(ctx, narrow.GreetParams{Grants: []string{"look"}}))
		check(c.Watch(ctx))
		fmt.Println(first(c.Connection.WatchTick(ctx)).Count)
		other := must(narrow.Connect(ctx, socket))
		defer other.Connection.Close()
		fmt.Println(failure(other.Greet(ctx, narrow.GreetParams{Grants: []string{"other"}})))
	},
	"talk_conversation": func() { check(countToThree()) },
	"talk_random_values": func() {
		c, same := rig_talk.NewClient(socket), 0
		for seed := range uint32(100) {
			value := must(c.Random(ctx, seed)).(rig_talk.Tell_Value).Value
			switch reply := must(c.Compare(ctx, rig_talk.Ask_Compare{Seed: seed, Value: value})).(type) {
			case rig_talk.Tell_Line:
				fmt.Println(reply.Value)
			case rig_talk.Tell_Done:
				same++
			}
		}
		fmt.Println(same)
	},
	"talk_other_number": func() {
		err := countToThree()
		fmt.Println(failure(err), mentions(err, 7) && mentions(err, 258))
	},
	"talk_out_of_order": func() { fmt.Println(failure(countToThree())) },
	"waos_frames":       waosFrames,
}

func countToThree() error {
	for reply, err := range rig_talk.NewClient(socket).Count(ctx, 3) {
		if err != nil {
			return err
		}
		switch reply := reply.(type) {
		case rig_talk.Tell_Line:
			fmt.Println(reply.Value)
		case rig_talk.Tell_Done:
			fmt.Println("done")
		}
	}
	return nil
}

func waosFrames() {
	var examples struct {
		Vectors []struct {
			Direction, Frame string
			Value            json.RawMessage
		}
	}
	check(json.Unmarshal(must(os.ReadFile(socket)), &examples))
	same := 0
	for _, example := range examples.Vectors {
		frame := must(hex.DecodeString(example.Frame))
		var message any
		var again []byte
		switch example.Direction {
		case "to_waos":
			message = must(waos.DecodeClientFrame(frame))
			again = must(waos.EncodeClientFrame(message.(waos.ToWaOS)))
		case "from_waos":
			message = must(waos.DecodeServerFrame(frame))
			again = must(waos.EncodeServerFrame(message.(waos.FromWaOS)))
		default:
			continue
		}
		_, variant, _ := strings.Cut(reflect.TypeOf(message).Name(), "_")
		if bytes.Equal(again, frame) && variant == strings.Split(string(example.Value), `"`)[1] {
			same++
		}
	}
	fmt.Println(same)
	tap := waos.ToWaOS_Input{Id: "a.b", Window: 300, Input: waos.Input_Tap{X: 0.1, Y: -1}}
	fmt.Printf("%x\n", must(waos.EncodeClientFrame(tap)))
}
