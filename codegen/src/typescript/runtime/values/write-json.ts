// Writing checked values as JSON text. No object is built on the way, so no key is special.

import { payloadShape, takeApart } from "./building.js";
import { checkFinite } from "./constraints.js";
import { within } from "./invalid.js";
import type { Choice, Shape, Struct } from "./shapes.js";

export function writeJson(shape: Shape, value: unknown): string {
  switch (shape.kind) {
    case "bool":
    case "string":
    case "json":
    case "literal":
      return JSON.stringify(value);
    case "int":
      return shape.isBig ? `"${value}"` : `${value}`;
    case "float":
      return writeFloat(shape.bits, value as number);
    case "bytes":
      return `"${Buffer.from(value as Uint8Array).toString("base64")}"`;
    case "nothing":
      return "{}";
    case "list":
      return `[${(value as unknown[]).map((item, index) => within(index, () => writeJson(shape.item, item)))}]`;
    case "map": {
      const entries = [...(value as Map<string, unknown>)];
      return `{${entries.map(([key, item]) => entry(key, shape.item, item))}}`;
    }
    case "nullable":
      return value === null ? "null" : writeJson(shape.item, value);
    case "limited":
      return writeJson(shape.item, value);
    case "named":
      return writeJson(shape.get(), value);
    case "struct":
      return writeStruct(shape, value as Record<string, unknown>);
    case "enum":
    case "union":
      return writeChoice(shape, value);
  }
}

function entry(key: string, shape: Shape, value: unknown, isSecret = false): string {
  return `${JSON.stringify(key)}:${within(key, () => writeJson(shape, value), isSecret)}`;
}

/** A whole one keeps its point, or an untagged union could take it for an integer. */
function writeFloat(bits: 32 | 64, value: number): string {
  checkFinite(bits, value);
  const text = Object.is(value, -0) ? "-0" : `${value}`;
  return /[.e]/.test(text) ? text : `${text}.0`;
}

function writeStruct({ fields }: Struct, value: Record<string, unknown>): string {
  const present = fields.filter(({ name }) => value[name] !== undefined);
  return `{${present.map(({ name, wire, shape, secret }) => entry(wire, shape, value[name], secret))}}`;
}

function writeChoice(choice: Choice, value: unknown): string {
  const [variant, payload] = takeApart(choice, value);
  if (!variant) return JSON.stringify(payload);
  const [shape, name] = [payloadShape(variant), JSON.stringify(variant.wire)];
  if (choice.tag !== undefined) {
    const fields = shape ? writeJson(shape, payload) : "{}";
    return `{${JSON.stringify(choice.tag)}:${name}${fields === "{}" ? "}" : `,${fields.slice(1)}`}`;
  }
  if (!shape) return name;
  return choice.untagged ? writeJson(shape, payload) : `{${entry(`${variant.wire}`, shape, payload, variant.secret)}}`;
}
