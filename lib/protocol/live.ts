// The WebSocket over which the portal keeps an open page up to date. Only the portal's own pages use it.

import type { Operation as PatchStep } from "fast-json-patch";
import type { OperationName } from "./api/operations";
import type { ErrorBody } from "./common";

export const LIVE_PATH = "/api/live";

/** The portal says something at least this often, since a link that has gone dead gives no error. */
export const LIVE_HEARTBEAT_MS = 5_000;
export const LIVE_MESSAGE_BYTES = 1024 * 1024;

/** A page numbers its subscriptions itself. To have a reply read afresh, it ends one and starts another. */
export interface FromPage {
  subscribe: { id: number; name: OperationName; request: object }[];
  unsubscribe: number[];
}

/** A subscription's whole reply, its refusal, or a JSON Patch from the reply that the page has. */
export type Update = { reply: unknown } | ErrorBody | { patch: PatchStep[] };

/** All that has changed for a page, to be drawn at once. A subscription may appear more than once. */
export type ToPage = [id: number, update: Update][];
