import { limitsOf, survey, unknownAttributes } from "@/lib/matchmaker";
import {
  checkRunnable,
  checkUrls,
  type Instant,
  invalid,
  isGang,
  jobAd,
  type JobView,
  Plan,
  rowlessRecord,
  sourcesOf,
  type Template,
} from "@/lib/model";
import { newBatchRecord, noteArchives, queueEntries } from "../commands/submit";
import { warningOnGaps } from "../losses/gaps";
import { Pool } from "../pool";
import { memberMachines } from "../queries";
import { adviceOnGang, checkHasPlace } from "./gang";
import { situationOf } from "./situation";
import { barOfRooms, placesOf } from "./lasting";
import { ceilingBelow } from "./limits";
import { optionsAtSites } from "./sites";

const MOST_SHAPES = 10;

export interface Advice {
  warnings: string[];
  /** How many machines could run the first job, and how many of those have room for it now. */
  suiting: number;
  free: number;
}

/** What is worth saying about a batch before it is queued. Throws a refusal if it could not be. */
export function adviseOn(pool: Pool, owner: string, template: Template, now: Instant): Advice {
  const plan = new Plan(template, pool.lastBatchId + 1);
  checkRunnable(plan);
  const sources = sourcesOf(plan);
  checkUrls(sources, pool.rules.allowedHosts);
  const batch = newBatchRecord({ owner, template, files: [] }, plan, { state: "queued" }, now);
  noteArchives(batch, sources);
  const shapes = new Map(
    queueEntries(pool, batch, plan)
      .toReversed()
      .map(({ outline, from }) => [outline.key, from]),
  );
  const firsts = [...shapes.values()].sort((one, other) => one - other);
  // The extremes of a sweep are usually at its two ends.
  const sample = new Set([...firsts.slice(0, MOST_SHAPES / 2), ...firsts.slice(-MOST_SHAPES / 2)]);
  const advice = [...sample].map((index) =>
    adviseOnJob(pool, { batch, settings: plan.job(index), record: rowlessRecord(batch, index) }, now),
  );
  return { suiting: 0, free: 0, ...advice[0], warnings: [...new Set(advice.flatMap(({ warnings }) => warnings))] };
}

function adviseOnJob(pool: Pool, job: JobView, now: Instant): Advice {
  checkHasPlace(pool, job, now);
  const { isBound, waits, objections } = optionsAtSites(pool, job, now);
  const ad = jobAd(job);
  const members = memberMachines(pool);
  const context = pool.contextAt(now);
  const offers = isBound ? [] : [...members.keys()];
  const at = (key: string, text: string): string => invalid(text, job.settings.placeOf(key)).message;
  const { suiting, obstacle } = survey(ad, job.batch.owner, offers, context);

  const warnings = [] as string[];
  const hasSite = waits.length > 0;
  if (offers.length === 0 && !hasSite)
    warnings.push(
      isBound
        ? `The jobs will wait, because ${objections.join("; ")}.`
        : `The pool has no machines yet, so the jobs will wait${objections.map((each) => `; ${each}`).join("")}.`,
    );
  if (obstacle && !obstacle.isPassing && !hasSite) {
    const { sentence, isAboutAgent } = obstacle;
    const key = /^request_\w+/.exec(sentence)?.[0] ?? "requirements";
    // No line of the description is at fault if an agent is too old.
    warnings.push(
      isAboutAgent
        ? `Some or all of the jobs will wait, because ${sentence}`
        : at(key, `${sentence} Such jobs will wait until a machine suits them.`),
    );
  }
  for (const key of offers.length === 0 || hasSite ? [] : ["requirements", "rank"]) {
    const expr = ad.get(key);
    const mistakes = (expr ? unknownAttributes(ad, expr, offers) : []).filter(
      (mistake) => !obstacle?.sentence.includes(mistake),
    );
    warnings.push(...mistakes.map((mistake) => at(key, `${key}: ${mistake}`)));
  }
  for (const name of limitsOf(ad.evaluate("ConcurrencyLimits", undefined, context)).keys()) {
    if (!pool.rules.limits.some((limit) => limit.name === name))
      warnings.push(at("concurrency_limits", `the pool has no limit called ${name}, so it limits nothing`));
  }
  const ceiling = ceilingBelow(pool, job.batch.owner, ad, context);
  if (ceiling) warnings.push(at(ceiling.key, ceiling.sentence));
  const bar = !hasSite && !isGang(job.settings) && barOfRooms(placesOf(pool, suiting), ad, context);
  if (bar) warnings.push(`Some or all of the jobs will wait, because ${bar}.`);
  const ofGang = !ceiling && !hasSite && isGang(job.settings) && suiting.length > 0 && adviceOnGang(pool, job, now);
  if (ofGang) warnings.push(ofGang);
  const machines = suiting.flatMap((offer) => members.get(offer) ?? []);
  const ofGaps = hasSite ? undefined : warningOnGaps(pool, job, machines, now);
  if (ofGaps) warnings.push(at("request_walltime", ofGaps));
  const free = machines.filter((machine) => situationOf(machine, ad, context) === "free");
  return { warnings, suiting: suiting.length, free: free.length };
}
