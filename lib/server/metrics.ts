import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import { LINK_STATES, OPEN_STATES } from "@/lib/model";
import type { CommitLoop } from "./commit-loop";

/** Totals only: /metrics needs no credentials, so it names no user, batch or machine. */
export function metricsOf(loop: CommitLoop): Registry {
  const registry = new Registry();
  const registers = [registry];
  const { batches, machines } = loop.pool;
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: "gleaner_jobs",
    help: "Open jobs",
    labelNames: ["state"],
    registers,
    collect() {
      for (const state of OPEN_STATES)
        this.set(
          { state },
          [...batches.values()].reduce((sum, { record }) => sum + record.counts[state], 0),
        );
    },
  });
  new Gauge({
    name: "gleaner_machines",
    help: "Machines",
    labelNames: ["link"],
    registers,
    collect() {
      for (const link of LINK_STATES)
        this.set({ link }, [...machines.values()].filter((machine) => machine.link.state === link).length);
    },
  });
  const ended = new Counter({
    name: "gleaner_attempts_ended_total",
    help: "Attempts that have ended",
    labelNames: ["state"],
    registers,
  });
  const commits = new Histogram({ name: "gleaner_commit_seconds", help: "Time that a commit takes", registers });
  loop.on("committed", ({ attempts }, seconds) => {
    commits.observe(seconds);
    for (const { state, endedAt } of attempts) if (endedAt !== null) ended.inc({ state });
  });
  return registry;
}
