import Link from "next/link";
import { useRouter } from "next/navigation";
import { memo, type MouseEvent, type ReactNode } from "react";
import { Chip } from "@/components/kit/filters";
import { Badge, Card } from "@/components/kit/layout";
import { MACHINE_LOOKS } from "@/components/kit/state";
import { setUrlState, useUrlState } from "@/components/kit/url-state";
import { ClosureBadge } from "@/components/rooms/closure-badge";
import { useIsAdmin } from "@/components/shell/signed-in";
import { formatCount, SHOWN_STATUSES, type ShownStatus, shownStatusOf } from "@/lib/model";
import { countWith, machinePage, type RoomSummary, totalOf } from "./overview";

export function RoomGrid({ rooms }: { rooms: RoomSummary[] }): ReactNode {
  const chosen = useUrlState("status", SHOWN_STATUSES);
  const machines = rooms.flatMap((room) => room.machines);
  const isAdmin = useIsAdmin();
  // The last two are an admin's doing, and most pools have none.
  const statuses = SHOWN_STATUSES.filter(
    (status) =>
      (status !== "draining" && status !== "disabled") || status === chosen || countWith(machines, status) > 0,
  );
  const legend = (
    <div role="group" aria-label="Pick out" className="flex flex-wrap gap-1.5 text-xs text-ink">
      {statuses.map((status) => (
        <Chip
          key={status}
          aria-pressed={status === chosen}
          onClick={() => setUrlState({ status: status === chosen ? undefined : status })}
        >
          <span className={`size-3 ${MACHINE_LOOKS[status].cell}`} />
          {MACHINE_LOOKS[status].label} <span className="text-muted">{formatCount(countWith(machines, status))}</span>
        </Chip>
      ))}
    </div>
  );
  return (
    <Card title="Rooms" aside={legend}>
      <div className="grid grid-cols-[repeat(auto-fill,minmax(14.5rem,1fr))] gap-x-7 gap-y-5">
        {rooms.map((room) => (
          <Room key={room.name} room={room} chosen={chosen} isAdmin={isAdmin} />
        ))}
      </div>
    </Card>
  );
}

/** React Query keeps a room's object while nothing in it changes, so most rooms are not drawn again. */
const Room = memo(function Room({
  room: { name, isSimulated, machines },
  chosen,
  isAdmin,
}: {
  room: RoomSummary;
  chosen?: ShownStatus;
  isAdmin: boolean;
}): ReactNode {
  const router = useRouter();
  // One handler in place of thousands of links that each watch the viewport.
  const open = (event: MouseEvent): void => {
    const href = (event.target as Element).getAttribute("href");
    if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    router.push(href);
  };
  return (
    <div role="group" aria-label={name} className="min-w-0">
      <div className="mb-2 flex items-center gap-2">
        <h3 className="truncate font-medium">
          {isAdmin ? (
            <Link href={`/machines?room=${encodeURIComponent(name)}`} prefetch={false} className="hover:underline">
              {name}
            </Link>
          ) : (
            name
          )}
        </h3>
        {isSimulated && <Badge>Simulated</Badge>}
        <ClosureBadge room={name} isBrief />
        <span className="ml-auto text-xs whitespace-nowrap text-muted" title="Cores working">
          {totalOf(machines, "coresInUse")} / {totalOf(machines, "cores")}
        </span>
      </div>
      <div className="flex flex-wrap gap-1" onClick={open}>
        {machines.map(({ name: machine, ...state }) => {
          const status = shownStatusOf(state);
          const label = `${machine}: ${MACHINE_LOOKS[status].label.toLowerCase()}`;
          // The keyboard reaches a machine through its room's list, and not through every square.
          const role = isAdmin ? { href: machinePage(machine), tabIndex: -1 } : { role: "img" };
          return (
            <a
              key={machine}
              {...role}
              title={label}
              aria-label={label}
              className={`size-4 ${MACHINE_LOOKS[status].cell} ${chosen && chosen !== status ? "opacity-15" : ""}`}
            />
          );
        })}
      </div>
    </div>
  );
});
