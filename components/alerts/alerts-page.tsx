"use client";

import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";
import type { ReplyOf } from "@/lib/protocol";
import { Empty, Loaded } from "../kit/feedback";
import { Card, PageHeader } from "../kit/layout";
import { Time } from "../kit/time";
import { BackupsCard } from "./backups-card";
import { LimitsCard } from "./limits-card";
import { RecipientsCard } from "./recipients-card";

export function AlertsPage(): ReactNode {
  const query = useApi("getAlerts", {});
  const backups = useApi("getBackups", {});
  return (
    <>
      <PageHeader
        title="Alerts"
        detail="The portal watches for trouble, tells you once of each cause, and takes backups."
      />
      <Loaded query={query}>
        {(alerts) => (
          <>
            <Troubles troubles={alerts.troubles} />
            <RecipientsCard alerts={alerts} />
            <LimitsCard alerts={alerts} />
          </>
        )}
      </Loaded>
      <Loaded query={backups}>{(reply) => <BackupsCard backups={reply} />}</Loaded>
    </>
  );
}

function Troubles({ troubles }: Pick<ReplyOf<"getAlerts">, "troubles">): ReactNode {
  return (
    <Card title="Present troubles" flush>
      {troubles.length === 0 ? (
        <Empty icon={CircleCheck} title="Nothing is wrong" />
      ) : (
        <ul className="divide-y divide-line">
          {troubles.map(({ id, cause, action, since, toldTo }) => (
            <li key={id} className="space-y-0.5 px-4 py-3 wrap-anywhere">
              <p className="font-medium">{cause}</p>
              <p>{action}</p>
              <p className="text-xs text-muted">
                Noticed <Time at={since} />.{" "}
                {toldTo.length > 0 ? `Sent to ${toldTo.join(", ")}.` : "Nobody has been told."}
              </p>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
