import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, Option } from "commander";
import { wholeNumber } from "../arguments";
import { USUAL_DATA_FOLDER } from "../connection";
import { print } from "../terminal";

interface Options {
  port?: number;
  host: string;
  data: string;
  localAgent: boolean;
  leaseSeconds: number;
}

const port = wholeNumber(0, 65_535);

export const serve = new Command("serve")
  .description("run the portal; with DATABASE_URL it uses a PostgreSQL server")
  .addOption(new Option("--port <number>", "(default: PORT, or 3000)").env("GLEANER_PORT").argParser(port))
  .addOption(new Option("--host <address>", "0.0.0.0 opens it to the network").env("GLEANER_HOST").default("127.0.0.1"))
  .addOption(
    new Option("--data <folder>", "where files and the embedded database are kept")
      .env("GLEANER_DATA")
      .default(USUAL_DATA_FOLDER),
  )
  .addOption(new Option("--no-local-agent", "run no jobs on this computer").env("GLEANER_NO_LOCAL_AGENT"))
  .addOption(
    new Option("--lease-seconds <number>", "how long the jobs of a machine that is cut off are waited for")
      .env("GLEANER_LEASE_SECONDS")
      .argParser(wholeNumber(1, 86_400))
      .default(30),
  )
  .action(async (options: Options) => {
    Object.assign(process.env, { NODE_ENV: "production" });
    // Loaded only now, so that the other commands start quickly.
    const { campusSettingsIn, startPortal } = await import("@/lib/server");
    const {
      GLEANER_SMTP_URL: smtpUrl,
      GLEANER_MAIL_FROM: from = `gleaner@${hostname()}`,
      GLEANER_MAIL_DOMAIN: domain,
    } = process.env;
    const portal = await startPortal({
      ...options,
      port: options.port ?? port(process.env.PORT || "3000"),
      dataFolder: resolve(options.data),
      // This file is bundled into dist.
      packageFolder: join(fileURLToPath(import.meta.url), "..", ".."),
      databaseUrl: process.env.DATABASE_URL || undefined,
      campus: campusSettingsIn(process.env),
      mail: smtpUrl ? { smtpUrl, from, domain } : undefined,
    });
    print(`Gleaner is running at ${portal.url}`);
    if (portal.setupUrl) print(`Set up the admin's account with this one-time link: ${portal.setupUrl}`);
    await new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop));
    await portal.stop();
    process.exit(0);
  });
