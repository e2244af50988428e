// What could keep a portal with these settings from working. Nothing here changes anything.

import { X509Certificate } from "node:crypto";
import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { createTransport } from "nodemailer";
import { checkDiskSpace, openShelf } from "@/lib/blobs";
import { countOf, formatBytes } from "@/lib/model";
import { leadership } from "@/lib/store";
import { tryDirectory } from "./auth/ldap";
import type { PortalOptions } from "./index";
import { readTls } from "./listener";
import { filesFolderOf, migrationsOf } from "./storage/data-folder";
import { findFiles } from "./storage/open";

/** It gives what it found, with advice if that could be better, and throws if it cannot work. */
export type Check = () => Promise<Finding> | Finding;
export type Finding = string | { warning: string };

const DAY_MS = 24 * 3_600_000;
/** An agent has one link, and a few transfers. */
const ENOUGH_OPEN_FILES = 16_384;

export function checksOf(options: PortalOptions): Record<string, Check> {
  const {
    databaseUrl,
    mail,
    campus: { oidc, ldap },
  } = options;
  return {
    Installation: () => checkInstallation(options),
    "Data folder": () => checkDataFolder(options),
    Files: async () => `In ${(await filesOf(options)).place}`,
    Database: () => (databaseUrl ? checkPostgres(databaseUrl, options) : "Embedded, in the data folder"),
    HTTPS: () => checkHttps(options),
    "Open files": checkOpenFiles,
    ...(mail && {
      Mail: () =>
        createTransport(mail.smtpUrl)
          .verify()
          .then(() => "The server accepts this portal"),
    }),
    ...(oidc && { "Campus sign-in": () => checkIssuer(oidc.issuer) }),
    ...(ldap && { Directory: () => tryDirectory(ldap).then(() => `${ldap.base} can be searched`) }),
  };
}

function checkInstallation({ packageFolder }: PortalOptions): Finding {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major * 1_000 + minor < 20_019) throw new Error(`Node 20.19 or later is needed, and this is ${process.version}.`);
  const absent = ["dist/store-worker.js", "dist/gleaner-agent.cjs", ".next/BUILD_ID", "prisma/migrations"].find(
    (path) => !existsSync(join(packageFolder, path)),
  );
  if (absent) throw new Error(`${packageFolder} lacks ${absent}. Run npm run build there, or install Gleaner again.`);
  return `Whole, on Node ${process.version}`;
}

const nearestTo = (folder: string): string => (existsSync(folder) ? folder : nearestTo(dirname(folder)));

function checkDataFolder({ dataFolder }: PortalOptions): Finding {
  const nearest = nearestTo(dataFolder);
  accessSync(nearest, constants.W_OK);
  checkDiskSpace(nearest, "files");
  const { bavail, bsize } = statfsSync(nearest);
  const room = `${formatBytes(bavail * bsize)} free`;
  if (nearest !== dataFolder) return `${dataFolder} will be made, with ${room}`;
  const isOpen = process.platform !== "win32" && (statSync(dataFolder).mode & 0o077) !== 0;
  return isOpen
    ? { warning: `Other users can enter ${dataFolder}. Close it with chmod 700.` }
    : `${dataFolder}, with ${room}`;
}

const filesOf = async (options: PortalOptions): ReturnType<typeof findFiles> =>
  findFiles(options, await openShelf(filesFolderOf(options), options.bucket));

async function checkPostgres(url: string, options: PortalOptions): Promise<Finding> {
  const { checkStandby, connectTo } = await leadership();
  await checkStandby(url, migrationsOf(options), await filesOf(options));
  const client = await connectTo(url);
  const { rows } = await client
    .query<{ name: string }>(
      "SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off'",
    )
    .finally(() => client.end());
  return rows[0]
    ? { warning: `PostgreSQL has ${rows[0].name} off, so a crash can lose work that was acknowledged.` }
    : "PostgreSQL answers, and this version can use what it holds";
}

function checkHttps({ tls, host, behindProxy }: PortalOptions): Finding {
  if (!tls && behindProxy) return "Left to the proxy";
  if (!tls && /^(localhost$|127\.|::1$)/.test(host)) return "Not needed, since only this machine can connect";
  if (!tls)
    return {
      warning: "Passwords and files cross the network in the clear. Give --tls-cert and --tls-key, or use a proxy.",
    };
  const days = Math.floor((Date.parse(new X509Certificate(readTls(tls).cert).validTo) - Date.now()) / DAY_MS);
  if (days < 0) throw new Error(`The certificate ${tls.certificate} has expired.`);
  const left = `The certificate has ${countOf(days, "day")} left`;
  return days < 14 ? { warning: `${left}. Renew it.` } : left;
}

function checkOpenFiles(): Finding {
  const report = process.report.getReport() as { userLimits?: { open_files?: { soft: number | string } } };
  const most = report.userLimits?.open_files?.soft;
  if (typeof most !== "number") return "No limit";
  return most < ENOUGH_OPEN_FILES
    ? { warning: `The limit of ${most} is too low for a large pool. Raise it with LimitNOFILE or ulimit -n.` }
    : `Up to ${most}`;
}

async function checkIssuer(issuer: string): Promise<Finding> {
  const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const reply = await fetch(url, { signal: AbortSignal.timeout(10_000) }).catch(() => undefined);
  if (!reply?.ok) throw new Error(`${url} ${reply ? `answered ${reply.status}` : "cannot be reached"}.`);
  return `${issuer} answers`;
}
