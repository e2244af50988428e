import { Command } from "commander";
import type { Client } from "@/lib/client";
import { countOf, explainFileError, messageOf } from "@/lib/model";
import type { Check } from "@/lib/server";
import { connect } from "../connection";
import { type GivenOptions, portalOptionsOf, withPortalOptions } from "../portal-options";
import { print, printJson } from "../terminal";

interface CheckResult {
  check: string;
  result: "ok" | "warning" | "failed";
  detail: string;
}

export const doctor = withPortalOptions(new Command("doctor"))
  .description("check a portal's settings and, if it is running, the portal itself; takes the same options as serve")
  .option("--json", "print JSON")
  .action(async (given: GivenOptions & { json?: boolean }) => {
    const { checksOf, scrubberFor } = await import("@/lib/server");
    const options = await portalOptionsOf(given);
    process.env.GLEANER_DATA = options.dataFolder;
    const scrub = scrubberFor(process.env);
    const results = [] as CheckResult[];
    for (const [check, run] of Object.entries({ ...checksOf(options), ...checksOfRunningPortal() })) {
      const { result, detail } = await checkResultOf(run);
      results.push({ check, result, detail: scrub(detail) });
      if (!given.json)
        print(`${result.padEnd(8)}${check.padEnd(16)}${scrub(detail).replaceAll("\n", `\n${" ".repeat(24)}`)}`);
    }
    if (given.json) printJson(results);
    const failed = results.filter(({ result }) => result === "failed").length;
    if (failed > 0) throw new Error(`${countOf(failed, "check has", "checks have")} failed.`);
  });

async function checkResultOf(check: Check): Promise<Omit<CheckResult, "check">> {
  try {
    const found = await check();
    return typeof found === "string" ? { result: "ok", detail: found } : { result: "warning", detail: found.warning };
  } catch (error) {
    return { result: "failed", detail: explainFileError(messageOf(error)) };
  }
}

function checksOfRunningPortal(): Record<string, Check> {
  let client: Client;
  try {
    client = connect();
  } catch {
    return {
      Portal: () => ({
        warning:
          "No running portal was checked, because none runs with this data folder, and this account has not used gleaner login.",
      }),
    };
  }
  return {
    async Portal() {
      const { name, role } = await client.call("getMe", {});
      const { concerns } = role === "admin" ? await client.call("listConcerns", {}) : { concerns: [] };
      const told = concerns.map(({ cause, action }) => `${cause}. ${action}`);
      const answers = `${client.url} answers, and knows ${name}`;
      return told.length > 0 ? { warning: [answers, ...told].join("\n") } : answers;
    },
  };
}
