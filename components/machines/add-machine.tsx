import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, useApi } from "@/lib/client/hooks";
import { installLines } from "@/lib/client/install-lines";
import { POLICY_PRESETS, type PolicyPreset } from "@/lib/model";
import { Button } from "../kit/button";
import { Copyable } from "../kit/copy";
import { Problem } from "../kit/feedback";
import { Form, SelectField, TextField } from "../kit/field";
import { Card } from "../kit/layout";

export function AddMachine(): ReactNode {
  const rooms = useApi("listRooms", {}).data?.rooms ?? [];
  const enrol = useMutation({
    async mutationFn({ room = "", uses, policy }: { room?: string; uses?: string; policy?: string }) {
      const isNew = !rooms.some((each) => each.name === room.trim());
      const { name } = await api.call("setRoom", {
        room: room.trim(),
        preset: isNew ? (policy as PolicyPreset) : undefined,
      });
      return api.call("createEnrolment", { room: name, uses: Number(uses) });
    },
  });
  return (
    <Card title="Add machines">
      <Form className="grid items-end gap-3 sm:grid-cols-[14rem_12rem_7rem_max-content]" onValues={enrol.mutate}>
        <TextField label="Room, new or existing" name="room" list="rooms" required />
        <SelectField label="Policy, for a new room" name="policy" defaultValue="classroom">
          {POLICY_PRESETS.map((preset) => (
            <option key={preset}>{preset}</option>
          ))}
        </SelectField>
        <TextField label="How many" name="uses" type="number" min={1} defaultValue={1} required />
        <Button type="submit" disabled={enrol.isPending}>
          Make a token
        </Button>
      </Form>
      <datalist id="rooms">
        {rooms.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Problem error={enrol.error} />
      {enrol.data && <InstallLines token={enrol.data.token} />}
    </Card>
  );
}

function InstallLines({ token }: { token: string }): ReactNode {
  const { linux, windows } = installLines(location.origin, token);
  return (
    <>
      <p className="text-muted">The token works for a week. Each machine needs Node 20.19 or later.</p>
      <Copyable label="Windows, in an administrator's command prompt:" text={windows} />
      <Copyable label="Linux, as root:" text={linux} />
      <Copyable
        label="Or try it in a terminal, without installing:"
        text={`gleaner-agent run --portal ${location.origin} --dir ~/gleaner-agent --enrol ${token}`}
      />
    </>
  );
}
