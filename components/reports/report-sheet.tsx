// The part of the report that is printed.

import type { ReactNode } from "react";
import { countOf, ENERGY_PARTS, formatCount, formatKWh } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { Meter } from "../kit/layout";
import { formatHours } from "./daily-usage";
import type { Days } from "./period";

type Report = ReplyOf<"getReport">;
type Money = (amount: number | null) => string;

const DATES = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const NOT_SET = "Not set";

const twoPlaces = (value: number): string =>
  value.toLocaleString("en-GB", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const carbon = (kg: number | null): string => (kg === null ? NOT_SET : `${twoPlaces(kg)} kg`);

/** A sign stands against its number, and a code apart from it. */
const moneyIn =
  (currency: string): Money =>
  (amount) =>
    amount === null ? NOT_SET : `${currency.replace(/\p{L}$/u, "$&\u00a0")}${twoPlaces(amount)}`;

interface Props {
  report: Report;
  period: Days;
  title: string;
  currency: string;
}

export function ReportSheet({ report, period, title, currency }: Props): ReactNode {
  const money = moneyIn(currency);
  return (
    <article
      aria-label={title}
      className="space-y-6 rounded-lg border border-line bg-surface p-4 sm:p-8 print:space-y-5 print:border-0 print:p-0 print:text-xs"
    >
      <header>
        <h2 className="text-2xl font-semibold tracking-tight wrap-anywhere">{title}</h2>
        <p className="mt-1 text-base text-muted">{DATES.formatRange(new Date(period.from), new Date(period.to))}</p>
      </header>
      <Headlines report={report} money={money} />
      <Part title="Work by group">
        {report.groups.length > 0 ? <Groups report={report} money={money} /> : <p>No job ran in this period.</p>}
      </Part>
      <Part title="Electricity, estimated">
        <Figures
          label="Electricity"
          headings={["PCs", "Energy", "Cost", "CO₂"]}
          rows={ENERGY_PARTS.map(([part, name]) => {
            const { kWh, cost, carbonKg } = report.energy[part];
            return { name, isTotal: part === "total", cells: [formatKWh(kWh), money(cost), carbon(carbonKg)] };
          })}
        />
      </Part>
      <Part title="How the figures were reckoned">
        <ul className="list-disc space-y-1 pl-4 text-xs text-muted print:text-[8pt]">
          {report.method.map((sentences) => (
            <li key={sentences}>{sentences}</li>
          ))}
        </ul>
      </Part>
    </article>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section>
      <h3 className="mb-2 break-after-avoid text-base font-semibold">{title}</h3>
      {children}
    </section>
  );
}

function Headlines({ report: { total, energy }, money }: { report: Report; money: Money }): ReactNode {
  const { kWh, cost, carbonKg } = energy.total;
  const headlines = [
    ["Core-hours", formatHours(total.coreHours), `for ${countOf(total.users, "user")}`],
    ["Jobs", formatCount(total.jobs), `of which ${formatCount(total.failedJobs)} failed`],
    ["Electricity", formatKWh(kWh), carbonKg === null ? "estimated" : `and ${carbon(carbonKg)} of CO₂`],
    cost !== null && ["Cost of electricity", money(cost), `${money(energy.jobs.cost)} of it for jobs`],
    total.cloudCost !== null && ["Cost in a cloud", money(total.cloudCost), "for the same work"],
  ].filter((headline) => headline !== false);
  return (
    <dl className="flex flex-wrap justify-between gap-x-6 gap-y-4 border-y border-line py-4">
      {headlines.map(([name, value, detail]) => (
        <div key={name} className="max-sm:basis-5/12">
          <dt className="text-xs text-muted">{name}</dt>
          <dd className="text-xl font-semibold">{value}</dd>
          <dd className="text-xs text-muted">{detail}</dd>
        </div>
      ))}
    </dl>
  );
}

function Groups({ report: { groups, total }, money }: { report: Report; money: Money }): ReactNode {
  const hasPrice = total.cloudCost !== null;
  const cellsOf = (row: Report["total"], share?: ReactNode): ReactNode[] => [
    formatHours(row.coreHours),
    share,
    formatHours(row.lostCoreHours),
    formatCount(row.users),
    formatCount(row.jobs),
    ...(hasPrice ? [money(row.cloudCost)] : []),
  ];
  const rows = groups.map((row) => {
    const name = row.group || "No group";
    const percent = total.coreHours && (100 * row.coreHours) / total.coreHours;
    const share = (
      <div className="flex items-center justify-end gap-2">
        <div className="w-24 max-sm:hidden">
          <Meter label={`Share of ${name}`} part={percent} whole={100} />
        </div>
        <span className="w-9">{Math.round(percent)}%</span>
      </div>
    );
    return { name, cells: cellsOf(row, share) };
  });
  return (
    <Figures
      label="Work by group"
      headings={["Group", "Core-hours", "Share", "Hours lost", "Users", "Jobs", ...(hasPrice ? ["Cloud cost"] : [])]}
      rows={[...rows, { name: "All groups", isTotal: true, cells: cellsOf(total) }]}
    />
  );
}

interface FiguresProps {
  label: string;
  headings: string[];
  rows: { name: string; cells: ReactNode[]; isTotal?: boolean }[];
}

/** The usual table has no row of totals, and leaves columns out at the width of a sheet of paper. */
function Figures({ label, headings, rows }: FiguresProps): ReactNode {
  return (
    <div tabIndex={0} role="group" aria-label={label} className="overflow-x-auto print:overflow-visible">
      <table aria-label={label} className="w-full">
        <thead>
          <tr className="text-xs text-muted">
            {headings.map((heading) => (
              <th
                key={heading}
                scope="col"
                className="py-1 pl-4 text-right font-medium whitespace-nowrap first:pl-0 first:text-left"
              >
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, cells, isTotal }) => (
            <tr key={name} className={`border-t ${isTotal ? "border-edge font-semibold" : "border-line"}`}>
              <th scope="row" className="min-w-24 py-1.5 text-left [font-weight:inherit] wrap-anywhere print:py-1">
                {name}
              </th>
              {cells.map((cell, column) => (
                <td key={column} className="pl-4 text-right whitespace-nowrap">
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
