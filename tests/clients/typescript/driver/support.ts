import * as rig from "rig-client";

export type Cases = Record<string, (socket: string) => Promise<void>>;

type Class<T> = abstract new (...given: never[]) => T;

/** Each package has its own classes. */
interface Failures {
  ConnectionError: Class<Error & { reason: string }>;
  InvalidParamsError: Class<Error>;
  NotSentError: Class<Error>;
  OutcomeUnknownError: Class<Error>;
  StreamLostError: Class<Error>;
  ServerError?: Class<Error & { code: string | number }>;
  DeclaredError?: Class<Error & { code: string }>;
}

export function print(...parts: unknown[]): void {
  console.log(parts.join(" "));
}

export async function failure(act: PromiseLike<unknown>): Promise<Error> {
  try {
    await act;
  } catch (error) {
    if (error instanceof Error) return error;
  }
  throw new Error("it did not fail with an error");
}

export function kindOf(error: Error, from: Failures = rig): string {
  if (from.DeclaredError && error instanceof from.DeclaredError) return `thrown ${error.code}`;
  if (from.ServerError && error instanceof from.ServerError) return `failed ${error.code}`;
  if (error instanceof from.ConnectionError) {
    const refusal = from.ServerError && error.cause instanceof from.ServerError ? ` ${error.cause.code}` : "";
    return error.reason + refusal;
  }
  const plain: [Class<Error>, string][] = [
    [from.InvalidParamsError, "invalid"],
    [from.NotSentError, "not_sent"],
    [from.OutcomeUnknownError, "unknown"],
    [from.StreamLostError, "lost"],
  ];
  return plain.find(([type]) => error instanceof type)?.[1] ?? `${error.stack}`;
}

export async function printFailure(act: PromiseLike<unknown>, from?: Failures): Promise<void> {
  print(kindOf(await failure(act), from));
}

export function withRig(
  steps: (client: rig.RigClient) => Promise<void>,
  options?: rig.seamwire.ConnectOptions,
): Cases[string] {
  return async (socket) => {
    await using client = await rig.connect(socket, options);
    await steps(client);
  };
}

export async function next<T>(stream: AsyncIterator<T, undefined>): Promise<T> {
  const { done, value } = await stream.next();
  if (done) throw new Error("the stream has ended");
  return value;
}

/** Adds to `taken`, so that what came before a failure is kept. */
export async function takeAll<T>(stream: AsyncIterable<T>, taken: T[] = []): Promise<T[]> {
  for await (const item of stream) taken.push(item);
  return taken;
}

export function countsFrom(first: number, numbers: (number | bigint)[]): boolean {
  return numbers.every((number, index) => Number(number) === first + index);
}
