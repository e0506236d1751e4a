// Frames: a count of four bytes, little-endian, and then that many more.

import { InvalidParamsError, InvalidReplyError } from "../errors.js";
import { counted, type Framing } from "../pipe.js";
import { check } from "../values/check.js";
import { demand, reporting } from "../values/invalid.js";
import type { Shape } from "../values/shapes.js";
import { readPostcard } from "./read-postcard.js";
import { writePostcard } from "./write-postcard.js";

export const COUNT_BYTES = 4;

/** The messages of one side as bytes, for tools that record or replay them. */
export interface Frames<Read, Written = Read> {
  /** Gives the whole frame, with its count. It throws an `InvalidParamsError`. */
  encode(message: Written): Uint8Array;
  /** Takes one whole frame. It throws an `InvalidReplyError`. */
  decode(frame: Uint8Array): Read;
}

export function framing(limit: number): Framing {
  return (bytes) => (bytes.length < COUNT_BYTES ? undefined : counted(bytes, COUNT_BYTES, bytes.readUInt32LE(), limit));
}

export function frame(pieces: Uint8Array[]): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(COUNT_BYTES), ...pieces]);
  bytes.writeUInt32LE(bytes.length - COUNT_BYTES);
  return bytes;
}

export function framesOf<Read, Written>(shape: Shape, limit: number): Frames<Read, Written> {
  const encode = (message: Written): Uint8Array => {
    const pieces = writePostcard(shape, check(shape, message));
    const bytes = pieces.reduce((sum, piece) => sum + piece.length, 0);
    demand(bytes <= limit, `takes ${bytes} bytes, which is over the ${limit} of \`frame_bytes\``);
    return frame(pieces);
  };
  const decode = (bytes: Uint8Array): Read => {
    const count = bytes.length < COUNT_BYTES ? undefined : Buffer.from(bytes.subarray(0, COUNT_BYTES)).readUInt32LE();
    demand(count === bytes.length - COUNT_BYTES, "is not one whole frame");
    return readPostcard(shape, bytes.subarray(COUNT_BYTES)) as Read;
  };
  return {
    encode: (message) =>
      reporting(
        (problem) => new InvalidParamsError(problem),
        () => encode(message),
      ),
    decode: (bytes) =>
      reporting(
        (problem) => new InvalidReplyError(problem),
        () => decode(bytes),
      ),
  };
}
