import { readFileSync } from "node:fs";
import { Pool } from "@/lib/engine";
import { isRefusal } from "@/lib/model";
import { rehearse } from "@/lib/server/pool-file/apply";
import { differencesBetween } from "@/lib/server/pool-file/differences";
import { readPoolFile } from "@/lib/server/pool-file/read";
import { type Settings, settingsOf } from "@/lib/server/pool-file/settings";
import { writePoolFile } from "@/lib/server/pool-file/write";
import { mutateText } from "./mutate";
import type { Target } from "./random-choices";

const NOW = Date.UTC(2027, 0, 1);
const SAMPLE = readFileSync("examples/pool.yaml", "utf8");

function settingsIn(text: string): Settings {
  const { settings, source } = readPoolFile(text, "pool.yaml");
  return rehearse({ ...settingsOf(new Pool({ leaseMs: 0, random: Math.random }), NOW), ...settings }, source, NOW);
}

/** Whatever a pool takes from a file, its export must give back. */
export const poolFile: Target = (choices) => {
  const input = mutateText(choices, SAMPLE, [SAMPLE]);
  const run = (): void => {
    const settings = settingsIn(input);
    try {
      const differences = differencesBetween(settings, settingsIn(writePoolFile(settings)));
      if (differences.length > 0) throw new Error(`Its export differs: ${JSON.stringify(differences)}`);
    } catch (error) {
      throw isRefusal(error) ? new Error(`Its export is refused: ${error.message}`) : error;
    }
  };
  return { input, run };
};
