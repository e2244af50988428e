import type { UseQueryResult } from "@tanstack/react-query";
import { CalendarClock } from "lucide-react";
import type { ReactNode } from "react";
import { describeFinish } from "@/lib/client/finish-words";
import { useApi } from "@/lib/client/hooks";
import type { Batch, ReplyOf } from "@/lib/protocol";

export function FinishTime({
  query: { data, dataUpdatedAt },
}: {
  query: UseQueryResult<ReplyOf<"getFinishTime">>;
}): ReactNode {
  if (!data?.range) return null;
  const { headline, detail } = describeFinish(data, dataUpdatedAt);
  return (
    <p className="flex gap-2">
      <CalendarClock size={15} aria-hidden className="mt-0.5 shrink-0 text-muted" />
      <span>
        {headline} <span className="text-muted">{detail}</span>
      </span>
    </p>
  );
}

export function FinishTimeOfBatch({ batch: { id, counts } }: { batch: Batch }): ReactNode {
  // The first few results say much, and the later ones little.
  const revision = Math.floor(Math.log2(counts.succeeded + 1));
  return <FinishTime query={useApi("getFinishTime", { batch: id }, { revision })} />;
}
