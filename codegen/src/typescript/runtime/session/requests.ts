// A session's requests. Each gets its ID when it is first sent, and keeps it. After a resume every unanswered one goes
// out again under that ID, and the server's ledger decides whether it runs.

import type { Fault, OpCompletedNotification, OpItemNotification } from "../../session.js";
import * as shapes from "../../session-shapes.js";
import {
  broken,
  type ConnectionError,
  lost,
  NotSentError,
  OutcomeUnknownError,
  ServerError,
  StreamLostError,
} from "../errors.js";
import { encodeParams, QUEUED } from "../json.js";
import { isObject } from "../values/shapes.js";
import { after, onAbort, type Stop } from "../waiting.js";
import { refused } from "./contract.js";
import type { Answer, Link } from "./link.js";
import { type Call, Request } from "./request.js";

/** What the wire allows of a server that does not say. */
const WINDOW = 32;
const BUSY_PAUSE = 50;
/** Some servers answer the retry of a refused request with "busy" for good. */
const BUSY_RETRIES = 20;
const CLOSE = "session.close";

export class Requests {
  #nextId = 1n;
  /** Requests that have no ID yet, in order. */
  readonly #unsent = new Set<Request>();
  /** Those of them that need not wait for the window. */
  readonly #urgent = new Set<Request>();
  /** Requests that have an ID and no outcome, in order. */
  readonly #sent = new Map<bigint, Request>();
  /** Set while what the server turned away as busy waits to be sent again. */
  #stopRetry: Stop | undefined;

  constructor(
    readonly link: Link,
    readonly controls: string[],
    readonly toError: (fault: Fault) => ServerError,
  ) {}

  get waiting(): number {
    return this.#unsent.size;
  }

  get hasRoom(): boolean {
    return this.#sent.size < (this.link.welcome?.requestsInFlight ?? WINDOW);
  }

  operationId({ id }: Request): string | undefined {
    return id === undefined ? undefined : `${this.link.welcome?.instanceId}/${this.link.welcome?.sessionId}/${id}`;
  }

  submit(call: Call): Request {
    const request = new Request(call);
    if (this.link.ending) {
      request.reject(new NotSentError(this.link.ending));
      return request;
    }
    this.#unsent.add(request);
    // Closing stays behind the calls that were made before it.
    if (call.method !== CLOSE && this.controls.includes(call.method)) this.#urgent.add(request);
    request.stopTimer = after(call.timeout ?? Infinity, () => this.#abandon(request, lost("timeout")));
    request.ignoreSignal = onAbort(call.signal, (reason) => this.#abandon(request, reason));
    this.#sendWaiting();
    return request;
  }

  /** Asks for an operation to stop. One that has not been sent never is. */
  cancel(request: Request): void {
    if (this.#withdraw(request)) {
      request.reject(new ServerError("operation.cancelled", "it was cancelled before it was sent"));
    } else if (this.#isOnTheWire(request) && !request.isCancelled) {
      request.isCancelled = true;
      const params = encodeParams(shapes.OpCancelParams, { operationId: this.operationId(request) });
      this.submit({ method: "op.cancel", params });
    }
  }

  /** From now on, its items are acknowledged and dropped as they come. */
  dropItems(request: Request): void {
    request.onItem = undefined;
    this.#acknowledge(request, request.itemsReceived);
  }

  #abandon(request: Request, cause: unknown): void {
    request.reject(this.#withdraw(request) ? new NotSentError(cause) : this.#unknown(request, cause));
    if (request.call.isOperation) this.cancel(request);
  }

  #withdraw(request: Request): boolean {
    this.#urgent.delete(request);
    return this.#unsent.delete(request);
  }

  #isOnTheWire({ id }: Request): boolean {
    return id !== undefined && this.#sent.has(id);
  }

  #unknown(request: Request, cause: unknown): Error {
    return new OutcomeUnknownError(cause, this.operationId(request));
  }

  #sendWaiting(): void {
    while (this.link.isUp && !this.#stopRetry) {
      const [first] = this.#unsent;
      const [request] = this.hasRoom || first?.call.method === CLOSE ? this.#unsent : this.#urgent;
      if (!request) return;
      this.#withdraw(request);
      request.id = this.#nextId++;
      this.#sent.set(request.id, request);
      this.#transmit(request.id, request);
    }
  }

  #transmit(id: bigint, request: Request): void {
    request.isTurnedAway = false;
    this.link.request(id, request.call.method, request.call.params);
  }

  #settle(id: bigint, outcome: { result: unknown } | Error): void {
    const request = this.#sent.get(id);
    this.#sent.delete(id);
    if (outcome instanceof Error) request?.reject(outcome);
    else request?.resolve(outcome.result);
  }

  handleAnswer(id: bigint, answer: Answer): void {
    const request = this.#sent.get(id);
    if (!request) return;
    if ("result" in answer) {
      if (this.#isReceipt(request, answer.result)) request.stopTimer?.();
      else this.#settle(id, answer);
    } else if (this.#isRefusal(request, answer.fault)) {
      this.#handleRefusal(id, request, answer.fault);
    } else {
      this.#settle(id, this.toError(answer.fault));
    }
    this.#sendWaiting();
  }

  #isReceipt(request: Request, result: unknown): boolean {
    if (!request.call.isOperation || !isObject(result)) return false;
    return result.state === "accepted" && result.operation_id === this.operationId(request);
  }

  /** Whether the server has said nothing of what the request did, only that this sending of it did nothing. */
  #isRefusal({ wasAdmitted }: Request, { code, nonAdmitted, retryable }: Fault): boolean {
    if (nonAdmitted || code === "request.expired" || code === "request.conflict") return true;
    return code === "capacity.busy" && retryable === true && wasAdmitted && !this.link.isSeamwire;
  }

  #handleRefusal(id: bigint, request: Request, fault: Fault): void {
    const mayPass = fault.code === "capacity.busy" || fault.code === "request.gap";
    if (request.wasAdmitted) request.busyAnswers += 1;
    if (mayPass && request.busyAnswers <= BUSY_RETRIES) {
      request.isTurnedAway = true;
      this.#stopRetry ??= after(BUSY_PAUSE, () => this.#retry());
      return;
    }
    const [cause, isExpired] = [refused(fault), fault.code === "request.expired"];
    this.#settle(id, request.wasAdmitted || isExpired ? this.#unknown(request, cause) : new NotSentError(cause));
    if (!mayPass && !isExpired) throw cause;
  }

  #retry(): void {
    this.#stopRetry = undefined;
    for (const [id, request] of this.#sent) if (request.isTurnedAway) this.#transmit(id, request);
    this.#sendWaiting();
  }

  handleCompleted({ operationId, outcome }: OpCompletedNotification): void {
    this.#settle(idOf(operationId), outcome.error ? this.toError(outcome.error) : outcome);
    this.#sendWaiting();
  }

  handleItem({ operationId, item }: OpItemNotification): void {
    const request = this.#sent.get(idOf(operationId));
    if (!request) return;
    if (request.itemsReceived - request.itemsTaken >= QUEUED) throw broken("it sends items without waiting for credit");
    const count = ++request.itemsReceived;
    if (request.onItem) request.onItem(item, () => this.#acknowledge(request, count));
    else this.#acknowledge(request, count);
  }

  #acknowledge(request: Request, count: number): void {
    if (count <= request.itemsTaken || !this.#isOnTheWire(request)) return;
    request.itemsTaken = count;
    const params = { operationId: this.operationId(request), count: BigInt(count) };
    void this.link.notify("op.ack", encodeParams(shapes.OpAckNotification, params));
  }

  /** `serverNext` is the first ID that the server has not admitted. */
  handleWelcome(serverNext: bigint): void {
    if (serverNext > this.#nextId) {
      if (this.#sent.size > 0) throw broken("another client has used this session");
      this.#nextId = serverNext;
    }
    const holed: bigint[] = [];
    for (const [id, request] of this.#sent) {
      request.wasAdmitted = id < serverNext;
      // Items are not kept for a retry, so even a stream that ran to its end may have a hole.
      if (request.wasAdmitted && request.onItem) holed.push(id);
      else this.#transmit(id, request);
    }
    for (const id of holed) this.#settle(id, new StreamLostError(lost("dropped")));
    this.#sendWaiting();
  }

  handleDisconnect(): void {
    this.#stopRetry?.();
    this.#stopRetry = undefined;
  }

  handleEnd(cause: ConnectionError): void {
    this.handleDisconnect();
    for (const [id, request] of this.#sent) this.#settle(id, this.#unknown(request, cause));
    for (const request of this.#unsent) this.#abandon(request, cause);
  }
}

/** No request has the ID 0. */
function idOf(operationId: string): bigint {
  return BigInt(/\/(\d{1,20})$/.exec(operationId)?.[1] ?? 0);
}
