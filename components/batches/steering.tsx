import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Ban, Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/lib/client/hooks";
import { type JobCounts, openJobsIn } from "@/lib/model";
import { Button } from "../kit/button";
import { Confirm } from "../kit/confirm";
import { Problem } from "../kit/feedback";

type Action = "hold" | "release" | "cancel";

/** Hold, release and cancel, for a batch or for one job. Only what would change something is offered. */
export function Steering({
  target,
  counts,
}: {
  target: { batch: number } | { job: string };
  counts: JobCounts;
}): ReactNode {
  const queries = useQueryClient();
  const steer = useMutation({
    mutationFn: (action: Action) =>
      "job" in target ? api.call(`${action}Job`, target) : api.call(`${action}Batch`, target),
    onSuccess: () => queries.invalidateQueries(),
  });
  const kind = "job" in target ? "job" : "batch";
  return (
    <>
      <Problem error={steer.error} />
      {counts.held > 0 && (
        <Button icon={Play} disabled={steer.isPending} onClick={() => steer.mutate("release")}>
          Release
        </Button>
      )}
      {openJobsIn(counts) > counts.held && (
        <Button icon={Pause} disabled={steer.isPending} onClick={() => steer.mutate("hold")}>
          Hold
        </Button>
      )}
      {openJobsIn(counts) > 0 && (
        <Confirm
          question={`Cancel this ${kind}?`}
          consequence="What is running is stopped, and nothing more will start. Results that have arrived are kept."
          action={`Cancel the ${kind}`}
          onConfirm={() => steer.mutate("cancel")}
        >
          <Button tone="danger" icon={Ban}>
            Cancel
          </Button>
        </Confirm>
      )}
    </>
  );
}
