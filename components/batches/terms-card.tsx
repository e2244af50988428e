import { Share2, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Problem } from "@/components/kit/feedback";
import { CheckField, namesIn, TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { Card } from "@/components/kit/layout";
import { api, useAction, useApi, useChange } from "@/lib/client/hooks";
import { sharedWith } from "@/lib/client/sharing-words";
import { countOf, type People } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

type Terms = ReplyOf<"getBatchTerms">;

interface Props {
  /** For a MATLAB run, any of its own batches. */
  batch: number;
  noun: "batch" | "workflow" | "run";
  isFinished: boolean;
}

const STEERING = "hold, release, cancel and rerun it, and set its priority";

/** Keeping, sharing and deleting a batch, a workflow or a MATLAB run. */
export function TermsCard({ batch, noun, isFinished }: Props): ReactNode {
  const terms = useApi("getBatchTerms", { batch }).data;
  const keep = useAction("setBatchTerms");
  const router = useRouter();
  const remove = useChange(
    () => api.call("purgeBatch", { batch }),
    () => router.replace("/"),
  );
  if (!terms) return null;
  const { access, owner, historyDays } = terms;
  if (access !== "own")
    return (
      <Card>
        <p className="text-muted">
          {owner} has shared this {noun} with you. You can follow it and download its results
          {access === "steer" && `, and also ${STEERING}`}.
        </p>
      </Card>
    );
  return (
    <Card title="Sharing and keeping">
      <Row control={<ShareBatch batch={batch} noun={noun} terms={terms} />}>{describeSharing(terms)}</Row>
      <Row
        control={
          <Confirm
            question={`Delete this ${noun} for good?`}
            consequence={`Its results, its input files and its history are deleted${noun === "batch" ? "" : ", with all its batches"}. ${describeSharing(terms)} Download what you need first.`}
            action={`Delete the ${noun}`}
            onConfirm={() => remove.mutate(undefined)}
          >
            <Button tone="danger" icon={Trash2} disabled={!isFinished || remove.isPending}>
              Delete
            </Button>
          </Confirm>
        }
      >
        <CheckField
          label={`Keep this ${noun} until it is deleted here`}
          checked={keep.isPending ? keep.variables.isKept : terms.isKept}
          onChange={({ target }) => keep.mutate({ batch, isKept: target.checked })}
        />
        <span className="mt-1 block text-xs text-muted">
          {historyDays === null
            ? "For now, the pool deletes nothing by itself."
            : `Otherwise the pool deletes it ${countOf(historyDays, "day")} after it has finished.`}
          {!isFinished && " It can be deleted once it has finished, or has been cancelled."}
        </span>
      </Row>
      <Problem error={keep.error ?? remove.error} />
    </Card>
  );
}

function Row({ control, children }: { control: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="flex items-center gap-4">
      <div className="min-w-0 grow wrap-anywhere">{children}</div>
      {control}
    </div>
  );
}

function describeSharing({ readers, steerers }: Terms): string {
  const sentence = (people: People, verb: string): string[] =>
    people.users.length + people.groups.length > 0 ? [`${verb} ${sharedWith({ ...people, everyone: false })}.`] : [];
  const sentences = [...sentence(readers, "It can be read by"), ...sentence(steerers, "It can be read and steered by")];
  return sentences.join(" ") || "It is not shared with anyone.";
}

function ShareBatch({ batch, noun, terms }: Pick<Props, "batch" | "noun"> & { terms: Terms }): ReactNode {
  const fields = (list: "readers" | "steerers", legend: string): ReactNode => (
    <fieldset className="grid gap-3 sm:grid-cols-2">
      <legend className="mb-2 text-muted">{legend}</legend>
      <TextField label="Users" name={`${list}Users`} defaultValue={terms[list].users.join(", ")} />
      <TextField label="Groups" name={`${list}Groups`} defaultValue={terms[list].groups.join(", ")} />
    </fieldset>
  );
  return (
    <FormDialog
      trigger={<Button icon={Share2}>Share</Button>}
      title={`Share this ${noun}`}
      description="They see its jobs' commands, what those print and the results, but not its variables or input files. Separate names by commas."
      action="Save"
      basis={terms.etag}
      onValues={(values, etag) => {
        const peopleIn = (list: string): People => ({
          users: namesIn(values[`${list}Users`]),
          groups: namesIn(values[`${list}Groups`]),
        });
        return api.call("setBatchTerms", { batch, etag, readers: peopleIn("readers"), steerers: peopleIn("steerers") });
      }}
    >
      {fields("readers", "Who can read it")}
      {fields("steerers", `Who can also ${STEERING}`)}
    </FormDialog>
  );
}
