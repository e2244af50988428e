// A room's policy in plain sentences, for those who do not read ClassAd expressions.

import { WEEKDAYS } from "@/lib/classad";
import { countOf } from "../limits";
import { listOf } from "../text/sentences";
import { timeOfDay } from "../time/clock";
import { periodsText } from "../time/periods";
import { type Policy, type PolicyOptions, policyOptions, presetUses } from "./policy";

export function describePolicy(policy: Policy): string[] {
  const options = policyOptions(policy);
  return [
    ...(policy.start === undefined
      ? [whenJobsStart(policy, options), ...limitsOnJobs(options)]
      : ["The room's own START expression says when a job starts."]),
    whenOwnerReturns(policy, options),
    ...(presetUses(policy.preset, "hoursFrom") ? [`Office hours are ${officeHours(options)}.`] : []),
    whenPcsSleep(policy, options),
  ];
}

function whenJobsStart({ preset }: Policy, { idleMinutes, whileSignedIn, onBattery }: PolicyOptions): string {
  const idle = `once its PC has been idle for ${countOf(idleMinutes, "minute")}`;
  const when = {
    dedicated: "at any time",
    background: "at any time",
    office: idle,
    night: `outside office hours, ${idle}`,
    classroom: `${idle}, or outside office hours as soon as the PC is left alone`,
  }[preset];
  const bars = [...(whileSignedIn ? [] : ["somebody is signed in"]), ...(onBattery ? [] : ["the PC is on battery"])];
  return `A job starts ${when}${bars.length > 0 ? `, unless ${bars.join(" or ")}` : ""}.`;
}

function limitsOnJobs({ maxCores, users, groups }: PolicyOptions): string[] {
  const people = [...users, ...groups.map((group) => `the group ${group}`)];
  return [
    ...(maxCores === null ? [] : [`Jobs may use ${countOf(maxCores, "core")} of each PC.`]),
    ...(people.length > 0 ? [`The room takes only the jobs of ${listOf(people)}.`] : []),
  ];
}

function whenOwnerReturns({ preset, suspend, preempt }: Policy, options: PolicyOptions): string {
  if ((suspend ?? preempt) !== undefined) return "The room's own expressions say when a job must make way.";
  const minds = presetUses(preset, "idleMinutes");
  if (!minds && options.whileSignedIn) return "A job goes on while somebody uses its PC.";
  const when = minds ? `the owner returns${preset === "night" ? " or office hours begin" : ""}` : "somebody signs in";
  const what = {
    checkpoint: "is evicted, with time to save its state",
    suspend: `is suspended, and is evicted after ${countOf(options.suspendMinutes, "minute")}`,
    kill: "is stopped at once",
  }[options.interruption];
  const frozen =
    options.freezeHours > 0
      ? ` A job that cannot be saved may instead stay frozen for ${countOf(options.freezeHours, "hour")}.`
      : "";
  return `When ${when}, a job ${what}.${frozen}`;
}

function officeHours({ schedule, hoursFrom, hoursTo, days }: PolicyOptions): string {
  if (schedule) return periodsText(schedule) || "on no day";
  const names = days.flatMap((day) => WEEKDAYS[day]?.slice(0, 3) ?? []);
  return `${timeOfDay(hoursFrom)}-${timeOfDay(hoursTo)} on ${listOf(names) || "no day"}`;
}

function whenPcsSleep({ hibernate }: Policy, { sleep, sleepMinutes }: PolicyOptions): string {
  if (hibernate !== undefined) return "The room's own HIBERNATE expression says when a PC sleeps.";
  if (sleep === "off") return "Gleaner does not put the PCs to sleep.";
  return `An idle PC ${sleep === "suspend" ? "sleeps" : "hibernates"} after ${countOf(sleepMinutes, "minute")}.`;
}
