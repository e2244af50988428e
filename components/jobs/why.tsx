import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/lib/client/hooks";
import { Notice } from "../kit/feedback";

/** What a queued job, or a batch or workflow that is not moving, is waiting for. */
export function Why({ target }: { target: { batch: number } | { job: string } }): ReactNode {
  const { data } = useQuery({
    queryKey: ["why", target],
    queryFn: () => ("job" in target ? api.call("explainJob", target) : api.call("explainBatch", target)),
    refetchInterval: 3_000,
  });
  if (!data) return null;
  return (
    <Notice>
      {data.summary}
      {data.details.map((line) => (
        <span key={line} className="block text-xs text-muted">
          {line}
        </span>
      ))}
    </Notice>
  );
}
