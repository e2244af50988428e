import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Problem } from "@/components/kit/feedback";
import { Form, TextField } from "@/components/kit/field";
import { Card } from "@/components/kit/layout";
import { type Column, Table } from "@/components/kit/table";
import { Time } from "@/components/kit/time";
import { useAction, useApi } from "@/lib/client/hooks";
import { countOf, formatCount } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { InstallLines } from "./install-lines";

type Enrolment = ReplyOf<"listEnrolments">["enrolments"][number];

export function EnrolmentCard({ room }: { room: string }): ReactNode {
  const tokens = useApi("listEnrolments", {}).data?.enrolments.filter((each) => each.room === room) ?? [];
  const enrol = useAction("createEnrolment");
  const end = useAction("endEnrolment");
  const columns: Column<Enrolment>[] = [
    { heading: "Token by", cell: ({ createdBy }) => createdBy },
    { heading: "Uses left", cell: ({ usesLeft }) => formatCount(usesLeft), numeric: true },
    { heading: "Brings back", cell: ({ machines }) => countOf(machines, "PC"), numeric: true },
    { heading: "Expires", cell: ({ expiresAt }) => <Time at={expiresAt} />, numeric: true },
    {
      heading: "Actions",
      cell: ({ id, machines }) => (
        <Confirm
          question="End this token?"
          consequence={`It will add no more machines.${machines > 0 ? ` ${countOf(machines, "PC")} will no longer come back with it after a wipe, so a disk image that has it must be given a new one.` : ""}`}
          action="End the token"
          onConfirm={() => end.mutate({ enrolment: id })}
        >
          <Button tone="quiet">End</Button>
        </Confirm>
      ),
      actions: true,
    },
  ];
  return (
    <Card title="Add machines">
      <Form
        className="grid grid-cols-2 items-end gap-3 sm:grid-cols-[9rem_9rem_max-content]"
        onValues={({ uses, days }) => enrol.mutate({ room, uses: Number(uses), validHours: 24 * Number(days) })}
      >
        <TextField label="How many" name="uses" type="number" min={1} max={100_000} defaultValue={1} required />
        <TextField label="Within days" name="days" type="number" min={1} max={366} defaultValue={7} required />
        <Button type="submit" disabled={enrol.isPending}>
          Make a token
        </Button>
      </Form>
      <Problem error={enrol.error ?? end.error} />
      <InstallLines token={enrol.data?.token} />
      {tokens.length > 0 && (
        <div className="rounded-md border border-line">
          <Table label="Enrolment tokens" columns={columns} rows={tokens} keyOf={({ id }) => id} />
        </div>
      )}
    </Card>
  );
}
