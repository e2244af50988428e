import { uptime } from "node:os";

/** A longer gap between ticks means that the PC was asleep. */
export const LONGEST_TICK_MS = 10_000;

/** It runs on through sleep, as timers do not, and unlike the wall clock it is never set. */
export const msSinceBoot = (): number => uptime() * 1000;

/** Milliseconds that the PC has been awake. It must be read every few seconds, which the agent's tick does. */
export class AwakeClock {
  private last: number;
  private total = 0;

  constructor(private readonly source: () => number = () => performance.now()) {
    this.last = source();
  }

  now(): number {
    const step = this.source() - this.last;
    this.last += step;
    return (this.total += step > LONGEST_TICK_MS ? 0 : step);
  }
}
