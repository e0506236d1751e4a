// Turning postcard into a schema's values.

import { buildStruct, buildVariant, payloadShape, unrecognizedShape } from "../values/building.js";
import { checkInt, checkLimits } from "../values/constraints.js";
import { demand, descend, Invalid, within } from "../values/invalid.js";
import type { Choice, Int, Shape } from "../values/shapes.js";

/** How many more items a message may have than bytes. An item can take none, so the frame does not bound them. */
const FREE_ITEMS = 1 << 24;

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Reads the value that `bytes` starts with. What follows it is ignored. */
export function readPostcard(shape: Shape, bytes: Uint8Array): unknown {
  return new Reader(bytes).read(shape, 0);
}

class Reader {
  readonly #bytes: Buffer;
  #at = 0;
  #itemsLeft: number;

  constructor(bytes: Uint8Array) {
    this.#bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#itemsLeft = bytes.length + FREE_ITEMS;
  }

  read(shape: Shape, depth: number): unknown {
    switch (shape.kind) {
      case "bool":
        return this.#flag();
      case "int":
        return this.#int(shape);
      case "float":
        return shape.bits === 32 ? this.#take(4).readFloatLE() : this.#take(8).readDoubleLE();
      case "string":
        return this.#text();
      case "bytes":
        return new Uint8Array(this.#take(this.#count()));
      case "json":
        return this.#json();
      case "nothing":
        return undefined;
      case "literal":
        return shape.value;
      case "list":
        return this.#list(shape.item, shape.length ?? this.#count(), depth);
      case "map":
        return this.#map(shape.item, depth);
      case "nullable":
        return this.#flag() ? this.read(shape.item, depth) : null;
      case "limited": {
        const value = this.read(shape.item, depth);
        checkLimits(shape.limits, value);
        return value;
      }
      case "named":
        return this.read(shape.get(), descend(depth));
      case "struct":
        return buildStruct(shape, ({ name, shape, optional, secret }) =>
          within(name, () => (!optional || this.#flag() ? this.read(shape, depth) : undefined), secret),
        );
      case "enum":
      case "union":
        return this.#choice(shape, depth);
    }
  }

  #take(count: number): Buffer {
    demand(count <= this.#bytes.length - this.#at, "is cut short");
    this.#at += count;
    return this.#bytes.subarray(this.#at - count, this.#at);
  }

  #byte(): number {
    const byte = this.#bytes[this.#at++];
    demand(byte !== undefined, "is cut short");
    return byte;
  }

  #flag(): boolean {
    const byte = this.#byte();
    demand(byte <= 1, "has a flag that is neither 0 nor 1");
    return byte === 1;
  }

  #varint(bits: number): bigint {
    let value = 0n;
    for (let shift = 0; shift < bits; shift += 7) {
      const byte = this.#byte();
      value |= BigInt(byte & 0x7f) << BigInt(shift);
      if (byte < 0x80) return value;
    }
    throw new Invalid(`has a number of more than ${bits} bits`);
  }

  #count(): number {
    return Number(this.#varint(64));
  }

  #int(int: Int): number | bigint {
    if (int.bits === 8) return int.min < 0n ? this.#take(1).readInt8() : this.#byte();
    const raw = this.#varint(int.bits);
    const whole = int.min < 0n ? (raw >> 1n) ^ -(raw & 1n) : raw;
    const value = int.isBig ? whole : Number(whole);
    checkInt(int, value);
    return value;
  }

  #text(): string {
    const bytes = this.#take(this.#count());
    try {
      return utf8.decode(bytes);
    } catch {
      throw new Invalid("is not UTF-8");
    }
  }

  #json(): unknown {
    const text = this.#text();
    try {
      return JSON.parse(text);
    } catch {
      throw new Invalid("is not JSON text");
    }
  }

  #list(item: Shape, count: number, depth: number): unknown[] {
    this.#itemsLeft -= count;
    demand(this.#itemsLeft >= 0, "has too many items");
    const items: unknown[] = [];
    while (items.length < count) items.push(within(items.length, () => this.read(item, depth)));
    return items;
  }

  #map(item: Shape, depth: number): Map<string, unknown> {
    const entries = new Map<string, unknown>();
    for (let left = this.#count(); left > 0; left -= 1) {
      const key = this.#text();
      within(key, () => {
        demand(!entries.has(key), "is given twice");
        entries.set(key, this.read(item, depth));
      });
    }
    return entries;
  }

  #choice(choice: Choice, depth: number): unknown {
    const position = Number(this.#varint(32));
    if (position === choice.open) return { kind: null, json: this.read(unrecognizedShape(choice), depth) };
    const variant = choice.variants.find((each) => each.position === position);
    if (!variant) throw new Invalid(`has no variant at position ${position}`);
    const shape = payloadShape(variant);
    return buildVariant(choice, variant, shape && within(variant.name, () => this.read(shape, depth), variant.secret));
  }
}
