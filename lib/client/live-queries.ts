// Joins the live link to React Query's cache, from which pages are drawn.

import { hashKey, notifyManager, type QueryClient } from "@tanstack/react-query";
import type { OperationName, ReplyOf, RequestOf } from "@/lib/protocol";
import { LIVE_MESSAGE_BYTES, LIVE_PATH } from "@/lib/protocol/live";
import { ApiError, Client } from ".";
import { LiveLink, type Outcome } from "./live-link";

export const api = new Client();

/** `polling` means that the portal answers requests, but that the link cannot be made, as behind some proxies. */
export type ConnectionState = "live" | "polling" | "lost";

/** A link that has gone dead gives no error. */
const PATIENCE_MS = 8_000;
/** One failure with a portal that answers is only a link that was cut, and is mended before anybody could read of it. */
const FAILURES_BEFORE_NOTICE = 3;
/** A larger request is asked over HTTP, and not kept up to date. */
const LONGEST_REQUEST = LIVE_MESSAGE_BYTES / 16;

/** Absent on the pages that need no sign-in. */
let link: LiveLink | undefined;

/** Reads a reply, which the portal then keeps up to date in the cache for as long as the page shows it. */
export async function readLive<Name extends OperationName>(
  name: Name,
  request: RequestOf<Name>,
  signal: AbortSignal,
): Promise<ReplyOf<Name>> {
  const key = hashKey([name, request]);
  const pushed = key.length > LONGEST_REQUEST ? undefined : await link?.read(key, name, request as object);
  const outcome = pushed ?? { reply: await api.call(name, request, { signal }) };
  // The link may have been made meanwhile, and what it has pushed must not be replaced by an older reply.
  const latest = link?.latest(key) ?? outcome;
  if ("error" in latest) throw latest.error;
  return latest.reply as ReplyOf<Name>;
}

interface Listeners {
  onState: (state: ConnectionState) => void;
  onSignedOut: () => void;
}

/** Keeps the link up while the tab is in view. Gives a way to stop. */
export function keepLive(queries: QueryClient, listeners: Listeners): () => void {
  const own = linkFor(queries, listeners);
  link = own;
  const stopWatching = queries.getQueryCache().subscribe(({ type, query }) => {
    if (type === "observerRemoved" && query.getObserversCount() === 0) own.unsubscribe(query.queryHash);
  });
  const followVisibility = (): void => (document.hidden ? own.stop() : own.start());
  document.addEventListener("visibilitychange", followVisibility);
  window.addEventListener("online", followVisibility);
  followVisibility();
  return () => {
    document.removeEventListener("visibilitychange", followVisibility);
    window.removeEventListener("online", followVisibility);
    stopWatching();
    own.stop();
    link = undefined;
  };
}

function linkFor(queries: QueryClient, { onState, onSignedOut }: Listeners): LiveLink {
  let failures = 0;
  return new LiveLink(() => new WebSocket(location.origin.replace(/^http/, "ws") + LIVE_PATH), {
    changed: (outcomes) => notifyManager.batch(() => outcomes.forEach((outcome, key) => store(queries, key, outcome))),
    connected() {
      failures = 0;
      onState("live");
    },
    async failed() {
      const error = await whyUnanswered();
      if (link?.isConnected) return;
      if (error?.code === "unauthenticated") return onSignedOut();
      if (error) return onState("lost");
      if (++failures < FAILURES_BEFORE_NOTICE) return;
      onState("polling");
      void queries.refetchQueries(
        { type: "active", predicate: ({ meta }) => meta?.isLive === true },
        { cancelRefetch: false },
      );
    },
  });
}

function store(queries: QueryClient, key: string, outcome: Outcome): void {
  const query = queries.getQueryCache().get(key);
  if ("reply" in outcome) query?.setData(outcome.reply, { manual: true });
  else if (!outcome.error.isPassing) query?.setState({ status: "error", error: outcome.error });
}

/** A browser does not say why a WebSocket has failed, so this asks over HTTP. */
async function whyUnanswered(): Promise<ApiError | undefined> {
  try {
    await api.call("getMe", {}, { signal: AbortSignal.timeout(PATIENCE_MS) });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error;
  }
}
