import { useQuery } from "@tanstack/react-query";
import { Info } from "lucide-react";
import type { ReactNode } from "react";
import { More } from "@/components/kit/layout";
import { api } from "@/lib/client/hooks";
import { inPlainWords } from "./plain-words";

/** What a queued job, or a batch or workflow, is waiting for. `quiet` is for one that is moving anyway. */
export function Why({ target, quiet }: { target: { batch: number } | { job: string }; quiet?: boolean }): ReactNode {
  const { data } = useQuery({
    queryKey: ["why", target],
    queryFn: () => ("job" in target ? api.call("explainJob", target) : api.call("explainBatch", target)),
    refetchInterval: quiet ? 10_000 : 3_000,
  });
  if (!data) return null;
  if (quiet) return <p className="text-muted">{inPlainWords(data.summary)}</p>;
  return <Explained summary={inPlainWords(data.summary)} details={data.details} />;
}

export function Explained({ summary, details }: { summary: string; details: string[] }): ReactNode {
  return (
    <div className="space-y-1 rounded-md border border-warn/40 bg-warn/5 px-3 py-2 wrap-anywhere">
      <p className="flex gap-2">
        <Info size={16} aria-hidden className="mt-0.5 shrink-0 text-warn" />
        {summary}
      </p>
      {details.length > 0 && (
        <div className="pl-6 text-xs">
          <More label="Details">
            <ul className="space-y-1 text-muted">
              {details.map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
          </More>
        </div>
      )}
    </div>
  );
}
