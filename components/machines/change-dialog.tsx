import { ArrowRightLeft, Ban, Hourglass, type LucideIcon, Play, ShieldOff, Sunrise } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/kit/button";
import { Loaded } from "@/components/kit/feedback";
import { SelectField, TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { useApi } from "@/lib/client/hooks";
import { MACHINE_ACTION_WORDS } from "@/lib/client/machine-words";
import { countOf, type MachineAction, someOf } from "@/lib/model";

export const ACTION_LOOKS: Record<MachineAction, { icon: LucideIcon; description: string }> = {
  drain: { icon: Hourglass, description: "A draining machine finishes the jobs that it has, and takes no more." },
  disable: { icon: Ban, description: "A disabled machine stops its jobs at once, and takes no more." },
  enable: { icon: Play, description: "An enabled machine takes jobs whenever its room's policy allows." },
  move: { icon: ArrowRightLeft, description: "A machine that is moved takes on the other room's policy at once." },
  wake: { icon: Sunrise, description: "A neighbour on the same subnet sends each machine a wake-up packet." },
  revoke: { icon: ShieldOff, description: "A revoked machine leaves the pool, and its agent can no longer connect." },
};

export interface Choices {
  reason?: string;
  room?: string;
}

/** They are kept as they were when the dialog opened, so that it changes what the admin has read of. */
interface Chosen {
  names: string[];
  etag?: string;
}

interface Props {
  action: MachineAction;
  chosen: Chosen;
  /** A machine's name, or such as "these machines". */
  what: string;
  /** Those to which they could be moved. */
  rooms: string[];
  onConfirm: (choices: Choices, chosen: Chosen) => Promise<unknown>;
}

/** A button that says what an action would do to some machines and their jobs, and does it once that is confirmed. */
export function ChangeDialog({ action, chosen, what, rooms, onConfirm }: Props): ReactNode {
  const { verb } = MACHINE_ACTION_WORDS[action];
  const { icon, description } = ACTION_LOOKS[action];
  const tone = action === "revoke" ? "danger" : undefined;
  return (
    <FormDialog
      trigger={
        <Button icon={icon} tone={tone}>
          {verb}
        </Button>
      }
      title={`${verb} ${what}`}
      description={description}
      action={verb}
      basis={chosen}
      onValues={({ reason, room }, opened) => onConfirm({ reason: reason?.trim() || undefined, room }, opened)}
    >
      <Fields action={action} names={chosen.names} rooms={rooms} />
    </FormDialog>
  );
}

function Fields(props: { action: MachineAction; names: string[]; rooms: string[] }): ReactNode {
  const { action, rooms } = props;
  const [names] = useState(props.names);
  const [room, setRoom] = useState(action === "move" ? rooms[0] : undefined);
  const preview = useApi("previewMachineChange", { action, filter: { names }, room });
  return (
    <>
      {action === "move" && (
        <SelectField label="Room" name="room" value={room} onChange={({ target }) => setRoom(target.value)}>
          {rooms.map((each) => (
            <option key={each} value={each}>
              {each}
            </option>
          ))}
        </SelectField>
      )}
      <div
        role="status"
        aria-label="What this will do"
        className="space-y-1.5 rounded-md bg-sunken px-3 py-2.5 wrap-anywhere"
      >
        <Loaded query={preview}>
          {({ machines, consequences }) => (
            <>
              {names.length > 1 && (
                <p>
                  <span className="font-medium">This changes {countOf(machines.length, "machine")}</span>
                  {machines.length > 0 && `: ${someOf(machines, 8)}`}.
                </p>
              )}
              {consequences.map((sentence) => (
                <p key={sentence}>{sentence}</p>
              ))}
              {names.length === 1 && consequences.length === 0 && <p>This changes {names[0]}.</p>}
            </>
          )}
        </Loaded>
      </div>
      {(action === "drain" || action === "disable") && (
        <TextField label="Reason" name="reason" maxLength={500} hint="It is shown beside the machine's name." />
      )}
    </>
  );
}
