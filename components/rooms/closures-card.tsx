import { CalendarOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Notice, Problem } from "@/components/kit/feedback";
import { TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { Badge, Card } from "@/components/kit/layout";
import { setUrlState } from "@/components/kit/url-state";
import { api, useAction } from "@/lib/client/hooks";
import { capitalised, closureDates } from "@/lib/model";
import { hasBegun } from "./closure-badge";
import type { WholeRoom } from "./read-room";

type Closure = WholeRoom["closures"][number];

const datesOf = ({ from, to }: Closure, timeZone: string): string =>
  closureDates({ from: Date.parse(from), to: Date.parse(to) }, timeZone);

export function ClosuresCard({ room: { name, timeZone, closures } }: { room: WholeRoom }): ReactNode {
  const [notices, setNotices] = useState<string[]>([]);
  const reopen = useAction("reopenRoom");
  const close = async ({
    firstDay = "",
    from,
    lastDay = "",
    to,
    reason,
  }: Partial<Record<string, string>>): Promise<void> => {
    const times = { from: from ? `${firstDay}T${from}` : firstDay, to: to ? `${lastDay}T${to}` : lastDay };
    setNotices((await api.call("closeRoom", { room: name, ...times, reason })).notices);
    setUrlState({ week: firstDay });
  };
  const dialog = (
    <FormDialog
      trigger={<Button icon={CalendarOff}>Close the room</Button>}
      title={`Close ${name} to jobs`}
      description={`Jobs that would not finish in time go elsewhere, and any that are left when it closes go back to the queue. Its PCs are not woken. Times are in ${timeZone}.`}
      action="Close it"
      onValues={close}
    >
      <div className="grid grid-cols-2 gap-4">
        <TextField label="First day" name="firstDay" type="date" required />
        <TextField label="From" name="from" type="time" hint="Empty for the start of the day." />
        <TextField label="Last day" name="lastDay" type="date" required />
        <TextField label="Until" name="to" type="time" hint="Empty for the end of the day." />
      </div>
      <TextField
        label="Reason"
        name="reason"
        maxLength={200}
        placeholder="Exams"
        hint="Users see it when they ask why a job waits."
      />
    </FormDialog>
  );
  return (
    <Card title="Closures" aside={<span className="text-ink">{dialog}</span>}>
      {closures.length === 0 && (
        <p className="text-muted">None is planned. Close the room ahead of time for exams or repairs.</p>
      )}
      {closures.map((closure) => (
        <div key={closure.from} className="flex items-center gap-3">
          <p className="min-w-0 grow wrap-anywhere">
            <span className="font-medium">{closure.reason ?? "Closed"}</span> {hasBegun(closure) && <Badge>Now</Badge>}
            <span className="block text-muted">
              {capitalised(datesOf(closure, timeZone))}, in {timeZone}
            </span>
          </p>
          <Confirm
            question={hasBegun(closure) ? `Reopen ${name} now?` : "Cancel this closure?"}
            consequence={`${name} was to be closed ${datesOf(closure, timeZone)}. Jobs will run there in that time, as its policy allows.`}
            action={hasBegun(closure) ? "Reopen the room" : "Cancel the closure"}
            onConfirm={() => reopen.mutate({ room: name, on: closure.from }, { onSuccess: () => setNotices([]) })}
          >
            <Button>{hasBegun(closure) ? "Reopen" : "Cancel"}</Button>
          </Confirm>
        </div>
      ))}
      <Problem error={reopen.error} />
      {notices.map((notice) => (
        <Notice key={notice}>{notice}</Notice>
      ))}
    </Card>
  );
}
