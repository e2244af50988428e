import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, useApi } from "@/lib/client/hooks";
import { Button } from "../kit/button";
import { Copyable } from "../kit/copy";
import { Problem } from "../kit/feedback";
import { Form, TextField } from "../kit/field";
import { Card } from "../kit/layout";

export function AddMachine(): ReactNode {
  const rooms = useApi("listRooms", {}).data?.rooms ?? [];
  const enrol = useMutation({
    async mutationFn({ room = "", uses }: { room?: string; uses?: string }) {
      const { name } = await api.call("setRoom", { room: room.trim() });
      return api.call("createEnrolment", { room: name, uses: Number(uses) });
    },
  });
  return (
    <Card title="Add machines">
      <Form className="grid items-end gap-3 sm:grid-cols-[14rem_7rem_max-content]" onValues={enrol.mutate}>
        <TextField label="Room, new or existing" name="room" list="rooms" required />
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
      {enrol.data && (
        <Copyable
          label="Run this on each machine, within a week:"
          text={`gleaner-agent run --portal ${location.origin} --dir ~/gleaner-agent --enrol ${enrol.data.token}`}
        />
      )}
    </Card>
  );
}
