import { useQuery } from "@tanstack/react-query";
import { Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/lib/client/hooks";

const EVERY_MS = 3_000;
/** A link that has gone dead gives no error. */
const PATIENCE_MS = 10_000;

export function ConnectionNotice(): ReactNode {
  const { error } = useQuery({
    queryKey: ["heartbeat"],
    queryFn: () => api.call("getMe", {}, { signal: AbortSignal.timeout(PATIENCE_MS) }),
    refetchInterval: EVERY_MS,
    retry: 1,
  });
  return (
    <div role="status" className="pointer-events-none fixed inset-x-0 bottom-4 z-30 flex justify-center px-4">
      {error && (
        <p className="flex items-center gap-2 rounded-lg bg-ink px-4 py-2.5 text-page shadow-xl">
          <Unplug size={16} aria-hidden className="shrink-0" />
          The connection to the portal is lost, so this page may be out of date. Jobs keep running.
        </p>
      )}
    </div>
  );
}
