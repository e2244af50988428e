/** An input may be stamped a little after the tick that was read with it. */
const MOST_AHEAD_MS = 60_000;

/** Turns Windows's tick of the latest input, which wraps every 49.7 days and may step backwards, into a time. */
export class InputTicks {
  private latest: { tick: number; at: number } | undefined;

  /** `now` is in milliseconds, on any steady clock, and so is the result. */
  inputAt(inputTick: number, nowTick: number, now: number): number {
    if (!this.latest) {
      const idleMs = (nowTick - inputTick) >>> 0;
      this.latest = { tick: inputTick, at: now - (idleMs > 2 ** 32 - MOST_AHEAD_MS ? 0 : idleMs) };
    } else if (inputTick !== this.latest.tick) this.latest = { tick: inputTick, at: now };
    return this.latest.at;
  }
}
