import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/lib/client/hooks";
import { countOf } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { Button } from "../kit/button";
import { TextField } from "../kit/field";
import { FormDialog } from "../kit/form-dialog";
import { Card, Facts } from "../kit/layout";

type Alerts = ReplyOf<"getAlerts">;

const LIMIT = { type: "number", step: "any", placeholder: "Never tell" };

const limitIn = (text: string | undefined): number | null => (text ? Number(text) : null);

const shown = (limit: number | null, say: (limit: number) => string): ReactNode =>
  limit === null ? <span className="text-muted">Not watched</span> : say(limit);

const save = (values: Partial<Record<string, string>>, { etag }: Alerts): Promise<unknown> =>
  api.call("setAlerts", {
    etag,
    darkMinutes: limitIn(values.darkMinutes),
    // A room's name may have spaces.
    ignoredRooms: (values.ignoredRooms ?? "").split(/[,;]/).flatMap((name) => name.trim() || []),
    diskPercent: limitIn(values.diskPercent),
    backupDays: limitIn(values.backupDays),
    certificateDays: limitIn(values.certificateDays),
  });

export function LimitsCard({ alerts }: { alerts: Alerts }): ReactNode {
  const { darkMinutes, ignoredRooms, diskPercent, backupDays, certificateDays } = alerts.limits;
  const dialog = (
    <FormDialog
      trigger={<Button icon={Pencil}>Set limits</Button>}
      title="What counts as trouble"
      description="Leave a limit empty to turn its check off. A backup that fails is always trouble."
      action="Save"
      basis={alerts}
      onValues={save}
    >
      <TextField
        {...LIMIT}
        label="Minutes that a room may be dark"
        name="darkMinutes"
        min={0}
        max={525_600}
        defaultValue={darkMinutes ?? ""}
        hint="A room is dark when none of its PCs is connected or asleep, within its opening hours."
      />
      <TextField
        label="Rooms to leave out"
        name="ignoredRooms"
        defaultValue={ignoredRooms.join(", ")}
        hint="List the rooms whose PCs are often all switched off, separated by commas."
      />
      <TextField
        {...LIMIT}
        label="Percent that a disk may be full"
        name="diskPercent"
        min={1}
        max={100}
        defaultValue={diskPercent ?? ""}
      />
      <TextField
        {...LIMIT}
        label="Days without a backup"
        name="backupDays"
        min={0.01}
        max={3_660}
        defaultValue={backupDays ?? ""}
      />
      <TextField
        {...LIMIT}
        label="Days before a certificate ends"
        name="certificateDays"
        min={0.01}
        max={3_660}
        defaultValue={certificateDays ?? ""}
      />
    </FormDialog>
  );
  return (
    <Card title="What counts as trouble" aside={dialog}>
      <Facts
        facts={{
          "A dark room": shown(darkMinutes, (minutes) => `After ${countOf(minutes, "minute")}`),
          "A disk filling": shown(diskPercent, (percent) => `From ${percent}% full`),
          "No backup": shown(backupDays, (days) => `After ${countOf(days, "day")}`),
          "A certificate ending": shown(certificateDays, (days) => `${countOf(days, "day")} before`),
        }}
      />
      {ignoredRooms.length > 0 && <p className="text-muted">These rooms are left out: {ignoredRooms.join(", ")}.</p>}
    </Card>
  );
}
