import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RandomChoices } from "@/lib/sim/random-choices";
import type { FaultyProxy } from "./faulty-proxy";
import type { Computer, Testbed } from "./testbed";
import type { Service } from "./service";

export interface Fault {
  what: string;
  /** Settles when it is over. A skewed clock and a damaged file stay as they are. */
  strike(): Promise<void> | void;
}

export interface FaultContext {
  testbed: Testbed;
  choices: RandomChoices;
  /** Whether the run is long enough for a stall that both ends give up on. */
  hasTime: boolean;
}

/** Beyond the three missed pings after which a link counts as dead. */
const LONG_STALL_MS = 42_000;
const HOUR_MS = 3_600_000;

const outageMs = (choices: RandomChoices): number => choices.between(500, 3_000);

/** Each draws all that it needs from the dice at once, so that a seed gives the same faults whatever the timing. */
export const FAULTS = {
  "kill the portal": ({ testbed, choices }) => kill(testbed.portal.service, choices.between(0, 1_000)),
  "kill PostgreSQL": ({ testbed, choices }) =>
    testbed.postgres && kill(testbed.postgres, choices.between(0, 1_000), true),
  "kill an agent": ({ testbed, choices }) => kill(choices.pick(testbed.pcs).service, outageMs(choices)),
  "cut an agent's link": ({ testbed, choices }) => cut(choices.pick(testbed.pcs), outageMs(choices)),
  "cut the user's link": ({ testbed, choices }) => cut(testbed.user, outageMs(choices)),
  "stall a link": ({ testbed, choices, hasTime }) => {
    const { faultyProxy } = choices.pick<{ faultyProxy: FaultyProxy }>([testbed.user, ...testbed.pcs] as const);
    const ms = hasTime && choices.chance(0.2) ? LONG_STALL_MS : outageMs(choices);
    return { what: `stall the link of ${faultyProxy.name} for ${ms} ms`, strike: () => faultyProxy.stall(ms) };
  },
  "skew the portal's clock": ({ testbed, choices }) => skew(testbed.portal, choices),
  "skew an agent's clock": ({ testbed, choices }) => skew(choices.pick(testbed.pcs), choices),
  "fill the portal's disk": ({ testbed, choices }) => fill(testbed.portal, outageMs(choices)),
  "fill an agent's disk": ({ testbed, choices }) => fill(choices.pick(testbed.pcs), outageMs(choices)),
  "corrupt a cache": ({ testbed, choices }) => corrupt(choices.pick(testbed.pcs)),
} satisfies Record<string, (circumstances: FaultContext) => Fault | undefined>;

export type FaultKind = keyof typeof FAULTS;

function kill(service: Service, downMs: number, withChildren = false): Fault {
  return {
    what: `kill ${service.name} for ${downMs} ms`,
    async strike() {
      await service.stop("SIGKILL", { withChildren });
      await sleep(downMs);
      service.start();
    },
  };
}

const cut = ({ faultyProxy }: { faultyProxy: FaultyProxy }, ms: number): Fault => ({
  what: `cut the link of ${faultyProxy.name} for ${ms} ms`,
  strike: () => faultyProxy.cut(ms),
});

function skew({ service, clock }: Computer, choices: RandomChoices): Fault {
  const hours = choices.pick([-1, 1]) * choices.between(1, 11);
  return { what: `put the clock of ${service.name} ${hours} hours out`, strike: () => clock.skew(hours * HOUR_MS) };
}

const fill = ({ service, disk }: Computer, ms: number): Fault => ({
  what: `fill the disk of ${service.name} for ${ms} ms`,
  strike: () => disk.fill(ms),
});

/** The start of each file is overwritten in place, so that it keeps its size. */
const corrupt = ({ service, folder }: Computer): Fault => ({
  what: `corrupt the cached files of ${service.name}`,
  strike() {
    for (const entry of readdirSync(join(folder, "cache"), { withFileTypes: true }))
      if (entry.isFile() && !entry.name.endsWith(".part"))
        writeFileSync(join(folder, "cache", entry.name), "rot", { flag: "r+" });
  },
});
