import { Command } from "commander";
import { describeFinish } from "@/lib/client/finish-words";
import { parseTarget } from "@/lib/model";
import { connect } from "../connection";
import { readAny } from "../reading";
import { print, printJson } from "../terminal";

export const when = new Command("when")
  .description("estimate when a batch will finish, or when a submit file's jobs would if you submitted it now")
  .argument("<batch-or-file>")
  .option("--json", "print JSON")
  .action(async (given: string, { json }: { json?: boolean }) => {
    const id = parseTarget(given);
    const reading = id ? undefined : readAny(given);
    if (reading?.kind === "workflow")
      throw new Error("A workflow has no finish time of its own. Ask about one of its submit files.");
    const estimate = await (reading
      ? connect().call("tryFinishTime", { template: reading.template })
      : connect().call("getFinishTime", { batch: id?.batchId ?? 0 }));
    if (json) return printJson(estimate);
    const { headline, detail } = describeFinish(estimate, Date.now());
    print(`${headline} ${detail}`.trim());
  });
