import type { ReactNode } from "react";
import { Toolbar } from "@/components/kit/filters";
import { api } from "@/lib/client/hooks";
import { MACHINE_ACTION_WORDS } from "@/lib/client/machine-words";
import { countOf, MACHINE_ACTIONS } from "@/lib/model";
import { ChangeDialog } from "./change-dialog";

interface Props {
  /** All that meet the list's filter, also those that are not yet on show. */
  names: string[];
  rooms: string[];
  onDone: (message: string) => void;
}

export function BulkActions({ names, rooms, onDone }: Props): ReactNode {
  return (
    <Toolbar>
      <span className="mr-1 text-muted max-sm:w-full">
        {names.length === 1 ? "With this machine" : `With all ${countOf(names.length, "machine")} in this list`}
      </span>
      {MACHINE_ACTIONS.filter((action) => action !== "move" || rooms.length > 1).map((action) => (
        <fieldset key={action} disabled={names.length === 0} className="contents">
          <ChangeDialog
            action={action}
            chosen={{ names }}
            what="the machines in the list"
            rooms={rooms}
            onConfirm={async (choices, opened) => {
              const { machines } = await api.call("changeMachines", { action, ...choices, filter: opened });
              const goal = choices.room ? ` to ${choices.room}` : "";
              onDone(`${MACHINE_ACTION_WORDS[action].done} ${countOf(machines.length, "machine")}${goal}.`);
            }}
          />
        </fieldset>
      ))}
    </Toolbar>
  );
}
