"use client";

import { Package, Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { FileDrop } from "@/components/files/file-drop";
import { FileSet, useFileSet } from "@/components/files/file-set";
import { Button } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { Card, Facts, PageHeader } from "@/components/kit/layout";
import { saveRules } from "@/components/shares/save-rules";
import { useIsAdmin } from "@/components/shell/signed-in";
import { api, useApi } from "@/lib/client/hooks";
import { SOURCE_WORDS } from "@/lib/client/software-words";
import { softwareFilesAmong } from "@/lib/formats";
import { formatCount, invalid, isSoftwareFileName, PACKAGES_PREFIX, type SoftwareSources } from "@/lib/model";
import type { Software } from "@/lib/protocol";
import { SoftwareCard } from "./software-card";

const SHOWN_AT_FIRST = 30;

export function SoftwarePage(): ReactNode {
  const query = useApi("listSoftware", {});
  return (
    <>
      <PageHeader title="Software" detail="Packages that jobs need, built once for each platform.">
        <AddSoftware />
      </PageHeader>
      <Loaded query={query}>
        {({ software }) =>
          software.length > 0 ? (
            <SoftwareList all={software} />
          ) : (
            <Card>
              <Empty icon={Package} title="No software yet">
                <p className="max-w-prose text-muted">
                  Submit a folder that has an environment.yml, a requirements.txt or a renv.lock, and its build appears
                  here. Or add software now, to use it by name and share it.
                </p>
              </Empty>
            </Card>
          )
        }
      </Loaded>
      {useIsAdmin() && <Sources />}
    </>
  );
}

function SoftwareList({ all }: { all: Software[] }): ReactNode {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const namedFirst = all.toSorted((one, other) => Number(other.names.length > 0) - Number(one.names.length > 0));
  return (
    <>
      {namedFirst.slice(0, shown).map((software) => (
        <SoftwareCard key={software.id} software={software} />
      ))}
      {all.length > shown && (
        <Button onClick={() => setShown(shown + SHOWN_AT_FIRST)}>
          Show more of the {formatCount(all.length - shown)} others
        </Button>
      )}
    </>
  );
}

function AddSoftware(): ReactNode {
  const [set] = useState(() => new FileSet());
  const hasFiles = useFileSet(set).files.length > 0;
  const add = async ({ name = "", packages = "" }: Partial<Record<string, string>>): Promise<void> => {
    const files = await set.entries();
    const { paths } = set.view;
    const from = hasFiles
      ? (softwareFilesAmong(paths)[0] ?? paths.find(isSoftwareFileName))
      : PACKAGES_PREFIX + packages;
    if (from === undefined)
      throw invalid("None of the files is an environment.yml, a requirements.txt or a renv.lock.");
    await api.call("addSoftware", { name: name.trim(), from, files });
    set.remove();
  };
  return (
    <FormDialog
      trigger={
        <Button tone="primary" icon={Plus}>
          Add software
        </Button>
      }
      title="Add software"
      description="It is built at once. If you already have software of this name, the name moves to the new one."
      action="Build it"
      onValues={add}
    >
      <TextField label="Name" name="name" spellCheck={false} autoCapitalize="none" required />
      <FileDrop label="File" set={set} hint="An environment.yml, a requirements.txt or a renv.lock." />
      {!hasFiles && (
        <TextField
          label="Or packages from conda-forge"
          name="packages"
          placeholder="python=3.12, numpy, scipy"
          spellCheck={false}
          autoCapitalize="none"
          required
        />
      )}
    </FormDialog>
  );
}

const SOURCES = Object.keys(SOURCE_WORDS) as (keyof SoftwareSources)[];

function Sources(): ReactNode {
  const rules = useApi("getRules", {}).data;
  if (!rules) return null;
  const { softwareSources } = rules;
  const dialog = (
    <FormDialog
      trigger={<Button icon={Pencil}>Change</Button>}
      title="Where builds get their packages"
      description="These hold for builds that start from now on. Leave a field empty to use the default."
      action="Save"
      basis={rules}
      onValues={(values, opened) => saveRules(opened, { softwareSources: { ...opened.softwareSources, ...values } })}
    >
      {SOURCES.map((key) => (
        <TextField
          key={key}
          label={SOURCE_WORDS[key].label}
          name={key}
          hint={`In place of ${SOURCE_WORDS[key].usual}.`}
          defaultValue={softwareSources[key]}
        />
      ))}
    </FormDialog>
  );
  return (
    <Card title="Where builds get their packages" aside={dialog}>
      <Facts
        facts={Object.fromEntries(SOURCES.map((key) => [SOURCE_WORDS[key].label, softwareSources[key] || "None"]))}
      />
    </Card>
  );
}
