import { CalendarClock, DatabaseBackup } from "lucide-react";
import type { ReactNode } from "react";
import { WEEKDAYS } from "@/lib/classad";
import { api, useAction } from "@/lib/client/hooks";
import { backupScheduleText, countOf, formatBytes, USUAL_BACKUP_SCHEDULE } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Notice, Problem } from "../kit/feedback";
import { CheckField, TextField } from "../kit/field";
import { FormDialog } from "../kit/form-dialog";
import { Card, Facts } from "../kit/layout";
import { type Column, Table } from "../kit/table";
import { Time } from "../kit/time";

type Backups = ReplyOf<"getBackups">;

const NONE = <span className="text-muted">None</span>;
const MONDAY_FIRST = [1, 2, 3, 4, 5, 6, 0];

const COLUMNS: Column<Backups["files"][number]>[] = [
  { heading: "Taken", cell: ({ takenAt }) => <Time at={takenAt} /> },
  { heading: "File", cell: ({ name }) => <span className="font-mono text-xs">{name}</span>, minor: true },
  { heading: "Size", cell: ({ sizeBytes }) => formatBytes(sizeBytes), numeric: true },
];

export function BackupsCard({ backups }: { backups: Backups }): ReactNode {
  const { schedule, timeZone, folder, isOnDataDisk, nextAt, latestAt, isRunning, fault, files } = backups;
  const start = useAction("startBackup");
  const aside = (
    <>
      <Button icon={DatabaseBackup} disabled={isRunning || start.isPending} onClick={() => start.mutate({})}>
        {isRunning ? "Backing up…" : "Back up now"}
      </Button>
      <ScheduleDialog backups={backups} />
    </>
  );
  return (
    <Card title="Backups" aside={aside} flush>
      <div className="space-y-4 p-4">
        <Facts
          facts={{
            Schedule: schedule ? `${backupScheduleText(schedule)} (${timeZone})` : NONE,
            Kept: schedule ? `The newest ${schedule.keep}` : "All",
            Next: nextAt ? <Time at={nextAt} /> : NONE,
            Latest: latestAt ? <Time at={latestAt} /> : NONE,
          }}
        />
        <p className="text-muted wrap-anywhere">
          They are saved on the portal's computer, in <code className="text-xs">{folder}</code>. To make a pool from
          one, run <code className="text-xs">gleaner restore FILE</code>. Keep a copy of the pool's secret.key too,
          which no backup holds.
        </p>
        {isOnDataDisk && (schedule !== null || files.length > 0) && (
          <Notice>
            That folder is on the same disk as the pool, so one failure could lose both. Start the portal with
            --backup-folder to name one on another disk.
          </Notice>
        )}
        <Problem
          error={start.error ?? (fault && !isRunning ? new Error(`The latest backup went wrong. ${fault}`) : null)}
        />
      </div>
      {files.length > 0 && <Table label="Backups" columns={COLUMNS} rows={files} keyOf={({ name }) => name} />}
    </Card>
  );
}

function save(values: Partial<Record<string, string>>): Promise<unknown> {
  const days = MONDAY_FIRST.filter((day) => values[`day${day}`]);
  const schedule = days.length > 0 ? { days, time: values.time ?? "", keep: Number(values.keep) } : null;
  return api.call("setBackupSchedule", { schedule });
}

function ScheduleDialog({ backups: { schedule, timeZone, files } }: { backups: Backups }): ReactNode {
  const { days, time, keep } = schedule ?? USUAL_BACKUP_SCHEDULE;
  return (
    <FormDialog
      trigger={<Button icon={CalendarClock}>Set schedule</Button>}
      title="Scheduled backups"
      description="The pool keeps running during a backup. With no day ticked, none is taken."
      action="Save"
      onValues={save}
    >
      <fieldset>
        <legend className="mb-1 font-medium">Days</legend>
        <div className="flex flex-wrap gap-x-4 gap-y-1">
          {MONDAY_FIRST.map((day) => (
            <CheckField
              key={day}
              label={WEEKDAYS[day]?.slice(0, 3) ?? ""}
              name={`day${day}`}
              defaultChecked={days.includes(day)}
            />
          ))}
        </div>
      </fieldset>
      <TextField
        label="Time"
        name="time"
        type="time"
        required
        defaultValue={time}
        hint={`On the portal's clock (${timeZone}).`}
      />
      <TextField
        label="Backups to keep"
        name="keep"
        type="number"
        min={1}
        max={1_000}
        required
        defaultValue={keep}
        hint={`After each new backup, the oldest beyond this number are deleted for good. The folder has ${countOf(files.length, "backup")} now.`}
      />
    </FormDialog>
  );
}
