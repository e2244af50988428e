import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { allBatches, gather } from "@/lib/cli/pages";
import { RandomChoices } from "@/lib/sim/random-choices";
import { audit, reasonsOf } from "./audit";
import { explainsItsEnd, namesItsCause } from "./causes";
import { type Fault, type FaultKind, FAULTS } from "./faults";
import { drawSoftwareFaults, interruptSoftware, type SoftwareFaults } from "./software";
import type { Testbed } from "./testbed";
import { type Outcome, seeThrough } from "./user";
import { KINDS_OF_WORK, Work } from "./work";

const KINDS = Object.keys(FAULTS) as FaultKind[];
const FAULTS_AT_ONCE = 4;
/** A shorter run has no time for a stall that both ends give up on. */
const LONG_RUN_JOBS = 4_000;

export interface Plan {
  seed: number;
  jobs: number;
  /** The most jobs between one set of faults and the next. */
  roundJobs: number;
}

export interface Findings {
  problems: string[];
  /** How often each failure was seen. */
  seen: Map<string, number>;
}

interface Round extends Outcome {
  work: Work;
  /** With those of the round before, whose effects may last into this one. */
  struck: Set<FaultKind>;
}

/** Runs the jobs in batches, and strikes several faults in the midst of each. Every kind is struck before any is repeated. */
export async function runRounds(testbed: Testbed, { seed, jobs, roundJobs }: Plan): Promise<Findings> {
  const count = Math.max(Math.ceil(jobs / roundJobs), Math.ceil(KINDS.length / FAULTS_AT_ONCE));
  const choices = new RandomChoices(String(seed));
  const rounds = [] as Round[];
  const deck = [] as FaultKind[];
  let before: FaultKind[] = [];
  for (let number = 0; number < count; number++) {
    if (deck.length === 0) deck.push(...shuffled(KINDS, choices));
    const kinds = deck.splice(0, FAULTS_AT_ONCE);
    const faults = kinds.flatMap((kind) => FAULTS[kind]({ testbed, choices, hasTime: jobs >= LONG_RUN_JOBS }) ?? []);
    const kind = KINDS_OF_WORK[(seed + number) % KINDS_OF_WORK.length] ?? "plain";
    const size = Math.floor((jobs + number) / count);
    const work = new Work(join(testbed.user.folder, `round-${number}`), size, kind, testbed.mirror.channel);
    const aimed = kind === "software" ? drawSoftwareFaults(choices) : undefined;
    if (aimed) kinds.push(aimed.atBuilder, aimed.atUnpacker);
    console.log(`${number + 1} of ${count}, ${work.size} jobs (${kind}): ${faults.map(({ what }) => what).join("; ")}`);
    rounds.push({
      ...(await play(testbed, work, faults, aimed, choices)),
      work,
      struck: new Set([...before, ...kinds]),
    });
    before = kinds;
  }
  return judge(testbed, rounds);
}

function shuffled<Item>(items: Item[], choices: RandomChoices): Item[] {
  const left = [...items];
  return items.flatMap(() => left.splice(choices.between(0, left.length - 1), 1));
}

/** The faults come when some share of the results is on the user's disk, or now and then during the submission or the correction. */
async function play(
  testbed: Testbed,
  work: Work,
  faults: Fault[],
  aimed: SoftwareFaults | undefined,
  choices: RandomChoices,
): Promise<Outcome> {
  const share = choices.chance(0.15) ? 0 : choices.between(1, Math.ceil(work.size / 3));
  const due = work.resultsBeforeCorrection + share;
  const delays = faults.map(() => choices.between(0, share === 0 ? 600 : 100));
  let isOver = false;
  const outcome = seeThrough(testbed, work).finally(() => (isOver = true));
  outcome.catch(() => {}); // It is awaited once the faults are over.
  const strike = (): Promise<unknown> =>
    Promise.all(faults.map((fault, at) => sleep(delays[at]).then(() => fault.strike())));
  if (aimed) await interruptSoftware(testbed, aimed, strike, () => isOver);
  else {
    while (work.resultsFetched < due && !isOver) await sleep(20);
    await strike();
  }
  await outcome;
  await testbed.portal.service.untilReady();
  return outcome;
}

async function judge({ api, portal, pcs }: Testbed, rounds: Round[]): Promise<Findings> {
  const findings: Findings = { problems: [], seen: new Map() };
  const note = (message: string, isNamed: boolean, where: string): void => {
    findings.seen.set(message, (findings.seen.get(message) ?? 0) + 1);
    if (!isNamed) findings.problems.push(`${where}, this does not name its cause: ${message}`);
  };
  for (const { batch, work, complaints, struck } of rounds) {
    const { problems, reasons } = await audit(api, batch, work);
    findings.problems.push(...problems);
    for (const message of [...complaints, ...reasons])
      note(message, namesItsCause(message, struck), `In batch ${batch}`);
  }
  const everStruck = new Set(rounds.flatMap(({ struck }) => [...struck]));
  for (const { name, finalReport } of [portal, ...pcs].map(({ service }) => service))
    for (const line of finalReport)
      note(`${name} ended: ${gistOf(line)}`, explainsItsEnd(gistOf(line), everStruck), "As a process ended");
  const batches = await gather(allBatches(api, {}));
  const builds = batches.filter(({ name }) => name.startsWith("Building "));
  for (const { id } of builds) {
    const struck = rounds.findLast(({ batch }) => batch < id)?.struck ?? new Set();
    for (const message of reasonsOf((await api.call("getJob", { job: `${id}.0` })).attempts))
      note(message, namesItsCause(message, struck), `In build ${id}`);
  }
  const withSoftware = rounds.filter(({ work }) => work.kind === "software").length;
  const built = builds.filter(({ counts }) => counts.succeeded > 0).length;
  if (built !== withSoftware) findings.problems.push(`${withSoftware} pieces of software were built ${built} times`);
  if (batches.length - builds.length !== rounds.length)
    findings.problems.push(`${rounds.length} submissions made ${batches.length - builds.length} batches`);
  return findings;
}

/** The portal's log is JSON, whose stacks would match almost any word. */
function gistOf(line: string): string {
  if (!line.startsWith("{")) return line;
  const { msg, err } = JSON.parse(line) as { msg?: string; err?: { message?: string } };
  return `${msg} (${err?.message?.trim().replace(/\s+/g, " ")})`;
}
