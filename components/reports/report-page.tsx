"use client";

import { Download, Printer } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { api, useApi } from "@/lib/client/hooks";
import { Button, LinkButton } from "../kit/button";
import { Loaded } from "../kit/feedback";
import { TextField } from "../kit/field";
import { Card, PageHeader } from "../kit/layout";
import { setUrlState, useUrlField, useUrlState } from "../kit/url-state";
import { type Days, PeriodFields, usePeriod } from "./period";
import { ReportSheet } from "./report-sheet";

type Request = Days & { cloudPrice: number | undefined };

const TYPING_MS = 400;
const USUAL_TITLE = "Computing pool report";

export function ReportPage(): ReactNode {
  const period = usePeriod();
  // A price passes through 0 and 0.0 as it is typed.
  const request = { ...period, cloudPrice: Number(useUrlState("cloudPrice")) || undefined };
  const title = useUrlState("title") ?? USUAL_TITLE;
  const currency = useUrlState("currency") ?? "";
  const asked = useOnceTyped(request);
  const query = useApi("getReport", asked);
  return (
    <>
      <div className="space-y-4 print:hidden">
        <PageHeader
          title="Report"
          detail="The pool's work, energy and cost over a period, to print or to save as a PDF."
        >
          <LinkButton download href={api.urlOf("downloadReport", request)} icon={Download}>
            Download CSV
          </LinkButton>
          <Button tone="primary" icon={Printer} disabled={!query.data} onClick={() => print()}>
            Print
          </Button>
        </PageHeader>
        <Card>
          <div className="grid gap-4 sm:flex sm:flex-wrap">
            <PeriodFields />
            <div className="grid grid-cols-2 gap-4 sm:grid-cols-[8rem_7rem]">
              <AddressField
                label="Cloud price"
                hint="For a core-hour."
                name="cloudPrice"
                type="number"
                min={0}
                step="any"
              />
              <AddressField label="Currency" name="currency" maxLength={5} placeholder="£, $, EUR" />
            </div>
            <div className="grow">
              <AddressField label="Title" name="title" maxLength={120} placeholder={USUAL_TITLE} />
            </div>
          </div>
        </Card>
      </div>
      <Loaded query={query}>{(report) => <ReportSheet {...{ report, period: asked, title, currency }} />}</Loaded>
    </>
  );
}

/** A year's report reads every attempt of that year, which is too much to do for each keystroke. */
function useOnceTyped({ from, to, cloudPrice }: Request): Request {
  const [settled, setSettled] = useState<Request>({ from, to, cloudPrice });
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ from, to, cloudPrice }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [from, to, cloudPrice]);
  return settled;
}

function AddressField({ name, ...rest }: { name: string } & ComponentProps<typeof TextField>): ReactNode {
  const field = useUrlField(name);
  return <TextField {...rest} {...field} onChange={({ target }) => setUrlState({ [name]: target.value.trim() })} />;
}
