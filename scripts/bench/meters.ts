import { readFileSync } from "node:fs";

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const secondsOf = async (work: () => Promise<unknown>): Promise<number> => (await millisecondsOf(work)) / 1000;

export const percentile = (values: number[], percent: number): number =>
  values.toSorted((one, other) => one - other)[Math.ceil((values.length * percent) / 100) - 1] ?? NaN;

const statusMiB = (pid: number, field: string): number =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;

export const residentMiB = (pid: number): number => statusMiB(pid, "VmRSS");

/** Since it started. */
export const peakMiB = (pid: number): number => statusMiB(pid, "VmHWM");

/** Of all its threads. Linux counts in hundredths of a second. */
export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

export const ms = (milliseconds: number): string => `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/** Gives a reader of the share of the cores' time, from now on, that a hypervisor has given to other machines. */
export function meterStolenTime(): () => number {
  const read = (): { stolen: number; all: number } => {
    const ticks = (/^cpu +(.*)/.exec(readFileSync("/proc/stat", "utf8"))?.[1] ?? "").split(" ", 8).map(Number);
    return { stolen: ticks[7] ?? 0, all: ticks.reduce((sum, each) => sum + each, 0) };
  };
  const start = read();
  return () => {
    const { stolen, all } = read();
    return (stolen - start.stolen) / (all - start.all);
  };
}
