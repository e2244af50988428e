import { hostname } from "node:os";
import { Command, Option } from "commander";
import { wholeNumber } from "../arguments";
import { type PlaceOptions, placesOf, withPlaceOptions } from "../places";
import { print } from "../terminal";

interface Options extends PlaceOptions {
  port?: number;
  host: string;
  standby?: boolean;
  localAgent: boolean;
  leaseSeconds: number;
}

const port = wholeNumber(0, 65_535);

export const serve = withPlaceOptions(new Command("serve"))
  .description("run the portal; with DATABASE_URL it uses a PostgreSQL server")
  .addOption(new Option("--port <number>", "(default: PORT, or 3000)").env("GLEANER_PORT").argParser(port))
  .addOption(new Option("--host <address>", "0.0.0.0 opens it to the network").env("GLEANER_HOST").default("127.0.0.1"))
  .addOption(
    new Option("--standby", "wait while another portal leads, and take over if it dies or freezes").env(
      "GLEANER_STANDBY",
    ),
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
    const { bucketSettingsIn, campusSettingsIn, startPortal } = await import("@/lib/server");
    const {
      GLEANER_SMTP_URL: smtpUrl,
      GLEANER_MAIL_FROM: from = `gleaner@${hostname()}`,
      GLEANER_MAIL_DOMAIN: domain,
    } = process.env;
    const portal = await startPortal({
      ...options,
      port: options.port ?? port(process.env.PORT || "3000"),
      ...placesOf(options),
      bucket: bucketSettingsIn(options, process.env),
      onStandby: options.standby ? (url) => print(`Gleaner is standing by at ${url}`) : undefined,
      campus: campusSettingsIn(process.env),
      mail: smtpUrl ? { smtpUrl, from, domain } : undefined,
    });
    print(`Gleaner is running at ${portal.url}`);
    if (portal.setupUrl) print(`Set up the admin's account with this one-time link: ${portal.setupUrl}`);
    await new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop));
    await portal.stop();
    process.exit(0);
  });
