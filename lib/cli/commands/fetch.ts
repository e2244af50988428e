import { Command } from "commander";
import { countOf, openJobsIn, type Target } from "@/lib/model";
import { jobIdIn, target, wholeNumber } from "../arguments";
import { checkAttempt } from "../attempt-choice";
import { connect } from "../connection";
import { Fetcher } from "../fetcher";
import { latestHere, OR_LATEST } from "../latest-here";
import { progressBar, tell } from "../terminal";

export const fetchCommand = new Command("fetch")
  .description("download the outputs so far, to where the submit file puts them")
  .argument("[id]", `a batch or a job ${OR_LATEST}`, target)
  .option(
    "--to <folder>",
    "put the outputs in this folder instead, with a subfolder for each job and a table called jobs.csv",
  )
  .option("--attempt <number>", "fetch only what this attempt at a job printed and wrote", wholeNumber(1, 2 ** 31 - 1))
  .action(async (given: Target | undefined, { to, attempt }: { to?: string; attempt?: number }) => {
    const client = connect();
    const id = given ?? (await latestHere(client));
    const job = jobIdIn(id);
    if (job) await client.call("getJob", { job });
    if (attempt !== undefined) await checkAttempt(client, job, attempt);
    const batch = await client.call("getBatch", { batch: id.batchId });
    const fetcher = await Fetcher.open(client, batch, id.index, to);
    if (attempt !== undefined) {
      if (!(await fetcher.fetchEvidence(attempt))) tell(`Attempt ${attempt} printed nothing, and wrote no file.`);
      if (!fetcher.report()) process.exitCode = 1;
      return;
    }
    if (!job && batch.matlabRun !== null && !fetcher.followsDescription) {
      const { fetchIfRunAgain } = await import("../matlab-results");
      if (await fetchIfRunAgain(client, batch.matlabRun, batch.id, fetcher.folder)) return;
    }
    const bar = progressBar("Fetching", job ? 1 : batch.counts.succeeded + batch.counts.failed);
    const jobs = new Set<string>();
    await fetcher
      .fetchNew((each) => bar.update(jobs.add(each).size, countOf(jobs.size, "job")))
      .finally(() => bar.stop());
    const hasEvidence = fetcher.followsDescription && (await fetcher.fetchEvidence());
    if (!fetcher.report()) process.exitCode = 1;
    if (jobs.size === 0 && !hasEvidence) tell("There are no outputs to fetch.");
    if (!job && batch.matlabRun !== null)
      tell(
        `This is one batch of MATLAB run ${batch.matlabRun}. For every call's latest result: gleaner wait ${batch.id}`,
      );
    if (!job && openJobsIn(batch.counts) > 0) {
      const unit = batch.kind === "workflow" ? "node" : "job";
      tell(`${countOf(openJobsIn(batch.counts), `${unit} has`, `${unit}s have`)} yet to finish.`);
    }
  });
