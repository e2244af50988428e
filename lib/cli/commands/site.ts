import { Command, Option } from "commander";
import type { Client } from "@/lib/client";
import { changeLatest } from "@/lib/client/change-latest";
import { describePilotShape, formatDuration, formatShare, pilotStatus } from "@/lib/client/site-words";
import {
  checkShape,
  invalid,
  largestShape,
  LIMITS,
  SITE_KIND_NAMES,
  type SiteSettings,
  USUAL_MEMORY_PER_CORE_MIB,
  USUAL_SITE,
} from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { wholeNumber } from "../arguments";
import { connect } from "../connection";
import { accessIn, addRequestOptions, addSiteOptions, type Reach, secretsIn, settingsIn } from "../site-options";
import { print, printJson, printTable, tell } from "../terminal";

type Options = Record<string, unknown> & { json?: boolean };

const pilotId = wholeNumber(1, 2 ** 31 - 1);

export const site = new Command("site").description("send work on to clusters and grids, as pilots");

const set = site
  .command("set")
  .description("add or change a site")
  .argument("<name>")
  .option("--json", "print JSON")
  .action(async (name: string, given: Options & Reach) => {
    const client = connect();
    const change = settingsIn(given);
    const changed = await changeLatest(
      () => findSite(client, name),
      (known) => {
        if (!known && !(change.kind && change.coresPerNode))
          throw invalid("A new site needs --kind and --cores-per-node.");
        return client.call("setSite", {
          site: name,
          etag: known?.etag ?? null,
          portalUrl: known?.settings.portalUrl ?? client.url,
          ...change,
          access: accessIn(given, known?.settings.access),
          secrets: secretsIn(given),
        });
      },
    );
    const { kind, portalUrl } = changed.settings;
    if (/^(localhost|127\.|\[::1\])/.test(new URL(portalUrl).host))
      tell(`Its nodes will look for the portal at ${portalUrl}. Unless they are this machine, give --portal-url.`);
    if (given.json) return printJson(changed);
    print(`${changed.name}: ${SITE_KIND_NAMES[kind]}. Try it with: gleaner site test ${changed.name}`);
  });
addSiteOptions(set);

async function findSite(client: Client, name: string): Promise<ReplyOf<"getSite"> | undefined> {
  const isKnown = (await client.call("listSites", {})).sites.some((each) => each.name === name.toLowerCase());
  return isKnown ? client.call("getSite", { site: name }) : undefined;
}

site
  .command("list")
  .description("list the sites, with their pilots of the last week")
  .option("--json", "print JSON")
  .action(async ({ json }: Options) => {
    const { sites } = await connect().call("listSites", {});
    if (json) return printJson(sites);
    printTable(
      ["SITE", "KIND", "WAITING", "RUNNING", "CORES", "QUEUE TIME", "USEFUL", "FAILED"],
      sites.map(({ name, kind, isEnabled, pilots, week }) => [
        isEnabled ? name : `${name} (disabled)`,
        kind,
        pilots.waiting,
        pilots.running,
        pilots.cores,
        formatDuration(week.medianQueueSeconds),
        formatShare(week.usefulShare),
        week.failed,
      ]),
    );
    for (const { cause } of sites.flatMap(({ troubles }) => troubles)) tell(cause);
  });

site
  .command("show")
  .description("print a site's settings as JSON, without its secrets")
  .argument("<name>")
  .option("--json", "on one line")
  .action(async (name: string, { json }: Options) => {
    const shown = await connect().call("getSite", { site: name });
    print(JSON.stringify(shown, null, json ? 0 : 2));
  });

site
  .command("test")
  .description("check a site as far as is possible without starting a pilot")
  .argument("<name>")
  .option("--json", "print JSON")
  .action(async (name: string, { json }: Options) => {
    const { checks } = await connect().call("testSite", { site: name });
    if (json) printJson(checks);
    else
      for (const { what, isPassed, detail } of checks)
        print(`${isPassed ? "ok    " : "FAILED"} ${what}${detail && `\n${detail.replace(/^/gm, "       ")}`}`);
    if (checks.some(({ isPassed }) => !isPassed)) throw new Error(`${name} has failed its test.`);
  });

site
  .command("pilots")
  .description("list a site's latest pilots")
  .argument("<name>")
  .option("--limit <count>", "how many pilots to list", wholeNumber(1, 1_000), 20)
  .option("--json", "print JSON")
  .action(async (name: string, { limit, json }: { limit: number; json?: boolean }) => {
    const { pilots } = await connect().call("listPilots", { site: name, limit });
    if (json) return printJson(pilots);
    printTable(
      ["PILOT", "STATE", "JOB", "SHAPE", "QUEUED", "JOBS", "USEFUL", "NOTE"],
      pilots.map((pilot) => [
        pilot.id,
        pilotStatus(pilot),
        pilot.schedulerId ?? "",
        describePilotShape(pilot.shape),
        formatDuration(pilot.queueSeconds),
        pilot.jobs,
        formatShare(pilot.usefulShare),
        pilot.note ?? "",
      ]),
    );
  });

site
  .command("cancel")
  .description("end a pilot; its jobs run elsewhere")
  .argument("<pilot>", "its id", pilotId)
  .action(async (pilot: number) => {
    await connect().call("cancelPilot", { pilot });
    print(`Pilot ${pilot} is leaving.`);
  });

site
  .command("remove")
  .description("remove a site that has no pilots, or that cannot be reached")
  .argument("<name>")
  .action(async (name: string) => {
    const client = connect();
    const { effects } = await client.call("getDependents", { kind: "site", name });
    await client.call("removeSite", { site: name });
    for (const effect of effects) tell(effect);
    print(`${name} is removed, with its secrets.`);
  });

const render = site
  .command("render")
  .description("print the request that a pilot would submit to its scheduler, or that it has submitted")
  .argument("[name]", "a site whose settings to start from")
  .option("--nodes <count>", "how many nodes the pilot has", wholeNumber(1, LIMITS.nodesPerJob), 1)
  .addOption(new Option("--pilot <id>", "print the request that this pilot submitted").argParser(pilotId))
  .action(async (name: string | undefined, { pilot, nodes, ...given }: { pilot?: number; nodes: number }) => {
    if (pilot !== undefined) return print(await scriptOf(pilot));
    const known = name === undefined ? undefined : (await connect().call("getSite", { site: name })).settings;
    const settings = completed({ ...known, ...settingsIn(given) });
    const { checkRequestTerms, renderPilot } = await import("@/lib/sites");
    checkShape(settings);
    checkRequestTerms(settings);
    print(renderPilot(settings, { tag: "gleaner-1", shape: { ...largestShape(settings), nodes } }).trimEnd());
  });
addRequestOptions(render);

async function scriptOf(pilot: number): Promise<string> {
  const { script } = await connect().call("getPilot", { pilot });
  if (script === null) throw new Error(`Pilot ${pilot} was never submitted.`);
  return script.trimEnd();
}

/** With stand-ins for what a request needs and the flags do not give. */
function completed({ kind, coresPerNode, access, ...rest }: Partial<SiteSettings>): SiteSettings {
  if (!kind || !coresPerNode) throw invalid("Give --kind and --cores-per-node, or the name of a site.");
  const isArc = kind === "arc";
  const placeholderEntry = isArc
    ? ({ by: "rest", url: "https://ce.example.edu/arex", authority: null } as const)
    : USUAL_SITE.access;
  return {
    ...USUAL_SITE,
    portalUrl: "https://portal.example.edu",
    nodeMemoryMiB: coresPerNode * USUAL_MEMORY_PER_CORE_MIB,
    ...rest,
    kind,
    coresPerNode,
    access: access && (access.by === "rest") === isArc ? access : placeholderEntry,
  };
}
