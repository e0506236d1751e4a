import { type Cases, countsFrom, failure, kindOf, next, print, printFailure, takeAll, withRig } from "./support.js";

export const streams: Cases = {
  streamed_reply: withRig(async (rig) => {
    const counting = rig.rigCount({ to: 100 });
    const items = await takeAll(counting);
    print(items.length, countsFrom(0, items), (await counting).sent);
    print((await rig.rigCount({ to: 100 })).sent);
  }),

  slow_reader: withRig(async (rig) => {
    for await (const _ of rig.rigCount({ to: 100_000 })) {
      let runs = 0;
      for (let round = 0; round < 20; round += 1) runs = await rig.rigRuns();
      print(runs <= 10);
      break;
    }
    await rig.rigAwaitCancel();
    print("cancelled");
  }),

  cancel: withRig(async (rig) => {
    const controller = new AbortController();
    const ended = failure(rig.rigForever({ signal: controller.signal }));
    while ((await rig.rigRuns()) !== 1);
    controller.abort();
    await Promise.all([ended, rig.rigAwaitCancel()]);
    print("cancelled");
  }),

  lost_stream: withRig(async (rig) => {
    const items = rig.rigCount({ to: 100_000 })[Symbol.asyncIterator]();
    await next(items);
    await rig.rigCut();
    await printFailure(takeAll(items));
  }),

  between_two_writes: withRig(async (rig) => {
    await printFailure(rig.rigTwoWrites());
    print(await rig.rigRuns());
  }),

  events: withRig(async (rig) => {
    const ticks = await rig.connection.watch("rig.ticked");
    const taken: bigint[] = [];
    await rig.rigTick({ times: 20 });
    while (taken.length < 3) taken.push((await next(ticks)).n);
    await rig.rigCut();
    await rig.rigTick({ times: 20 });
    while (taken.length < 40) taken.push((await next(ticks)).n);
    print(countsFrom(1, taken));
  }),

  stalled_subscriber: withRig(async (rig) => {
    const ticks = await rig.connection.watch("rig.ticked");
    await rig.rigTick({ times: 5000 });
    print(await rig.rigBump());
    const taken: { n: bigint }[] = [];
    const error = await failure(takeAll(ticks, taken));
    const numbers = taken.map(({ n }) => n);
    print(countsFrom(1, numbers) && numbers.length < 5000);
    print(kindOf(error));
  }),

  notifications: withRig(async (rig) => {
    const notifications = rig.connection.notifications();
    await rig.rigPoke({ n: 5 });
    print((await next(notifications)).payload.n);
  }),

  exports: withRig(async (rig) => {
    await rig.rigTick({ times: 3 });
    print((await rig.connection.read("rig.ticks")).value);
    const sum = await rig.connection.read("rig.sum");
    print(sum.value, sum.dirty);
    const { value: items } = await rig.connection.read("rig.items");
    print(items.length, items.at(-1)?.slice(0, 4));
  }),

  following: withRig(async (rig) => {
    const ticks = rig.connection.follow("rig.ticks");
    let { value: last } = await next(ticks);
    print(last);
    await rig.rigTick({ times: 100 });
    await rig.rigCut();
    await rig.rigTick({ times: 100 });
    let rises = true;
    while (last < 200n) {
      const { value } = await next(ticks);
      rises &&= value > last;
      last = value;
    }
    print(rises);
  }),
};
