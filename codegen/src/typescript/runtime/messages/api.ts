// The types that the package exports as `seamwire`.

export type { Endpoint } from "../dial.js";
export type { Reason } from "../errors.js";
export type { Stream, StreamOptions } from "../feed.js";
export type { Json, Unrecognized } from "../values/shapes.js";
export type { Frames } from "./frames.js";
