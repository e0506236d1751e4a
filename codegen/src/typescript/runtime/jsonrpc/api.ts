// The types that the package exports as `seamwire`.

export type { Named } from "../broadcast.js";
export type { Endpoint } from "../dial.js";
export type { Reason } from "../errors.js";
export type { Stream, StreamOptions } from "../feed.js";
export type { CallOptions } from "../json.js";
export type { Json, Unrecognized } from "../values/shapes.js";
export type { ConnectOptions } from "./peer.js";
export type { Delta, Snapshot } from "./replica.js";
