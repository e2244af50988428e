import { useQueryClient } from "@tanstack/react-query";
import { Play, Sunrise } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Button, LinkButton } from "@/components/kit/button";
import { Problem } from "@/components/kit/feedback";
import { api, useAction, useApi, useChange } from "@/lib/client/hooks";
import { MACHINE_ACTION_WORDS } from "@/lib/client/machine-words";
import type { RequestOf } from "@/lib/protocol";
import { ChangeDialog } from "./change-dialog";
import type { WholeMachine } from "./machine-page";

export function MachineActions({
  machine: { name, admin, link, room, isSetAside, pilotId, etag },
}: {
  machine: WholeMachine;
}): ReactNode {
  const router = useRouter();
  const rooms = useApi("listRooms", {}).data?.rooms.flatMap((each) => (each.name === room ? [] : each.name)) ?? [];
  const queries = useQueryClient();
  // It ends once the page has the new etag, or the admin's next click would be taken for one on an old page.
  const setMachine = async (change: Omit<RequestOf<"setMachine">, "machine">): Promise<void> => {
    await api.call("setMachine", { machine: name, ...change });
    await queries.invalidateQueries({ queryKey: ["getMachine"] });
  };
  const enable = useChange(setMachine);
  const wake = useAction("wakeMachine");
  // It comes and goes with its pilot.
  if (pilotId !== null) return <LinkButton href={`/pilots/${pilotId}`}>Its pilot</LinkButton>;
  const shared = { chosen: { names: [name], etag }, what: name, rooms };
  const dialog = (action: "drain" | "disable" | "move"): ReactNode => (
    <ChangeDialog
      {...shared}
      action={action}
      onConfirm={(choices, opened) =>
        setMachine({ ...choices, admin: MACHINE_ACTION_WORDS[action].admin, etag: opened.etag })
      }
    />
  );
  return (
    <>
      <Problem error={enable.error ?? wake.error} />
      {(link === "asleep" || link === "offline") && (
        <Button icon={Sunrise} onClick={() => wake.mutate({ machine: name })}>
          Wake
        </Button>
      )}
      {(admin !== "enabled" || isSetAside) && (
        <Button icon={Play} onClick={() => enable.mutate({ admin: "enabled", etag })}>
          Enable
        </Button>
      )}
      {admin === "enabled" && dialog("drain")}
      {admin !== "disabled" && dialog("disable")}
      {rooms.length > 0 && dialog("move")}
      <ChangeDialog
        {...shared}
        action="revoke"
        onConfirm={() => api.call("revokeMachine", { machine: name }).then(() => router.push("/machines"))}
      />
    </>
  );
}
