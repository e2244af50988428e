// A request's input, once its caller is known to be allowed the operation.

import { LIMITS, Refusal } from "@/lib/model";
import { type Operation, type OperationName, operations } from "@/lib/protocol";
import type { ApiRequest, Caller } from "../facade";
import { parseWith, readJson } from "../http/json";

export function authorise({ adminOnly }: Operation, caller: Caller): void {
  if (adminOnly && caller.role !== "admin") throw new Refusal("forbidden", "Only an admin can do this.");
}

/** Authorises and parses a request whose fields come in one object, as if each had come in its place over HTTP. */
export function inputOfPage(name: OperationName, caller: Caller, request: object): object {
  const operation: Operation = operations[name];
  const { params, query, body } = operation;
  authorise(operation, caller);
  const fields = Object.entries(request);
  const isIn = (part: Operation["query"], key: string): boolean => Object.hasOwn(part?.shape ?? {}, key);
  const textsIn = (part: Operation["query"]): object =>
    Object.fromEntries(fields.filter(([key]) => isIn(part, key)).map(([key, value]) => [key, String(value)]));
  const rest = Object.fromEntries(fields.filter(([key]) => !isIn(params, key) && !isIn(query, key)));
  return {
    ...(params && parseWith(params, textsIn(params))),
    ...(query && parseWith(query, textsIn(query))),
    ...(typeof body === "object" && (parseWith(body, rest) as object)),
  };
}

export async function inputOf({ params, query, body }: Operation, request: ApiRequest): Promise<object> {
  return {
    ...(params && parseWith(params, request.params)),
    ...(query && parseWith(query, Object.fromEntries(request.query))),
    ...(body === "bytes"
      ? { bytes: request.body ?? [] }
      : body && ((await readJson(body, request.body, LIMITS.requestBytes)) as object)),
  };
}
