// A portal's settings, for the command that runs it and the one that checks it.

import { hostname } from "node:os";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { isSwitchedOff } from "@/lib/model";
import type { PortalOptions } from "@/lib/server";
import { wholeNumber } from "./arguments";
import { type PlaceOptions, placesOf, withPlaceOptions } from "./places";

export interface GivenOptions
  extends PlaceOptions, Pick<PortalOptions, "host" | "localAgent" | "leaseSeconds" | "logLevel" | "installers"> {
  port?: number;
  tlsCert?: string;
  tlsKey?: string;
  behindProxy?: boolean;
  allowPlainPasswords?: boolean;
  standby?: boolean;
  backupFolder?: string;
}

const port = wholeNumber(0, 65_535);

function switchOf(flag: string, help: string, variable: string): Option {
  const option = new Option(flag, help);
  return isSwitchedOff(process.env[variable]) ? option : option.env(variable);
}

export const withPortalOptions = (command: Command): Command =>
  [
    new Option("--port <number>", "the port to listen on (default: PORT, or 3000)").env("GLEANER_PORT").argParser(port),
    new Option("--host <address>", "the address to listen on; 0.0.0.0 opens the portal to the network")
      .env("GLEANER_HOST")
      .default("127.0.0.1"),
    new Option("--tls-cert <file>", "serve HTTPS with this certificate and its chain").env("GLEANER_TLS_CERT"),
    new Option("--tls-key <file>", "the certificate's private key").env("GLEANER_TLS_KEY"),
    switchOf("--behind-proxy", "take callers' addresses from X-Forwarded-For", "GLEANER_BEHIND_PROXY"),
    switchOf(
      "--allow-plain-passwords",
      "let other computers sign in with a password without HTTPS",
      "GLEANER_ALLOW_PLAIN_PASSWORDS",
    ),
    switchOf("--standby", "wait while another portal leads, and take over if it dies or freezes", "GLEANER_STANDBY"),
    switchOf("--no-local-agent", "run no jobs on this computer", "GLEANER_NO_LOCAL_AGENT"),
    new Option(
      "--lease-seconds <number>",
      "how long the portal waits for a machine that is cut off, before it runs that machine's jobs elsewhere",
    )
      .env("GLEANER_LEASE_SECONDS")
      .argParser(wholeNumber(1, 86_400))
      .default(30),
    new Option("--installers <folder>", "serve the MSI and the .deb from here (default: dist/installers)").env(
      "GLEANER_INSTALLERS",
    ),
    new Option("--backup-folder <folder>", "where scheduled backups go (default: backups, in the data folder)").env(
      "GLEANER_BACKUP_FOLDER",
    ),
    new Option("--log-level <level>", "the least serious kind of event that is logged")
      .env("GLEANER_LOG_LEVEL")
      .choices(["info", "warn", "error"])
      .default("info"),
  ].reduce((all, option) => all.addOption(option), withPlaceOptions(command));

export async function portalOptionsOf(given: GivenOptions): Promise<PortalOptions> {
  const { bucketSettingsIn, campusSettingsIn } = await import("@/lib/server");
  const { tlsCert: certificate, tlsKey: key } = given;
  if (!certificate !== !key) throw new Error("--tls-cert and --tls-key go together.");
  const {
    GLEANER_SMTP_URL: smtpUrl,
    GLEANER_MAIL_FROM: from = `gleaner@${hostname()}`,
    GLEANER_MAIL_DOMAIN: domain,
  } = process.env;
  return {
    ...given,
    ...placesOf(given),
    backupFolder: given.backupFolder ? resolve(given.backupFolder) : undefined,
    port: given.port ?? port(process.env.PORT || "3000"),
    tls: certificate && key ? { certificate, key } : undefined,
    bucket: bucketSettingsIn(given, process.env),
    campus: campusSettingsIn(process.env),
    mail: smtpUrl ? { smtpUrl, from, domain } : undefined,
  };
}
