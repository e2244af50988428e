// Why a machine that suits a job would or would not take it now.

import { type ClassAd, type Context, isTrue } from "@/lib/classad";
import { needsFrom } from "@/lib/matchmaker";
import { fits, REQUEST_NAMES } from "@/lib/model";
import { conditionOf, takesWork } from "../machines";
import type { Machine } from "../state";

export const SITUATIONS = {
  free: ["is free", "are free"],
  busy: ["is busy", "are busy"],
  owner: ["has its owner present", "have their owners present"],
  paused: ["is paused by its owner", "are paused by their owners"],
  closed: ["is in a room that is closed", "are in rooms that are closed"],
  policy: ["is closed to it by its room's policy", "are closed to it by their rooms' policies"],
  reserved: [
    "is reserved for a parallel job that starts before it would end",
    "are reserved for a parallel job that starts before it would end",
  ],
  poorGap: ["is free but a poor place for it now", "are free but poor places for it now"],
  asleep: ["is asleep", "are asleep"],
  resting: ["has just turned a job away", "have just turned a job away"],
  avoided: ["has been failing jobs", "have been failing jobs"],
  draining: ["is draining", "are draining"],
  disabled: ["is disabled", "are disabled"],
  offline: ["is offline", "are offline"],
} as const;
export type Situation = keyof typeof SITUATIONS;

export function situationOf(machine: Machine, job: ClassAd, context: Context): Situation {
  const { link, admin, free } = conditionOf(machine);
  const ad = machine.offer?.ad;
  if (admin !== "enabled") return admin;
  if (machine.record.setAside?.until) return "avoided";
  if (ad?.evaluate("RoomClosed", undefined, context)) return "closed";
  if (link !== "online") return link === "asleep" || link === "waking" ? "asleep" : "offline";
  if (machine.sensed.senses.isPaused) return "paused";
  if (!isTrue(ad?.evaluate("Requirements", job, context)))
    return ad?.evaluate("State", undefined, context) === "Owner" ? "owner" : "policy";
  const needs = needsFrom(REQUEST_NAMES.map((name) => job.evaluate(name, ad, context)));
  if (!needs || !fits(needs, free)) return "busy";
  return takesWork(machine) ? "free" : "resting";
}
