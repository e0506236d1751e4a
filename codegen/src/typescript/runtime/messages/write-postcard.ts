// Writing checked values as postcard.

import { payloadShape, takeApart, unrecognizedShape } from "../values/building.js";
import type { Choice, Int, Shape } from "../values/shapes.js";

/** Gives the bytes in pieces, so that a large value is copied only once. */
export function writePostcard(shape: Shape, value: unknown): Uint8Array[] {
  const writer = new Writer();
  writer.write(shape, value);
  return writer.finish();
}

class Writer {
  readonly #pieces: Uint8Array[] = [];
  /** What follows the last piece. */
  #bytes: number[] = [];

  finish(): Uint8Array[] {
    this.#pieces.push(Uint8Array.from(this.#bytes));
    this.#bytes = [];
    return this.#pieces;
  }

  write(shape: Shape, value: unknown): void {
    switch (shape.kind) {
      case "bool":
        this.#flag(value as boolean);
        break;
      case "int":
        this.#int(shape, BigInt(value as number | bigint));
        break;
      case "float":
        this.#float(shape.bits, value as number);
        break;
      case "string":
        this.#blob(Buffer.from(value as string));
        break;
      case "bytes":
        this.#blob(value as Uint8Array);
        break;
      case "json":
        this.#blob(Buffer.from(JSON.stringify(value)));
        break;
      case "nothing":
      case "literal":
        break;
      case "list":
        if (shape.length === undefined) this.#varint((value as unknown[]).length);
        for (const item of value as unknown[]) this.write(shape.item, item);
        break;
      case "map":
        this.#map(shape.item, value as Map<string, unknown>);
        break;
      case "nullable":
        if (this.#flag(value !== null)) this.write(shape.item, value);
        break;
      case "limited":
        this.write(shape.item, value);
        break;
      case "named":
        this.write(shape.get(), value);
        break;
      case "struct":
        for (const field of shape.fields) {
          const given = (value as Record<string, unknown>)[field.name];
          if (!field.optional || this.#flag(given !== undefined)) this.write(field.shape, given);
        }
        break;
      case "enum":
      case "union":
        this.#choice(shape, value);
        break;
    }
  }

  #flag(isSet: boolean): boolean {
    this.#bytes.push(Number(isSet));
    return isSet;
  }

  #varint(value: number | bigint): void {
    let rest = BigInt(value);
    for (; rest >= 0x80n; rest >>= 7n) this.#bytes.push(Number(rest & 0x7fn) | 0x80);
    this.#bytes.push(Number(rest));
  }

  #int({ bits, min }: Int, value: bigint): void {
    if (bits === 8) this.#bytes.push(Number(value & 0xffn));
    else this.#varint(min < 0n ? (value << 1n) ^ (value >> 63n) : value);
  }

  #float(bits: 32 | 64, value: number): void {
    const bytes = Buffer.alloc(bits / 8);
    if (bits === 32) bytes.writeFloatLE(value);
    else bytes.writeDoubleLE(value);
    this.#bytes.push(...bytes);
  }

  #blob(bytes: Uint8Array): void {
    this.#varint(bytes.length);
    this.finish().push(bytes);
  }

  #map(item: Shape, entries: Map<string, unknown>): void {
    this.#varint(entries.size);
    for (const [key, value] of entries) {
      this.#blob(Buffer.from(key));
      this.write(item, value);
    }
  }

  #choice(choice: Choice, value: unknown): void {
    const [variant, payload] = takeApart(choice, value);
    this.#varint(variant?.position ?? choice.open ?? 0);
    const shape = variant ? payloadShape(variant) : unrecognizedShape(choice);
    if (shape) this.write(shape, payload);
  }
}
