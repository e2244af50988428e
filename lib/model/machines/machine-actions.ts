import { type AdminState, MACHINE_STATUSES, type MachineStatus } from "../jobs/states";

/** What an admin can do to many machines at once. */
export const MACHINE_ACTIONS = ["drain", "disable", "enable", "move", "wake", "revoke"] as const;
export type MachineAction = (typeof MACHINE_ACTIONS)[number];

/** What lists, grids and filters call a machine. That an admin has taken it out of use comes before all else. */
export const SHOWN_STATUSES = [...MACHINE_STATUSES, "draining", "disabled"] as const;
export type ShownStatus = (typeof SHOWN_STATUSES)[number];

export const shownStatusOf = ({ status, admin }: { status: MachineStatus; admin?: AdminState }): ShownStatus =>
  admin === "draining" || admin === "disabled" ? admin : status;

/** A machine must meet all that is given. */
export interface MachineFilter {
  room?: string;
  status?: ShownStatus;
  /** A part of its name, in any case. */
  search?: string;
}

export const meetsFilter = (
  { name, room, status }: { name: string; room: string; status: ShownStatus },
  filter: MachineFilter,
): boolean =>
  (filter.room ?? room) === room &&
  (filter.status ?? status) === status &&
  name.toLowerCase().includes(filter.search?.toLowerCase() ?? "");
