// What the agent leaves in a node's own folder, for the commands that the job runs.

import { readFileSync } from "node:fs";
import type { GangOrder } from "@/lib/model";

export const MEMBERSHIP_VARIABLE = "GLEANER_GANG_FILE";

export interface GangMembership extends GangOrder {
  /** Where the agent takes this node's requests. */
  port: number;
  /** It is in a file, since other users of the machine can read a job's command line and with it its variables. */
  token: string;
}

export function readMembership(): GangMembership {
  const file = process.env[MEMBERSHIP_VARIABLE];
  if (!file) throw new Error("This command works only inside a parallel job.");
  return JSON.parse(readFileSync(file, "utf8")) as GangMembership;
}
