import { Monitor, Paperclip } from "lucide-react";
import type { ReactNode } from "react";
import { commandText } from "@/components/jobs/command";
import { inPlainWords } from "@/components/jobs/plain-words";
import { Notice, Problem } from "@/components/kit/feedback";
import { More } from "@/components/kit/layout";
import { outcomeOf } from "@/components/kit/outcome";
import { useApi } from "@/lib/client/hooks";
import { checkFileCounts, prepare, type Recipe, withAliases } from "@/lib/formats";
import {
  baseName,
  countOf,
  FileTree,
  formatCount,
  inputsOf,
  JobSettings,
  Plan,
  isSent,
  programNameOf,
  readArguments,
  readExecutable,
  readSources,
  sizeOfGroup,
  someOf,
  placeholderEntry,
  type Template,
} from "@/lib/model";
import { FinishTime } from "../batches/finish-time";

export interface PreviewedJob {
  label: string;
  command: string;
  files: string[];
}

/** What a form would submit. */
export interface SubmissionPreview {
  /** Such as `1,000 jobs`. */
  size: string;
  jobs: PreviewedJob[];
  /** Its first job stands for all in the count of machines. */
  template: Template | undefined;
  notices: string[];
}

const FIRST_SHOWN = 3;
const NOTICES_SHOWN = 10;

/** Worked out by the same code that will run it. */
export function previewOf(job: JobSettings, tree: FileTree, label: string): PreviewedJob {
  const executable = readExecutable(job);
  // What another node will write, or what depends on the machine, can only be named.
  const inputs =
    outcomeOf(() => inputsOf(job, tree).inputs).value?.filter(({ kind }) => kind === "file") ?? readSources(job);
  return {
    label,
    command: commandText([
      isSent(executable, tree) ? `./${baseName(executable.path)}` : programNameOf(job),
      ...(readArguments(job) ?? []),
    ]),
    files: inputs.map((each) => each.path).sort(),
  };
}

/** The first jobs and the last. */
export function submissionPreviewOf(plan: Plan, tree: FileTree, notices: string[]): SubmissionPreview {
  checkFileCounts(plan, tree);
  const indices = new Set([...Array(Math.min(plan.size, FIRST_SHOWN)).keys(), plan.size - 1]);
  const jobs = Array.from(indices, (index) =>
    previewOf(plan.job(index), tree, `${plan.isOneGang ? "Part" : "Job"} ${formatCount(index)}`),
  );
  return { size: countOf(plan.jobs, "job"), jobs, template: plan.template, notices };
}

export function submissionPreviewOfRecipe(recipe: Recipe, notices: string[] = []): SubmissionPreview {
  const { template, aliases } = prepare(recipe, 0);
  return submissionPreviewOf(
    new Plan(template, 0),
    new FileTree(
      withAliases(
        recipe.paths.map((path) => placeholderEntry(path)),
        aliases,
      ),
    ),
    notices,
  );
}

export function Preview({
  submissionPreview: { jobs, template, notices },
}: {
  submissionPreview: SubmissionPreview;
}): ReactNode {
  return (
    <>
      <ol aria-label="Preview" className="divide-y divide-line rounded-md bg-sunken">
        {jobs.map(({ label, command, files }) => (
          <li key={label} className="px-3 py-2 text-xs">
            <p className="text-muted">{label}</p>
            <code className="line-clamp-6 font-mono whitespace-pre-wrap wrap-anywhere">{command}</code>
            {files.length > 0 && (
              <p className="mt-0.5 flex gap-1.5 text-muted wrap-anywhere">
                <Paperclip size={12} role="img" aria-label="Its files" className="mt-0.5 shrink-0" />
                {someOf(files, 6)}
              </p>
            )}
          </li>
        ))}
      </ol>
      {notices.slice(0, NOTICES_SHOWN).map((notice) => (
        <Notice key={notice}>{notice}</Notice>
      ))}
      {notices.length > NOTICES_SHOWN && (
        <More label={countOf(notices.length - NOTICES_SHOWN, "more notice")}>
          <Notice>{someOf(notices.slice(NOTICES_SHOWN), 200, "\n")}</Notice>
        </More>
      )}
      {template && <Matches template={template} />}
    </>
  );
}

/** The count is asked for often, and needs only the first job. */
function firstJobOf({ groups, origin, ...template }: Template, left = /^(arguments|batch_name)$/i): Template {
  const kept = groups.slice(0, groups.findIndex((group) => sizeOfGroup(group) > 0) + 1);
  const cut = kept.map(({ settings, copies, table }) => ({
    settings: settings.filter(({ key }) => !left.test(key)),
    copies: Math.min(copies, 1),
    table: table && { columns: table.columns, rows: table.rows.slice(0, 1) },
  }));
  return { ...template, seed: 0, groups: cut };
}

function Matches({ template }: { template: Template }): ReactNode {
  const { data, error } = useApi("checkBatch", { template: firstJobOf(template) }, { revision: 0 });
  if (!data) return <Problem error={error} />;
  return (
    <>
      <p role="status" className="flex items-center gap-2">
        <Monitor size={15} aria-hidden className={`shrink-0 ${data.suiting > 0 ? "text-good" : "text-warn"}`} />
        {data.suiting === 0
          ? "No machine matches."
          : `${countOf(data.suiting, "machine matches", "machines match")}, and ${formatCount(data.free)} ${data.free === 1 ? "is" : "are"} free now.`}
      </p>
      {data.suiting > 0 && <Forecast template={template} />}
      {data.warnings.map((warning) => (
        <Notice key={warning}>{inPlainWords(warning)}</Notice>
      ))}
    </>
  );
}

function Forecast({ template }: { template: Template }): ReactNode {
  const request = { template: firstJobOf(template, /^arguments$/i), jobs: new Plan(template, 0).jobs };
  return <FinishTime query={useApi("tryFinishTime", request, { revision: 0 })} />;
}
