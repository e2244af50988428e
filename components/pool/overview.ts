import type { UseQueryResult } from "@tanstack/react-query";
import { useApi } from "@/lib/client/hooks";
import { type ShownStatus, shownStatusOf } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

export type Overview = ReplyOf<"getOverview">;
export type RoomSummary = Overview["rooms"][number];
export type MachineSummary = RoomSummary["machines"][number];

export const useOverview = (): UseQueryResult<Overview> => useApi("getOverview", {});

export const machinePage = (name: string): string => `/machines/${encodeURIComponent(name)}`;
export const roomPage = (name: string): string => `/rooms/${encodeURIComponent(name)}`;

export const totalOf = (machines: MachineSummary[], key: "cores" | "coresInUse"): number =>
  machines.reduce((sum, machine) => sum + machine[key], 0);
export const countWith = (machines: MachineSummary[], status: ShownStatus): number =>
  machines.filter((machine) => shownStatusOf(machine) === status).length;
