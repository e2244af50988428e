// All that the pages and routes may use of the server. Next bundles its own copy of every module that it imports, so
// the live objects are handed over through a global, and this file imports nothing of the server but types.

import type { InputOf, OperationName, Operations, ReplyOf, User } from "@/lib/protocol";
import type { Route } from "./api/routes";
import type { Accounts, Caller } from "./auth/accounts";
import type { Manual } from "./manual";

export { bearerIn } from "./auth/bearer-secrets";
export { isOwnOrigin } from "./http/origin";
export { errorReply, headersOfDownload, headersOfJson, parseWith, readJson } from "./http/json";

export interface Download {
  name: string;
  sizeBytes?: number;
  body: ReadableStream<Uint8Array>;
}

type Bytes<Name extends OperationName> = Operations[Name] extends { body: "bytes" }
  ? { bytes: AsyncIterable<Uint8Array> }
  : unknown;

export type UseCaseInput<Name extends OperationName> = InputOf<Name> & Bytes<Name>;
export type UseCaseReply<Name extends OperationName> = Operations[Name]["response"] extends "bytes"
  ? Download
  : ReplyOf<Name>;

/** A request of the API, before it is checked. */
export interface ApiRequest {
  params: unknown;
  query: URLSearchParams;
  /** If it has said. */
  sizeBytes: number | undefined;
  body: AsyncIterable<Uint8Array> | null;
}

export interface Portal {
  accounts: Accounts;
  allowsPlainPasswords: boolean;
  sessionSecret: string;
  /** The operation that a request is for, if there is one. */
  routeOf(method: string, path: string): Route | undefined;
  /** Authorises, parses, and calls the operation's use case. */
  call(name: OperationName, caller: Caller, request: ApiRequest): Promise<unknown>;
  /** A request of the tus protocol. */
  upload(request: Request, caller: User): Promise<Response>;
  manual(): Promise<Manual>;
  logError(error: unknown): void;
}

/** The server puts the socket's address here, over anything that the client sent. */
export const CLIENT_ADDRESS_HEADER = "x-gleaner-client-address";

const KEY = Symbol.for("gleaner.portal");
const holder = globalThis as { [KEY]?: Portal };

export function publishPortal(portal: Portal): void {
  holder[KEY] = portal;
}

export function portal(): Portal {
  const published = holder[KEY];
  if (!published) throw new Error("These pages run inside gleaner serve, not under next start.");
  return published;
}

export type { Caller, Session } from "./auth/accounts";
export type { OidcSettings } from "./auth/campus-settings";
