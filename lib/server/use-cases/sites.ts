import * as engine from "@/lib/engine";
import {
  areUnreadable,
  invalid,
  lacksSecrets,
  largestShape,
  schedulerOf,
  SITE_SECRETS,
  type SiteRecord,
  type SiteSettings,
  tagOf,
  USUAL_MEMORY_PER_CORE_MIB,
  USUAL_SITE,
  usersOf,
} from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { checkRequestTerms, checkSecrets, hostKeyIn, newTagPrefix, openScheduler } from "@/lib/sites";
import type { SiteFigures } from "@/lib/store";
import { checkEtag, etagOf } from "./etags";
import { byName, type Call, type UseCase } from "./use-case";

const WEEK_MS = 7 * 24 * 3_600_000;

function summarise(site: engine.Site, figures: SiteFigures[]): ReplyOf<"listSites">["sites"][number] {
  const { name, settings } = site.record;
  const { kind, isEnabled, coresPerNode, nodeMemoryMiB, software } = settings;
  const own = figures.find((each) => each.site === name);
  const { started = 0, failed = 0, jobs = 0, medianQueueSeconds = null } = own ?? {};
  const usefulShare = own?.grantedCoreSeconds ? Math.min(own.usefulCoreSeconds / own.grantedCoreSeconds, 1) : null;
  return {
    ...{ name, kind, isEnabled, coresPerNode, nodeMemoryMiB, software },
    pilots: engine.countPilots(site),
    week: { started, failed, jobs, medianQueueSeconds, usefulShare },
    troubles: engine.troublesOfSite(site),
  };
}

export const listSites: UseCase<"listSites"> = async ({ loop: { pool }, store, caller }) => {
  const all = [...pool.sites.values()].filter(({ record }) => !record.isRemoved);
  const figures = all.length > 0 ? await store.siteFigures(Date.now() - WEEK_MS) : [];
  const mayUse = ({ room }: engine.Site): boolean =>
    usersOf(room.policy, engine.termsOf(pool, room).members)?.includes(caller.name) ?? true;
  const sites =
    caller.role === "admin"
      ? all.map((site) => summarise(site, figures))
      : all.filter(mayUse).map((site) => ({ ...summarise(site, figures), troubles: [] }));
  return { sites: sites.sort(byName) };
};

const etagOfSite = ({ settings, secrets }: SiteRecord): string => etagOf({ settings, secrets });

async function present({ store }: Call, site: engine.Site): Promise<ReplyOf<"getSite">> {
  const { settings, secrets } = site.record;
  return {
    etag: etagOfSite(site.record),
    ...summarise(site, await store.siteFigures(Date.now() - WEEK_MS)),
    settings,
    secrets: SITE_SECRETS.filter((name) => secrets[name] !== undefined && !areUnreadable(secrets)),
  };
}

export const getSite: UseCase<"getSite"> = (call, { site }) => present(call, engine.siteNamed(call.loop.pool, site));

export const setSite: UseCase<"setSite"> = async (call, { site: name, secrets: given, etag, ...change }) => {
  const site = await call.run((pool, now) => {
    const record = pool.sites.get(name)?.record;
    const known = record?.isRemoved === false ? record : undefined;
    checkEtag(`the site ${name}`, etag, known ? etagOfSite(known) : null);
    if (!known) call.audit.note({ isNew: true });
    const settings = settingsAfter(known?.settings, change);
    // Or whoever can change a site could have its token sent to a server of their own.
    const kept = known && schedulerOf(known.settings) === schedulerOf(settings) ? known.secrets : {};
    const secrets = settings.access.by === "local" ? {} : Object.values(given ?? {}).some(Boolean) ? given : kept;
    checkRequestTerms(settings);
    // A site whose secrets cannot be decrypted, or have yet to be given, can still be changed or disabled.
    const awaitsSecrets = known && secrets === known.secrets && (areUnreadable(kept) || lacksSecrets(known));
    if (!awaitsSecrets) checkSecrets(settings.access, secrets ?? {});
    const tagPrefix = newTagPrefix();
    return engine.onSetSite(
      pool,
      { name, settings, secrets: secrets ?? {}, tagPrefix, createdBy: call.caller.name },
      now,
    );
  });
  call.pilotManager.visitSoon(site);
  return present(call, site);
};

function settingsAfter(known: SiteSettings | undefined, change: Partial<SiteSettings>): SiteSettings {
  const { kind, portalUrl, coresPerNode, ...rest } = { ...USUAL_SITE, ...known, ...change };
  if (!kind || !portalUrl || !coresPerNode)
    throw invalid("A new site needs its kind, its cores per node, and the portal's address as its nodes reach it.");
  const { access, nodeMemoryMiB = coresPerNode * USUAL_MEMORY_PER_CORE_MIB } = rest;
  return {
    ...{ ...rest, kind, coresPerNode, nodeMemoryMiB },
    portalUrl: portalUrl.replace(/\/+$/, ""),
    access: access.by === "ssh" ? { ...access, hostKey: hostKeyIn(access.hostKey) } : access,
  };
}

export const removeSite: UseCase<"removeSite"> = async ({ run }, { site }) => {
  await run((pool, now) => engine.onRemoveSite(pool, { name: site }, now));
  return {};
};

export const testSite: UseCase<"testSite"> = async ({ loop, run, pilotManager }, { site: name }) => {
  const site = engine.siteNamed(loop.pool, name);
  const { settings, secrets } = site.record;
  const shape = { ...largestShape(settings), nodes: settings.nodesPerPilot };
  const checks = await openScheduler(settings, secrets).check({ tag: tagOf(site.record, 0), shape });
  if (checks.every(({ isPassed }) => isPassed)) {
    await run((pool, now) => engine.onSiteProven(pool, { name }, now));
    pilotManager.visitSoon(site);
  }
  return { checks };
};
