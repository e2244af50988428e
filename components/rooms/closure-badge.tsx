import type { ReactNode } from "react";
import { Badge } from "@/components/kit/layout";
import { useApi } from "@/lib/client/hooks";
import { dateText } from "@/lib/model";

export const hasBegun = ({ from }: { from: string }): boolean => Date.parse(from) <= Date.now();

/** Says that a room is closed or, unless it is brief, when it next will be. */
export function ClosureBadge({ room: name, isBrief }: { room: string; isBrief?: boolean }): ReactNode {
  const room = useApi("listRooms", {}).data?.rooms.find((each) => each.name === name);
  const [next] = room?.closures ?? [];
  if (!room || !next) return null;
  if (hasBegun(next)) return <Badge>Closed</Badge>;
  return !isBrief && <Badge>Closes {dateText(room.timeZone, Date.parse(next.from))}</Badge>;
}
