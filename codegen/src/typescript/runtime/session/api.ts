// The types that the package exports as `seamwire`.

export type { Named } from "../broadcast.js";
export type { Endpoint } from "../dial.js";
export type { Reason } from "../errors.js";
export type { Stream, StreamOptions } from "../feed.js";
export type { CallOptions } from "../json.js";
export type { Json, Unrecognized } from "../values/shapes.js";
export type { Logged, SubscribeOptions, Subscription, WatchOptions } from "./connection.js";
export type { Followed, Versioned } from "./exports.js";
export type { Operation, StreamingOperation } from "./operation.js";
export type { ConnectOptions } from "./session.js";
