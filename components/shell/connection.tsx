import { useQueryClient } from "@tanstack/react-query";
import { Unplug } from "lucide-react";
import { type ReactNode, useLayoutEffect, useState } from "react";
import { type ConnectionState, keepLive } from "@/lib/client/live-queries";
import { goToSignIn, isSigningInAgain } from "../auth/to-sign-in";

const NOTICES: Record<ConnectionState, string | undefined> = {
  live: undefined,
  lost: "The connection to the portal is lost, so this page may be out of date. It will reconnect by itself. Jobs keep running.",
  polling:
    "Live updates are not getting through, perhaps because of a proxy. This page is refreshed every few seconds.",
};

/** Keeps the page's link to the portal, and says when it is down. */
export function Connection(): ReactNode {
  const queries = useQueryClient();
  const [state, setState] = useState<ConnectionState>("live");
  // A layout effect, so that the link is there before the page's first queries.
  useLayoutEffect(
    () => keepLive(queries, { onState: setState, onSignedOut: () => isSigningInAgain() || goToSignIn() }),
    [queries],
  );
  return (
    <div role="status" className="pointer-events-none fixed inset-x-0 bottom-4 z-30 flex justify-center px-4">
      {NOTICES[state] && (
        <p className="flex items-center gap-2 rounded-lg bg-ink px-4 py-2.5 text-page shadow-xl">
          <Unplug size={16} aria-hidden className="shrink-0" />
          {NOTICES[state]}
        </p>
      )}
    </div>
  );
}
