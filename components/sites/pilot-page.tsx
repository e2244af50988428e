"use client";

import { Ban } from "lucide-react";
import type { ReactNode } from "react";
import { Button, TextLink } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Loaded, Problem } from "@/components/kit/feedback";
import { Card, Code, Facts, PageHeader } from "@/components/kit/layout";
import { Time } from "@/components/kit/time";
import { useAction, useApi } from "@/lib/client/hooks";
import { describePilotShape, formatDuration, formatShare } from "@/lib/client/site-words";
import { formatCount } from "@/lib/model";
import { PilotState } from "./pilot-list";

export function PilotPage({ id }: { id: number }): ReactNode {
  const query = useApi("getPilot", { pilot: id });
  const cancel = useAction("cancelPilot");
  return (
    <Loaded query={query}>
      {(pilot) => (
        <>
          <PageHeader
            title={`Pilot ${id}`}
            detail={
              <>
                At <TextLink href={`/sites/${pilot.site}`}>{pilot.site}</TextLink>, for{" "}
                {pilot.isForGangs ? "parallel" : "serial"} jobs{pilot.user && ` of ${pilot.user}`}
              </>
            }
          >
            {pilot.endedAt === null && (
              <Confirm
                question={`Cancel pilot ${id}?`}
                consequence="Its jobs start again elsewhere. While work waits, another pilot is sent."
                action="Cancel the pilot"
                onConfirm={() => cancel.mutate({ pilot: id })}
              >
                <Button tone="danger" icon={Ban}>
                  Cancel
                </Button>
              </Confirm>
            )}
          </PageHeader>
          <Problem error={cancel.error} />
          <Card>
            <Facts
              facts={{
                State: <PilotState pilot={pilot} />,
                Shape: describePilotShape(pilot.shape),
                "Scheduler's id": pilot.schedulerId ?? "–",
                "Scheduler's name": pilot.tag,
                Sent: <Time at={pilot.recordedAt} />,
                "Queue time": formatDuration(pilot.queueSeconds),
                Jobs: formatCount(pilot.jobs),
                "Useful share": formatShare(pilot.usefulShare),
              }}
            />
            {pilot.note && <Code>{pilot.note}</Code>}
          </Card>
          {pilot.script && (
            <Card title="What was submitted" aside="Without its token">
              <Code>{pilot.script}</Code>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
