// Where one message ends and the next begins.

import { broken } from "../errors.js";
import { counted, type Framing, lines } from "../pipe.js";
import type { Contract } from "./contract.js";

const PREFIX_BYTES = 4;
const HEADER_BYTES = 1024;
const HEADER_END = "\r\n\r\n";

export function frame({ framing }: Contract, body: string): string | Uint8Array {
  switch (framing) {
    case "lines":
      return `${body}\n`;
    case "content_length":
      return `Content-Length: ${Buffer.byteLength(body)}${HEADER_END}${body}`;
    case "length_prefix": {
      const bytes = Buffer.alloc(PREFIX_BYTES + Buffer.byteLength(body));
      bytes.writeUInt32BE(bytes.write(body, PREFIX_BYTES));
      return bytes;
    }
  }
}

export function framingOf({ framing, frameBytes }: Contract): Framing {
  switch (framing) {
    case "lines":
      return lines(frameBytes);
    case "content_length":
      return (bytes) => afterHeader(bytes, frameBytes);
    case "length_prefix":
      return (bytes) =>
        bytes.length < PREFIX_BYTES ? undefined : counted(bytes, PREFIX_BYTES, bytes.readUInt32BE(), frameBytes);
  }
}

function afterHeader(bytes: Buffer, limit: number): ReturnType<Framing> {
  const end = bytes.subarray(0, HEADER_BYTES).indexOf(HEADER_END);
  if (end < 0 && bytes.length >= HEADER_BYTES) throw broken(`it sent a header of more than ${HEADER_BYTES} bytes`);
  if (end < 0) return undefined;
  const lengths = [...bytes.toString("latin1", 0, end).matchAll(/^content-length:(.*)$/gim)];
  const length = lengths[0]?.[1]?.trim() ?? "";
  if (lengths.length > 1 || !/^\d+$/.test(length))
    throw broken("a header must have one `Content-Length`, with a number");
  return counted(bytes, end + HEADER_END.length, Number(length), limit);
}

/** Between lines, it is no message. */
export function isBlank({ framing }: Contract, body: Uint8Array): boolean {
  return framing === "lines" && body.every((byte) => byte === 0x20 || byte === 0x09 || byte === 0x0d);
}
