import * as z from "zod";
import {
  LIMITS,
  NETWORKS,
  PILOT_STATES,
  type PilotShape,
  SITE_KINDS,
  SITE_SECRETS,
  type SiteAccess,
  type SiteSettings,
} from "@/lib/model";
import { count, machineAttributes, text, userName } from "../../common";
import { etag, expectedEtagOrNew, time } from "../schemas";
import { limit, nothing, type Operation, serial } from "./parts";

export const siteName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9_-]{0,31}$/, "use up to 32 letters, digits, _ and -, starting with a letter or a digit");
const ofSite = z.object({ site: siteName });
const ofPilot = z.object({ pilot: serial });

const address = z
  .url({ protocol: /^https?$/, error: "expected an address that starts with https:// or http://" })
  .max(500);
const lines = z.array(text(2_000)).max(100);
const minutes = z.number().min(0).max(525_600);
const cores = count.min(1).max(99_999);

const access = z
  .discriminatedUnion("by", [
    z.object({ by: z.literal("local") }),
    z.object({
      by: z.literal("ssh"),
      host: text(253).min(1),
      port: count.min(1).max(65_535),
      user: text(64).min(1),
      hostKey: text(20_000).describe("A line of known_hosts, or of a .pub file. No other key is accepted."),
    }),
    z.object({
      by: z.literal("rest"),
      url: address,
      authority: text(200_000).nullable().describe("A certificate in PEM form, to trust in place of the usual ones."),
    }),
  ])
  .meta({ id: "SiteAccess" }) satisfies z.ZodType<SiteAccess>;

export const siteSettings = z
  .object({
    kind: z.enum(SITE_KINDS),
    access,
    portalUrl: address.describe("Where its nodes reach the portal."),
    queue: text(200).nullable(),
    account: text(200).nullable(),
    directives: lines.describe("In the scheduler's own syntax, without #SBATCH or the like."),
    properties: lines.describe("What a node must have, by the scheduler's names."),
    parallelEnvironment: text(200).min(1).describe("Grid Engine's."),
    loginSetup: lines.describe("Shell lines that run before each of the scheduler's commands."),
    nodeSetup: lines.describe("Shell lines that run on each node before its agent."),
    sharedFolders: lines.describe("Folders on the nodes that jobs may read, beside the system's."),
    coresPerNode: cores,
    workersPerNode: cores.nullable().describe("How many jobs or ranks share a node. Null for one to a core."),
    nodeMemoryMiB: count.min(1).max(2 ** 31),
    maxRankMemoryMiB: count.min(1).nullable(),
    maxRanks: count.min(1).nullable(),
    wholeNodes: z.boolean(),
    network: z.enum(NETWORKS),
    gigabits: z.number().min(0).max(1_000_000),
    software: z.array(text(200).regex(/^[^\s,]+$/, "must have no space or comma")).max(1_000),
    attributes: machineAttributes.describe("Constants, laid over its machines' ads."),
    nodesPerPilot: count.min(1).max(LIMITS.nodesPerJob).describe("The most, for serial work."),
    maxPilots: count.max(LIMITS.pilotsPerSite),
    maxCores: count.nullable(),
    walltimeMinutes: count.min(1).max(525_600).describe("The longest that a pilot asks for."),
    waitMinutes: minutes.describe("How long work waits before a pilot is sent for it."),
    idleMinutes: minutes.describe("How long a pilot stays with nothing to do."),
    pollSeconds: count.min(1).max(3_600),
    users: z.array(userName).max(1_000),
    groups: z.array(text(64)).max(1_000),
    trustsUsers: z.boolean().describe("Each pilot serves one user, whose jobs may then run without a sandbox."),
    isEnabled: z.boolean(),
  })
  .meta({ id: "SiteSettings" }) satisfies z.ZodType<SiteSettings>;

const secret = text(200_000).min(1).optional();

const summary = siteSettings
  .pick({ kind: true, isEnabled: true, coresPerNode: true, nodeMemoryMiB: true, software: true })
  .extend({
    name: z.string(),
    pilots: z.object({ waiting: count, running: count, cores: count, coresInUse: count }),
    week: z
      .object({
        started: count,
        failed: count,
        jobs: count,
        medianQueueSeconds: z.number().nullable(),
        usefulShare: z.number().nullable().describe("Of the core time of the pilots that have left, from 0 to 1."),
      })
      .describe("Its pilots of the last seven days."),
    troubles: z.array(z.object({ cause: z.string(), action: z.string() })).describe("Empty except for admins."),
  })
  .meta({ id: "SiteSummary" });

const site = summary
  .extend({
    etag,
    settings: siteSettings,
    secrets: z.array(z.enum(SITE_SECRETS)).describe("Which it has. They are never shown."),
  })
  .meta({ id: "Site" });

const shape = z
  .object({
    nodes: count,
    coresPerNode: count,
    workersPerNode: count,
    nodeMemoryMiB: count,
    minutes: count,
    wholeNodes: z.boolean(),
  })
  .meta({ id: "PilotShape" }) satisfies z.ZodType<PilotShape>;

const pilot = z
  .object({
    id: count,
    site: z.string(),
    tag: z.string().describe("Its name at the scheduler."),
    state: z.enum(PILOT_STATES),
    shape,
    isForGangs: z.boolean(),
    user: z.string().nullable(),
    schedulerId: z.string().nullable(),
    note: z.string().nullable().describe("What the scheduler says of it while it waits, and later why it left."),
    hasFailed: z.boolean(),
    jobs: count,
    queueSeconds: z.number().nullable(),
    usefulShare: z.number().nullable(),
    recordedAt: time,
    startedAt: time.nullable(),
    endedAt: time.nullable(),
  })
  .meta({ id: "Pilot" });

export const sites = {
  listSites: {
    method: "GET",
    path: "/sites",
    summary: "The sites that the caller may use, or all of them for an admin",
    response: z.object({ sites: z.array(summary) }),
  },
  getSite: {
    method: "GET",
    path: "/sites/{site}",
    summary: "A site and its settings",
    adminOnly: true,
    params: ofSite,
    response: site,
  },
  setSite: {
    method: "PUT",
    path: "/sites/{site}",
    storage: "records",
    summary: "Add a site, which needs a kind, a portalUrl and coresPerNode, or change the fields that are given",
    adminOnly: true,
    params: ofSite,
    body: siteSettings.partial().extend({
      etag: expectedEtagOrNew,
      secrets: z
        .object({ sshKey: secret, certificate: secret, token: secret })
        .optional()
        .describe("In place of those that it has. They must be given again if its address changes."),
    }),
    response: site,
  },
  removeSite: {
    method: "DELETE",
    path: "/sites/{site}",
    storage: "relief",
    summary: "Remove a site that has no pilots, or that cannot be reached",
    adminOnly: true,
    params: ofSite,
    response: nothing,
  },
  testSite: {
    method: "POST",
    path: "/sites/{site}/test",
    storage: "records",
    summary: "Try all that can be tried without starting a pilot",
    adminOnly: true,
    params: ofSite,
    response: z.object({ checks: z.array(z.object({ what: z.string(), isPassed: z.boolean(), detail: z.string() })) }),
  },
  listPilots: {
    method: "GET",
    path: "/sites/{site}/pilots",
    summary: "A site's pilots, the newest first",
    adminOnly: true,
    params: ofSite,
    query: z.object({ before: serial.optional(), limit }),
    response: z.object({ pilots: z.array(pilot), next: count.nullable() }),
  },
  getPilot: {
    method: "GET",
    path: "/pilots/{pilot}",
    summary: "A pilot, and its request as it was submitted, without its token",
    adminOnly: true,
    params: ofPilot,
    response: pilot.extend({ script: z.string().nullable() }),
  },
  cancelPilot: {
    method: "POST",
    path: "/pilots/{pilot}/cancel",
    storage: "records",
    summary: "End a pilot. Its jobs run elsewhere",
    adminOnly: true,
    params: ofPilot,
    response: nothing,
  },
} as const satisfies Record<string, Operation>;
