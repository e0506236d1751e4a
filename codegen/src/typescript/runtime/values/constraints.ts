// What must hold of a value whichever way it travels.

import { demand, Invalid } from "./invalid.js";
import type { Int, Limits, Struct } from "./shapes.js";

export function checkInt({ min, max, isBig }: Int, value: unknown): void {
  const isWhole = isBig ? typeof value === "bigint" : Number.isInteger(value);
  demand(isWhole, isBig ? "must be a bigint, such as 42n" : "must be a whole number");
  if (!isBetween(value as number | bigint, min, max)) throw new Invalid(`must be ${spell(min, max)}`);
}

export function checkFinite(bits: 32 | 64, value: number): void {
  demand(Number.isFinite(value), "is not finite, and JSON cannot carry that");
  demand(bits === 64 || Number.isFinite(Math.fround(value)), "is too large for f32");
}

export function checkText(value: unknown): asserts value is string {
  demand(typeof value === "string", "must be a string");
  demand(!/\p{Surrogate}/u.test(value), "has half of a surrogate pair, which is not Unicode text");
}

export function checkItems(value: unknown, length: number | undefined): asserts value is unknown[] {
  demand(Array.isArray(value), "must be an array");
  if (length !== undefined && value.length !== length) {
    throw new Invalid(`must have ${length} items, and has ${value.length}`);
  }
}

export function checkRules({ rules = [] }: Struct, value: Record<string, unknown>): void {
  const has = (name: string): boolean => value[name] !== undefined;
  for (const { text, least, most, groups } of rules) {
    const started = groups.filter((group) => group.some(has));
    const holds = started.length >= least && started.length <= most && started.every((group) => group.every(has));
    demand(holds, `must have ${text}`);
  }
}

/** `value` is already known to be of the type that the limits are on. */
export function checkLimits(limits: Limits, value: unknown): void {
  const { minLen, maxLen, maxBytes, pattern } = limits;
  if (typeof value === "number" || typeof value === "bigint") {
    checkNumber(limits, value);
  } else if (typeof value === "string") {
    if (minLen !== undefined || maxLen !== undefined) checkCount(codePoints(value), minLen, maxLen, "characters");
    if (maxBytes !== undefined) checkCount(Buffer.byteLength(value), undefined, maxBytes, "bytes");
    if (pattern !== undefined) demand(compile(pattern).test(value), `must match \`${pattern}\``);
  } else if (value instanceof Uint8Array) {
    checkCount(value.length, minLen, maxLen, "bytes");
    checkCount(value.length, undefined, maxBytes, "bytes");
  } else if (value instanceof Map) {
    checkCount(value.size, minLen, maxLen, "items");
  } else if (Array.isArray(value)) {
    checkCount(value.length, minLen, maxLen, "items");
    if (limits.unique) demand(new Set(value.map(identity)).size === value.length, "must not repeat an item");
  }
}

type Bound = number | bigint | undefined;

function checkNumber({ min, max, above, below, single }: Limits, given: number | bigint): void {
  const round = (number: number | bigint): number | bigint => (single ? Math.fround(Number(number)) : number);
  const value = round(given);
  if (!isBetween(value, min && round(min), max && round(max))) throw new Invalid(`must be ${spell(min, max)}`);
  if (above !== undefined && !(value > round(above))) throw new Invalid(`must be above ${above}`);
  if (below !== undefined && !(value < round(below))) throw new Invalid(`must be below ${below}`);
}

function isBetween(value: number | bigint, min: Bound, max: Bound): boolean {
  return (min === undefined || value >= min) && (max === undefined || value <= max);
}

function spell(min: Bound, max: Bound): string {
  if (min === undefined) return `at most ${max}`;
  return max === undefined ? `at least ${min}` : `from ${min} to ${max}`;
}

function checkCount(count: number, min: Bound, max: Bound, unit: string): void {
  if (!isBetween(count, min, max)) throw new Invalid(`must have ${spell(min, max)} ${unit}, and has ${count}`);
}

function codePoints(text: string): number {
  let count = 0;
  for (const _ of text) count += 1;
  return count;
}

/** Text that is the same for equal values. */
function identity(item: unknown): string {
  return JSON.stringify(item, (_, value: unknown) => {
    if (typeof value === "bigint") return `${value}`;
    return value instanceof Map ? [...value].sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  });
}

/** It holds one entry for each pattern of the schema. */
const compiled = new Map<string, RegExp>();

/** Outside a class, JavaScript's `.` stops at more than a newline, and `\-` is an error. */
const RESPELLED = new Map([
  [".", "[^\\n]"],
  ["\\-", "-"],
]);

function compile(pattern: string): RegExp {
  const respell = (token: string): string => RESPELLED.get(token) ?? token;
  const regex = compiled.get(pattern) ?? new RegExp(pattern.replace(/\\.|\[(?:\\.|[^\]\\])*\]|\./gsu, respell), "u");
  compiled.set(pattern, regex);
  return regex;
}
