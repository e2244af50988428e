import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dice } from "@/lib/sim/dice";
import type { Cable } from "./cable";
import type { Computer, Rig } from "./rig";
import type { Service } from "./service";

export interface Fault {
  what: string;
  /** Settles when it is over. A skewed clock and a damaged file stay as they are. */
  strike(): Promise<void> | void;
}

export interface Circumstances {
  rig: Rig;
  dice: Dice;
  /** Whether the run is long enough for a stall that both ends give up on. */
  hasTime: boolean;
}

/** Beyond the three missed pings after which a link counts as dead. */
const LONG_STALL_MS = 42_000;
const HOUR_MS = 3_600_000;

const outageMs = (dice: Dice): number => dice.between(500, 3_000);

/** Each draws all that it needs from the dice at once, so that a seed gives the same faults whatever the timing. */
export const FAULTS = {
  "kill the portal": ({ rig, dice }) => kill(rig.portal.service, dice.between(0, 1_000)),
  "kill PostgreSQL": ({ rig, dice }) => rig.postgres && kill(rig.postgres, dice.between(0, 1_000), true),
  "kill an agent": ({ rig, dice }) => kill(dice.pick(rig.pcs).service, outageMs(dice)),
  "cut an agent's link": ({ rig, dice }) => cut(dice.pick(rig.pcs), outageMs(dice)),
  "cut the user's link": ({ rig, dice }) => cut(rig.user, outageMs(dice)),
  "stall a link": ({ rig, dice, hasTime }) => {
    const { cable } = dice.pick<{ cable: Cable }>([rig.user, ...rig.pcs] as const);
    const ms = hasTime && dice.chance(0.2) ? LONG_STALL_MS : outageMs(dice);
    return { what: `stall the link of ${cable.name} for ${ms} ms`, strike: () => cable.stall(ms) };
  },
  "skew the portal's clock": ({ rig, dice }) => skew(rig.portal, dice),
  "skew an agent's clock": ({ rig, dice }) => skew(dice.pick(rig.pcs), dice),
  "fill the portal's disk": ({ rig, dice }) => fill(rig.portal, outageMs(dice)),
  "fill an agent's disk": ({ rig, dice }) => fill(dice.pick(rig.pcs), outageMs(dice)),
  "corrupt a cache": ({ rig, dice }) => corrupt(dice.pick(rig.pcs)),
} satisfies Record<string, (circumstances: Circumstances) => Fault | undefined>;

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

const cut = ({ cable }: { cable: Cable }, ms: number): Fault => ({
  what: `cut the link of ${cable.name} for ${ms} ms`,
  strike: () => cable.cut(ms),
});

function skew({ service, clock }: Computer, dice: Dice): Fault {
  const hours = dice.pick([-1, 1]) * dice.between(1, 11);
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
    for (const name of readdirSync(join(folder, "cache")).filter((each) => !each.endsWith(".part")))
      writeFileSync(join(folder, "cache", name), "rot", { flag: "r+" });
  },
});
